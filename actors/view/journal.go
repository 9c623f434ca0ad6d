package view

import (
	"cmp"
	"errors"
	"slices"

	"ahub/actors/engine"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Queue lists the journal.
func Queue(r engine.Reader, ask control.ListQueue) (control.Rows, error) {
	peer := ask.Peer.Normal()
	if err := checkPeer(r, peer); err != nil {
		return control.Rows{}, err
	}
	prefixes := []string{record.OpenRowPrefix, record.SettledRowPrefix}
	if ask.Open {
		prefixes = prefixes[:1]
	}
	var rows []*record.Row
	for _, prefix := range prefixes {
		stored, err := engine.All[record.Row](r, prefix)
		if err != nil {
			return control.Rows{}, err
		}
		rows = append(rows, slices.DeleteFunc(stored, func(row *record.Row) bool { return peer != "" && row.Peer != peer })...)
	}
	var list control.Rows
	if ask.Newest > 0 {
		rows, list.Older = keepNewestSettled(rows, ask.Newest)
	}
	var err error
	list.Rows, err = showRows(r, rows)
	return list, err
}

// keepNewestSettled takes rows that start with the open ones, and also returns how many it left out.
func keepNewestSettled(rows []*record.Row, count int) (kept []*record.Row, older int) {
	open := slices.IndexFunc(rows, func(row *record.Row) bool { return row.State.Settled() })
	if open < 0 {
		return rows, 0
	}
	sortByAge(rows[open:])
	older = max(0, len(rows)-open-count)
	return slices.Delete(rows, open, open+older), older
}

func sortByAge(rows []*record.Row) {
	slices.SortStableFunc(rows, func(a, b *record.Row) int {
		return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.Revision, b.Revision))
	})
}

// checkPeer refuses a name that is neither empty nor known.
func checkPeer(r engine.Reader, id envelope.PeerID) error {
	peers, err := engine.All[record.Peer](r, record.PeerPrefix)
	known := make([]envelope.PeerID, len(peers))
	for i, peer := range peers {
		known[i] = peer.ID
	}
	if err == nil && id != "" && !slices.Contains(known, id) {
		return control.UnknownPeer(id, known)
	}
	return err
}

// StoredRow finds a row, open or settled.
func StoredRow(r engine.Reader, id string) (*record.Row, error) {
	for _, prefix := range []string{record.OpenRowPrefix, record.SettledRowPrefix} {
		if row, err := engine.Get[record.Row](r, prefix+id); !errors.Is(err, engine.ErrNotFound) {
			return row, err
		}
	}
	return nil, control.Refusef("there is no delivery %q; `ahub queue list` shows the ids, and a queued one changes when it is handed over",
		envelope.Clip(id, 120))
}

// Row shows one row.
func Row(r engine.Reader, id string) (control.Row, error) {
	row, err := StoredRow(r, id)
	if err != nil {
		return control.Row{}, err
	}
	return showRow(r, row)
}

// showRows shows rows, oldest first.
func showRows(r engine.Reader, rows []*record.Row) ([]control.Row, error) {
	sortByAge(rows)
	shown := make([]control.Row, len(rows))
	for i, row := range rows {
		var err error
		if shown[i], err = showRow(r, row); err != nil {
			return nil, err
		}
	}
	return shown, nil
}

func showRow(r engine.Reader, row *record.Row) (control.Row, error) {
	shown := control.Row{
		ID: row.ID, Peer: row.Peer, State: row.State, Revision: row.Revision, CreatedAt: row.CreatedAt, UpdatedAt: row.UpdatedAt,
		Reason: row.Reason, Attempt: row.Attempt, PreviousID: row.PreviousID, Resolution: row.Resolution,
	}
	if h := row.HandOver; h != nil {
		shown.Digest, shown.Route, shown.Intent = h.Digest, h.Route, h.Intent.Status
	}
	for _, item := range row.Items {
		message, err := engine.Get[record.Message](r, record.MessageKey(item.Seq))
		if err != nil {
			return shown, err
		}
		shown.Originals = append(shown.Originals, *message.Public())
	}
	return shown, nil
}

// RecentMessages returns the newest messages, oldest first.
func RecentMessages(r engine.Reader, count int) (recent []*record.Message, err error) {
	err = engine.Each(r, record.MessagePrefix, engine.Descending, func(m *record.Message) bool {
		recent = append(recent, m)
		return len(recent) < count
	})
	slices.Reverse(recent)
	return recent, err
}
