package report

import (
	"cmp"

	"ahub/cmd/ahub/internal/history"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

// These bound the memory of a tally. Past one of them, the report is Partial.
const (
	maxRows      = 256 // of peers, accounts and quota windows, each
	maxNames     = 64  // in one Counts
	maxTasks     = 100_000
	maxPairs     = 50_000
	maxNameRunes = 100
)

// The endings that no turn_end names.
const (
	completed = "completed"
	unended   = "unended" // it still runs, or its end was not recorded
)

// tally is a Report in the making.
type tally struct {
	Report
	peers  map[envelope.PeerID]*Peer
	usage  map[Account]*Usage
	quotas map[peerWindow]*Quota
	tasks  map[envelope.TaskID]int
	pairs  map[[2]envelope.TaskID]int
}

type peerWindow struct {
	peer   envelope.PeerID
	window record.WindowID
}

// counters has what to do with a line of each type that a report covers.
func (t *tally) counters() map[string]func(line []byte) error {
	counters := map[string]func([]byte) error{}
	on(counters, t.message)
	on(counters, t.turnStart)
	on(counters, t.turnEnd)
	on(counters, t.call)
	on(counters, t.overlap)
	on(counters, t.quota)
	on(counters, func(e *event.Tokens) { t.peer(e.Peer).Tokens.add(&e.N) })
	on(counters, func(e *event.Task) { t.countName(t.TaskEvents, string(e.Event)) })
	on(counters, func(e *event.Approval) { t.countName(t.Approvals, e.Event) })
	on(counters, func(e *event.LostEdit) { t.LostEdits.Cases++; t.LostEdits.Lines += e.Lines })
	on(counters, func(*event.Conflict) { t.Conflicts++ })
	on(counters, func(*event.Stale) { t.Messages.Stale++ })
	on(counters, func(*event.Quiet) { t.Messages.HeldBack++ })
	on(counters, func(*event.Overflow) { t.Messages.Overflow++ })
	on(counters, func(*event.Undeliverable) { t.Messages.Undeliverable++ })
	return counters
}

func on[E event.Event](counters map[string]func([]byte) error, count func(*E)) {
	var decoded, blank E
	counters[blank.Type()] = func(line []byte) error {
		decoded = blank
		err := history.Decode(line, &decoded)
		if err == nil {
			count(&decoded)
		}
		return err
	}
}

func (t *tally) message(e *event.Envelope) {
	t.Messages.Total++
	t.countName(t.Messages.Dropped, e.Dropped)
	if e.Task != 0 {
		t.Messages.AboutTasks++
		countUpTo(t, maxTasks, t.tasks, e.Task)
	}
}

func (t *tally) turnStart(e *event.TurnStart) {
	peer := t.peer(e.Peer)
	t.closeUnended(peer)
	peer.running = true
}

func (t *tally) turnEnd(e *event.TurnEnd) {
	peer := t.peer(e.Peer)
	peer.busyMs += e.Ms
	t.closeTurn(peer, cmp.Or(e.Ending, completed))
}

func (t *tally) closeUnended(peer *Peer) {
	if peer.running {
		t.closeTurn(peer, unended)
	}
}

func (t *tally) closeTurn(peer *Peer, ending string) {
	peer.Turns, peer.running = peer.Turns+1, false
	t.countName(peer.Endings, ending)
}

func (t *tally) call(e *event.Usage) {
	t.peer(e.Peer).Calls++
	account := Account{Peer: clip(e.Peer), Source: clip(e.Source), Provider: clip(e.Provider)}
	usage := row(t, t.usage, account, func() *Usage { return &Usage{Account: account, RequestedModels: Counts{}, ServedModels: Counts{}} })
	usage.Calls++
	usage.Input.add(e.InputTokens)
	usage.Output.add(e.OutputTokens)
	usage.CacheRead.add(e.CacheReadTokens)
	usage.CacheWrite.add(e.CacheWriteTokens)
	usage.Total.add(e.TotalTokens)
	t.countName(usage.RequestedModels, e.RequestedModel)
	t.countName(usage.ServedModels, e.ServedModel)
	if _, known := e.Tokens(); known {
		usage.counted = true
	}
}

func (t *tally) overlap(e *event.Overlap) {
	t.Overlaps.Warnings++
	for _, other := range e.Others {
		countUpTo(t, maxPairs, t.pairs, [2]envelope.TaskID{min(e.Task, other.Task), max(e.Task, other.Task)})
	}
}

func (t *tally) quota(e *event.Quota) {
	if len(e.Windows) == 0 {
		t.reading(e, "")
	}
	for _, window := range e.Windows {
		quota := t.reading(e, window.ID)
		quota.Last, quota.ResetsAt = new(window.Used), window.ResetsAt
		if quota.Peak == nil || window.Used > *quota.Peak {
			quota.Peak = quota.Last
		}
	}
}

func (t *tally) reading(e *event.Quota, window record.WindowID) *Quota {
	key := peerWindow{clip(e.Peer), clip(window)}
	quota := row(t, t.quotas, key, func() *Quota { return &Quota{Peer: key.peer, Window: key.window} })
	quota.Readings++
	if e.Hard {
		quota.Hard++
	}
	return quota
}

func (t *tally) peer(id envelope.PeerID) *Peer {
	return row(t, t.peers, clip(id), func() *Peer { return &Peer{ID: clip(id), Endings: Counts{}} })
}

// row returns that of key. One for which there is no room is not kept.
func row[K comparable, V any](t *tally, rows map[K]*V, key K, fresh func() *V) *V {
	found := rows[key]
	if found != nil {
		return found
	}
	if found = fresh(); len(rows) < maxRows {
		rows[key] = found
	} else {
		t.Partial = true
	}
	return found
}

func (t *tally) countName(counts Counts, name string) {
	if name != "" {
		countUpTo(t, maxNames, counts, clip(name))
	}
}

func countUpTo[K comparable](t *tally, limit int, counts map[K]int, key K) {
	if len(counts) < limit || counts[key] > 0 {
		counts[key]++
	} else {
		t.Partial = true
	}
}

func clip[S ~string](name S) S { return S(envelope.Clip(string(name), maxNameRunes)) }
