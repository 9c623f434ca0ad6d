package view

import (
	"errors"
	"time"

	"ahub/actors/engine"
	"ahub/protocol/config"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// maxExpired keys fit one round.
const maxExpired = 1000

// Expired returns the keys of some records that are past their retention, or none once all are gone.
// Such records never change, so the answer stays true. A task's own record comes after all that belongs to it.
func Expired(r engine.Reader, keep config.Retention, now envelope.Millis) ([]string, error) {
	board, err := engine.GetOrZero[record.Board](r, record.BoardKey)
	if err != nil {
		return nil, err
	}
	e := expiry{r: r, before: now.Add(-time.Duration(keep.Days) * 24 * time.Hour)}
	if board.LastTask > envelope.TaskID(keep.Tasks) {
		e.lastTask = board.LastTask - envelope.TaskID(keep.Tasks)
		e.tasks()
		e.leftovers()
	}
	if board.LastNote > uint64(keep.Notes) {
		e.notes(keep.Notes)
	}
	return e.keys, e.err
}

type expiry struct {
	r        engine.Reader
	before   envelope.Millis
	lastTask envelope.TaskID // that may go
	keys     []string
	err      error
}

// add reports whether there is room for more.
func (e *expiry) add(key string, _ []byte) bool {
	if len(e.keys) < maxExpired {
		e.keys = append(e.keys, key)
	}
	return len(e.keys) < maxExpired
}

func (e *expiry) note(errs ...error) { e.err = errors.Join(append(errs, e.err)...) }

func (e *expiry) tasks() {
	e.note(engine.Each(e.r, record.FinishedTaskPrefix, engine.Ascending, func(t *record.Task) bool {
		if t.ID > e.lastTask || t.Updated > e.before {
			return t.ID <= e.lastTask
		}
		e.note(e.r.Scan(record.HistoryPrefixOf(t.ID), engine.Ascending, e.add), e.r.Scan(record.TaskTurnPrefixOf(t.ID), engine.Ascending, e.add))
		return e.add(t.Key(), nil)
	}))
}

// leftovers finds the outcomes and turns of removed tasks. It stops at the first of a task that is too new to go.
func (e *expiry) leftovers() {
	visit := func(key string, tasks ...envelope.TaskID) bool {
		for _, id := range tasks {
			for _, key := range []string{record.LiveTaskKey(id), record.FinishedTaskKey(id)} {
				if err := e.r.Get(key, func([]byte) error { return nil }); !errors.Is(err, engine.ErrNotFound) {
					return id <= e.lastTask
				}
			}
		}
		return e.add(key, nil)
	}
	e.note(
		engine.Each(e.r, record.NotePrefixOf(true), engine.Ascending, func(n *record.Note) bool { return visit(n.Key(), n.Task) }),
		engine.Each(e.r, record.KeptTurnPrefix, engine.Ascending, func(t *record.KeptTurn) bool { return visit(t.Key(), t.Tasks...) }))
}

func (e *expiry) notes(keep int) {
	e.note(engine.Each(e.r, record.NotePrefixOf(false), engine.Descending, func(n *record.Note) bool {
		keep--
		return keep >= 0 || n.At > e.before || e.add(n.Key(), nil)
	}))
}
