package view

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"ahub/actors/engine"
	"ahub/protocol/cockpit"
	"ahub/protocol/cockpit/server"
	"ahub/protocol/codec"
	"ahub/protocol/config"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/routing"
)

// maxFinishedShown is how many finished tasks, those with the highest numbers, a cockpit's board keeps.
const maxFinishedShown = 1000

var boardPrefixes = []string{
	record.LiveTaskPrefix, record.FinishedTaskPrefix, record.PeerPrefix, record.QuotaPrefix, record.BudgetPrefix,
	record.PermissionPrefix, record.OpenRowPrefix, record.LostEditPrefix,
}

// Mirror follows a store's commits and projects them as a cockpit's board. A commit costs what it
// changed, whatever the size of the board. It is for one goroutine at a time.
type Mirror struct {
	Repo   cockpit.Repo
	Budget config.Budget
	Policy *routing.Policy // to change it, Load again

	live        map[envelope.TaskID]bool
	finished    []envelope.TaskID // sorted
	peers       map[string]*record.Peer
	quotas      map[string]*record.Quota
	budgets     map[string]*record.Budget
	permissions map[string]*record.Permission
	doubts      map[string]*record.Row
	losses      map[string]*record.LostEdit
	governance  cockpit.Governance // as last projected
}

// Load starts afresh from a store, and returns the whole board. Tasks that it had shown before and
// no longer does are among the removed.
func (m *Mirror) Load(r engine.Reader, now envelope.Millis) (server.Update, error) {
	shown := append(slices.Sorted(maps.Keys(m.live)), m.finished...)
	*m = Mirror{
		Repo: m.Repo, Budget: m.Budget, Policy: m.Policy, governance: m.governance, live: map[envelope.TaskID]bool{},
		peers: map[string]*record.Peer{}, quotas: map[string]*record.Quota{}, budgets: map[string]*record.Budget{},
		permissions: map[string]*record.Permission{}, doubts: map[string]*record.Row{}, losses: map[string]*record.LostEdit{},
	}
	var update server.Update
	var damage error
	for _, prefix := range boardPrefixes {
		err := r.Scan(prefix, engine.Descending, func(key string, value []byte) bool {
			damage = m.take(&update, engine.Write{Key: key, Value: value})
			return damage == nil && (prefix != record.FinishedTaskPrefix || len(m.finished) < maxFinishedShown)
		})
		if err = errors.Join(err, damage); err != nil {
			return update, err
		}
	}
	for _, id := range shown {
		if _, kept := slices.BinarySearch(m.finished, id); !kept && !m.live[id] {
			update.Removed = append(update.Removed, int(id))
		}
	}
	return m.complete(update, now), nil
}

// Apply takes the writes of a commit. With none, it brings up to date what time alone changes.
func (m *Mirror) Apply(writes []engine.Write, now envelope.Millis) (update server.Update, err error) {
	for _, write := range writes {
		if err := m.take(&update, write); err != nil {
			return update, err
		}
	}
	return m.complete(update, now), nil
}

// Mirrored reports whether a key is one that a Mirror looks at.
func Mirrored(key string) bool {
	under := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
	return under(record.DecidedPrefix) || slices.ContainsFunc(boardPrefixes, under)
}

func (m *Mirror) take(update *server.Update, write engine.Write) (err error) {
	under := func(prefix string) bool { return strings.HasPrefix(write.Key, prefix) }
	switch {
	case write.Value != nil && (under(record.LiveTaskPrefix) || under(record.FinishedTaskPrefix)):
		var task record.Task
		if err = codec.Unmarshal(write.Value, &task); err == nil {
			m.takeTask(update, &task)
		}
	case write.Value != nil && under(record.DecidedPrefix):
		var decided record.Decided
		if err = codec.Unmarshal(write.Value, &decided); err == nil {
			update.Resolved = append(update.Resolved, Resolution(decided))
		}
	case under(record.PeerPrefix):
		err = keep(m.peers, write, nil)
	case under(record.QuotaPrefix):
		err = keep(m.quotas, write, nil)
	case under(record.BudgetPrefix):
		err = keep(m.budgets, write, nil)
	case under(record.PermissionPrefix):
		err = keep(m.permissions, write, nil)
	case under(record.OpenRowPrefix):
		err = keep(m.doubts, write, func(row *record.Row) bool { return row.State == record.NeedsReview })
	case under(record.LostEditPrefix):
		err = keep(m.losses, write, func(lost *record.LostEdit) bool { return lost.Alarm && !lost.Restored() })
	}
	if err != nil {
		return fmt.Errorf("the stored record %s is damaged: %w", write.Key, err)
	}
	return nil
}

// keep follows the records of one kind that are wanted, or all if that is nil.
func keep[R any](kept map[string]*R, write engine.Write, wanted func(*R) bool) error {
	if delete(kept, write.Key); write.Value == nil {
		return nil
	}
	stored := new(R)
	err := codec.Unmarshal(write.Value, stored)
	if err == nil && (wanted == nil || wanted(stored)) {
		kept[write.Key] = stored
	}
	return err
}

func inKeyOrder[R any](kept map[string]*R) (records []*R) {
	for _, key := range slices.Sorted(maps.Keys(kept)) {
		records = append(records, kept[key])
	}
	return records
}

func (m *Mirror) takeTask(update *server.Update, task *record.Task) {
	update.Board.Tasks = append(update.Board.Tasks, m.task(task))
	if m.live[task.ID] = true; !task.State.Finished() {
		return
	}
	delete(m.live, task.ID)
	if at, shown := slices.BinarySearch(m.finished, task.ID); !shown {
		m.finished = slices.Insert(m.finished, at, task.ID)
	}
	if len(m.finished) > maxFinishedShown {
		update.Removed, m.finished = append(update.Removed, int(m.finished[0])), m.finished[1:]
	}
}

// complete adds all that is not a task.
func (m *Mirror) complete(update server.Update, now envelope.Millis) server.Update {
	peers, board := inKeyOrder(m.peers), &update.Board
	slices.SortStableFunc(board.Tasks, func(a, b cockpit.Task) int { return cmp.Compare(a.Number, b.Number) })
	board.Protocol, board.Complete, board.Repo, board.Lifecycle = cockpit.Protocol, true, m.Repo, lifecycle
	board.Anomalies, board.Notes = m.anomalies(peers), m.notes(peers)
	for _, peer := range peers {
		if run, runs := m.run(peer, now); runs {
			board.Runs = append(board.Runs, run)
		}
	}
	board.Governance = m.govern(peers, now)
	board.Governance.GeneratedAt = m.governance.GeneratedAt
	if !reflect.DeepEqual(board.Governance.Regimes, m.governance.Regimes) || !slices.Equal(board.Governance.Notes, m.governance.Notes) {
		board.Governance.GeneratedAt = timeOf(now)
	}
	m.governance = board.Governance
	return update
}
