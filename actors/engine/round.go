package engine

import (
	"slices"

	"ahub/actors/msg"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

// round is one input and all that follows from it. It is stored whole or not at all.
type round struct {
	input  Input
	number uint64
	run    int
	epoch  int
	now    envelope.Millis
	seed   uint64

	writes  []Write
	events  []byte
	notes   []Note
	replies []Reply
	timers  []timer
	jobs    []job
}

// commitReserve is the room that a commit keeps for the meta record and the key of its events.
const commitReserve = 1024

func (r *round) weight() int { return Weigh(r.writes) + len(r.events) }

func (r *round) stores() bool { return len(r.writes) > 0 || len(r.events) > 0 }

// seal encodes what the steps recorded. The actors are quiet, so their records hold still.
func (r *round) seal(out *output, remembered *requests, ids map[msg.Call]control.RequestID) error {
	r.notes, r.timers, r.jobs = slices.Clone(out.notes), slices.Clone(out.timers), slices.Clone(out.jobs)
	for _, a := range out.answers {
		reply := Reply{Call: a.call, Error: a.refusal, Bounce: a.bounce}
		if _, done := a.result.(control.Done); done { // most answers are
			reply.Result = codec.Raw("{}")
		} else if a.refusal == nil {
			var err error
			if reply.Result, err = codec.Marshal(a.result); err != nil {
				return err
			}
		}
		// A refusal is worth remembering only if it left a trace, as a message past the hop cap does.
		final := a.refusal == nil || a.refusal.Code == control.CodeRefused && len(out.changes)+len(out.events) > 0
		if id := ids[a.call]; final && id.Caller != "" {
			request := &record.Request{Caller: id.Caller, Seq: id.Seq, Result: reply.Result}
			if a.refusal != nil {
				request.Refusal = a.refusal.Message
			}
			out.changes = remembered.add(out.changes, r.now, request)
		}
		r.replies = append(r.replies, reply)
	}
	for _, e := range out.events {
		var err error
		if r.events, err = event.AppendLine(r.events, r.now, e); err != nil {
			return err
		}
	}
	if err := r.encode(out.changes); err != nil {
		return err
	}
	if r.weight() > MaxCommitBytes-commitReserve {
		return ErrTooLarge
	}
	return nil
}

// encode keeps the last change of each key, in the order made.
func (r *round) encode(changes []change) error {
	r.writes = make([]Write, 0, len(changes))
	later := make(map[string]bool)
	for _, c := range slices.Backward(changes) {
		if later[c.key] {
			continue
		}
		later[c.key] = true
		write := Write{Key: c.key}
		if c.record != nil {
			var err error
			if write.Value, err = codec.Marshal(c.record); err != nil {
				return err
			}
		}
		r.writes = append(r.writes, write)
	}
	slices.Reverse(r.writes)
	return nil
}

func (o *output) reset() {
	empty(&o.deferred)
	empty(&o.last)
	empty(&o.changes)
	empty(&o.events)
	empty(&o.notes)
	empty(&o.answers)
	empty(&o.timers)
	empty(&o.jobs)
}
