package engine

import (
	"sync"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

// writer stores rounds in groups and then releases their effects, all in round order.
type writer struct {
	store  Store
	host   Host
	faults *Faults

	flushing sync.Mutex // held for a whole commit; guards the fields down to mu
	meta     record.Meta
	writes   []Write
	events   []byte
	notes    []Note

	mu      sync.Mutex
	waiting []*round // oldest first, until their effects are out
	failure error    // of a commit; nothing is stored until it is cleared
}

// append queues r. With nothing to store and nothing before it, its effects go out at once.
func (w *writer) append(r *round) {
	w.mu.Lock()
	direct := len(w.waiting) == 0 && !r.stores()
	if !direct {
		w.waiting = append(w.waiting, r)
	}
	w.mu.Unlock()
	if direct {
		if len(r.notes) > 0 {
			w.host.Record(nil, r.notes)
		}
		w.release(r)
	}
}

func (w *writer) state() (waiting int, failure error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.waiting), w.failure
}

// flush commits as many waiting rounds as fit, and reports whether it should be called again.
func (w *writer) flush() (more bool, err error) {
	w.flushing.Lock()
	defer w.flushing.Unlock()
	w.mu.Lock()
	group, err := w.waiting, w.failure
	w.mu.Unlock()
	if err != nil || len(group) == 0 {
		return false, err
	}

	group = w.gather(group)
	if len(w.writes) > 0 || len(w.events) > 0 {
		w.meta.Round = group[len(group)-1].number
		err = w.commit()
	}
	if err == nil {
		if len(w.events) > 0 || len(w.notes) > 0 {
			w.host.Record(w.events, w.notes)
		}
		for _, r := range group {
			w.release(r)
		}
	}
	empty(&w.writes)
	empty(&w.notes)
	w.events = w.events[:0]

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failure = err; err != nil {
		return false, err
	}
	clear(w.waiting[:len(group)])
	w.waiting = w.waiting[len(group):]
	return len(w.waiting) > 0, nil
}

// gather collects the first of rounds that fit one commit, and returns them.
func (w *writer) gather(rounds []*round) []*round {
	room := MaxCommitBytes - commitReserve
	for i, r := range rounds {
		if room -= r.weight(); room < 0 {
			return rounds[:i]
		}
		w.writes = append(w.writes, r.writes...)
		w.events = append(w.events, r.events...)
		w.notes = append(w.notes, r.notes...)
	}
	return rounds
}

func (w *writer) commit() error {
	meta, err := codec.Marshal(w.meta)
	if err != nil {
		return err
	}
	w.writes = append(w.writes, Write{Key: record.MetaKey, Value: meta})
	if len(w.events) > 0 {
		// The event file is written after the commit. This copy completes it after a crash between.
		w.writes = append(w.writes, Write{Key: record.EventsKey, Value: w.events})
	}
	if err := w.faults.Hit(FailBeforeCommit); err != nil {
		return err
	}
	if err := w.store.Commit(w.writes); err != nil {
		return err
	}
	return w.faults.Hit(FailAfterCommit)
}

// storeMeta commits the meta record alone, after change has had its say.
func (w *writer) storeMeta(change func(*record.Meta)) error {
	w.flushing.Lock()
	defer w.flushing.Unlock()
	defer empty(&w.writes)
	change(&w.meta)
	return w.commit()
}

// discard drops the waiting rounds and returns them.
func (w *writer) discard() []*round {
	w.mu.Lock()
	defer w.mu.Unlock()
	rounds := w.waiting
	w.waiting = nil
	return rounds
}

func (w *writer) setFailure(failure error) {
	w.flushing.Lock()
	defer w.flushing.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.failure = failure
}

func (w *writer) release(r *round) {
	for _, reply := range r.replies {
		if reply.Bounce == nil {
			w.host.Reply(reply)
			continue
		}
		if err := w.faults.Hit(FailBeforeHandOver); err != nil {
			w.host.StartTimer(0, *reply.Bounce)
			reply = Reply{Call: reply.Call, Error: control.Errorf(control.CodeOffline, "%v", err)}
		}
		w.host.Reply(reply)
		_ = w.faults.Hit(FailAfterHandOver) // only a crash or a delay means anything here
	}
	for _, t := range r.timers {
		w.host.StartTimer(t.after, t.expiry)
	}
	for _, j := range r.jobs {
		if err := w.faults.Hit(FailBeforeJob); err != nil {
			w.host.StartTimer(0, j.failure(err.Error()))
		} else {
			w.host.StartJob(j.owner, j.job)
		}
	}
}
