package sim

import (
	"bytes"
	"slices"
	"strings"

	"ahub/actors/engine"
	"ahub/protocol/record"
)

// rowStored checks one change of a journal row.
func (w *witness) rowStored(row *record.Row) {
	was := w.rows[row.ID]
	if was != nil {
		w.checkRowChange(was, row)
	}
	handedOver := row.HandOver != nil && (was == nil || was.HandOver == nil || was.HandOver.Seq != row.HandOver.Seq)
	if w.checkStaleness(row, handedOver); handedOver {
		w.checkQuota(row)
		w.checkDraining(row)
	}
	w.rows[row.ID] = row
	w.checkSettled(row)
}

func (w *witness) checkSettled(row *record.Row) {
	if !row.State.Settled() {
		return
	}
	undeliverable := strings.HasPrefix(row.Reason, "undeliverable")
	for _, item := range row.Items {
		c := copyOf{item.ID, row.Peer}
		switch {
		case row.Resolution != nil && row.Resolution.Action == record.ActionRetry:
			w.retries[c]++
		case row.Resolution != nil || undeliverable:
			w.world.after(0, func() { w.tellInPerson(c) })
		case row.State == record.Completed && w.seen[c] == nil:
			w.fail(NoAckedMessageLost, "row %s is completed, but %s never read its message %s", row.ID, row.Peer, item.ID)
		}
	}
}

// tellInPerson passes on a task's news that the console saw given up, as its user would.
func (w *witness) tellInPerson(c copyOf) {
	if a, task := w.world.agent(c.peer), w.messages[c.message].Task; a != nil && task != 0 {
		a.takeOn(task)
	}
}

func (w *witness) checkRowChange(was, row *record.Row) {
	if was.State.Settled() {
		w.fail(StoreIsWhole, "row %s changed after it was %s", row.ID, was.State)
	}
	if was.State == record.NeedsReview && row.State.Active() {
		w.fail(NoUnsafeReplay, "row %s went from needs_review back to %s", row.ID, row.State)
	}
	if was.HandOver == nil || was.HandOver.Seq != row.HandOver.Seq {
		return
	}
	if before, after := was.HandOver.Intent.Status, row.HandOver.Intent.Status; before != record.IntentPending && before != after {
		w.fail(StoreIsWhole, "the intent of row %s went from %s to %s", row.ID, before, after)
	}
}

// checkStore requires that every copy which is owed is accounted for, and every open row has its text.
func (w *witness) checkStore() {
	stored := w.world.server.disk.reader()
	accounted := map[copyOf]bool{}
	for _, prefix := range []string{record.OpenRowPrefix, record.SettledRowPrefix} {
		must(0, stored.Scan(prefix, engine.Ascending, func(key string, _ []byte) bool {
			row := w.rows[strings.TrimPrefix(key, prefix)]
			for _, item := range row.Items {
				if stored.Get(record.MessageKey(item.Seq), func([]byte) error { return nil }) != nil {
					w.fail(NoAckedMessageLost, "row %s has lost the text of message %s", row.ID, item.ID)
				}
				if accountsFor(row, item) {
					accounted[copyOf{item.ID, row.Peer}] = true
				}
			}
			return true
		}))
	}
	if at := slices.IndexFunc(w.owed, func(c copyOf) bool { return !accounted[c] && w.seen[c] == nil }); at >= 0 {
		w.fail(NoAckedMessageLost, "%s never read message %s, and no row says why", w.owed[at].peer, w.owed[at].message)
	}
}

// accountsFor reports whether a row holds an item still, or says why its agent will not get it.
func accountsFor(row *record.Row, item record.Item) bool {
	return !row.State.Settled() || item.Withdrawn || droppedAsStale(row) || strings.HasPrefix(row.Reason, "undeliverable") ||
		row.Resolution != nil && row.Resolution.Action != record.ActionRetry
}

// checkEvents requires that the event file has each stored message once, whatever crashed.
func (w *witness) checkEvents() {
	if logged := bytes.Count(w.events, []byte(`"type":"envelope"`)); logged != len(w.messages) {
		w.fail(NoAckedMessageLost, "%d messages were stored, and the event file has %d", len(w.messages), logged)
	}
}
