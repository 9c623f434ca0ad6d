// Package engine runs actors in rounds. A round admits one input, lets the actors exchange
// messages until they are quiet, and yields one batch of records. Its effects go out once that
// batch is stored, so a crash keeps whole rounds or nothing, and mail between actors is never stored.
package engine

import (
	"errors"
	"slices"

	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

// Options is what an Engine is made of.
type Options struct {
	System *System
	Store  Store
	Host   Host
	// Assemble builds the actors from the store, in the order in which they are started.
	Assemble  func(Reader) ([]Placed, error)
	Scheduler Scheduler // nil in a daemon
	Faults    *Faults   // nil unless faults are wanted
}

// Engine is a running hub. Flush, Drain, Unflushed, Failure and JobResult may be called at any time;
// its other methods must not overlap each other.
type Engine struct {
	options  Options
	post     post
	writer   writer
	requests *requests
	run      int
	rounds   uint64
	epoch    int                            // counts the loads of the actors
	waiting  map[msg.Call]control.RequestID // calls that no round has answered yet
	down     bool                           // the actors are stopped until the store works again
	backlog  []Input                        // what was observed meanwhile
}

// Start begins a new run on the store, and returns its meta record. The first rounds wait for Flush.
func Start(options Options) (*Engine, record.Meta, error) {
	e := &Engine{options: options, waiting: map[msg.Call]control.RequestID{}}
	e.post = post{
		system: options.System, scheduler: options.Scheduler, faults: options.Faults,
		quiet: make(chan struct{}, 1), cells: map[msg.Address]*cell{},
	}
	e.writer = writer{store: options.Store, host: options.Host, faults: options.Faults}

	var meta record.Meta
	err := options.Store.View(func(r Reader) error {
		stored, err := GetOrZero[record.Meta](r, record.MetaKey)
		if err != nil {
			return err
		}
		if err := record.CheckFormat(stored.Format); stored.Run > 0 && err != nil {
			return err
		}
		meta = record.Meta{Format: record.Format, Run: stored.Run + 1, Round: stored.Round, AfterCrash: stored.Run > 0 && !stored.Stopped}
		return nil
	})
	if err != nil {
		return nil, meta, err
	}
	e.run, e.rounds = meta.Run, meta.Round
	addresses, err := e.load(meta.AfterCrash)
	if err == nil {
		err = e.writer.storeMeta(func(m *record.Meta) { *m = meta })
	}
	if err == nil {
		err = e.startActors(addresses, msg.Started{Restart: true})
	}
	if err != nil {
		e.post.stopAll()
		return nil, meta, err
	}
	return e, meta, nil
}

// load replaces the actors with ones built from the store, and returns their addresses.
func (e *Engine) load(restoreEvents bool) (addresses []msg.Address, err error) {
	e.post.stopAll()
	e.epoch++
	err = e.options.Store.View(func(r Reader) (err error) {
		if e.requests, err = loadRequests(r); err != nil {
			return err
		}
		actors, err := e.options.Assemble(r)
		if err != nil {
			return err
		}
		for _, placed := range actors {
			e.post.spawn(placed)
			addresses = append(addresses, placed.Address)
		}
		if !restoreEvents {
			return nil
		}
		return r.Scan(record.EventsKey, Ascending, func(_ string, last []byte) bool {
			e.options.Host.RestoreEvents(last)
			return false
		})
	})
	return addresses, err
}

func (e *Engine) startActors(addresses []msg.Address, started msg.Started) error {
	for _, address := range addresses {
		// The news of a restart must not be lost to a failed commit; a reload is announced anew.
		if err := e.play(Input{To: address, Message: started, Observed: started.Restart}); err != nil {
			return err
		}
	}
	return nil
}

// Admit runs one round. Its effects go out at once or at a later Flush.
func (e *Engine) Admit(in Input) {
	if failure := e.Failure(); failure != nil {
		e.goDown(failure)
		e.turnAway(in, failure)
		return
	}
	if in.epoch != 0 && in.epoch != e.epoch {
		return
	}
	if latest := e.requests.latest(in.ID.Caller); latest != nil && in.ID.Seq <= latest.Seq {
		reply := Reply{Call: in.Call, Result: latest.Result}
		if latest.Refusal != "" {
			reply.Error = control.Refusef("%s", latest.Refusal)
		}
		if in.ID.Seq < latest.Seq {
			reply = Reply{Call: in.Call, Error: control.Errorf(control.CodeStale, "this request was overtaken by a later one of the same caller")}
		}
		// It queues behind the first result, which may not be stored yet.
		e.writer.append(&round{number: e.rounds, replies: []Reply{reply}})
		return
	}
	if err := e.play(in); err != nil {
		e.abandon(in, err)
	}
}

// play runs a round and queues it. After an error the actors' state is not to be trusted.
func (e *Engine) play(in Input) error {
	e.rounds++
	r := &round{input: in, number: e.rounds, run: e.run, epoch: e.epoch, now: e.options.Host.Now(), seed: e.options.Host.Random()}
	defer e.post.output.reset()
	if err := e.post.run(r); err != nil {
		return err
	}
	if in.Call != 0 {
		e.waiting[in.Call] = in.ID
	}
	if err := r.seal(&e.post.output, e.requests, e.waiting); err != nil {
		delete(e.waiting, in.Call)
		return err
	}
	// A job's result may answer a call that a reload has failed meanwhile.
	r.replies = slices.DeleteFunc(r.replies, func(reply Reply) bool {
		_, waits := e.waiting[reply.Call]
		delete(e.waiting, reply.Call)
		return !waits
	})
	e.writer.append(r)
	return nil
}

// JobResult returns the input that brings the result of a job to its owner.
func (e *Engine) JobResult(owner msg.Address, job msg.Job, result msg.Message) Input {
	if err := e.options.Faults.Hit(FailAfterJob); err != nil {
		result = job.Failed(err.Error())
	}
	return Input{To: owner, Message: result, Observed: true, job: job}
}

// Flush commits one group of waiting rounds and releases their effects. It reports whether more
// are waiting. After an error nothing is stored until Mend succeeds.
func (e *Engine) Flush() (more bool, err error) { return e.writer.flush() }

// Unflushed returns how many rounds wait for Flush.
func (e *Engine) Unflushed() int {
	waiting, _ := e.writer.state()
	return waiting
}

// Failure returns why nothing can be stored now, or nil.
func (e *Engine) Failure() error {
	_, failure := e.writer.state()
	return failure
}

// Steps returns how many handler calls the engine has made.
func (e *Engine) Steps() uint64 { return e.post.steps }

// Drain flushes until no round waits.
func (e *Engine) Drain() error {
	for {
		if more, err := e.Flush(); !more {
			return err
		}
	}
}

// Stop stores the waiting rounds, marks the run as cleanly stopped and ends the actors.
func (e *Engine) Stop() error {
	err := e.Drain()
	if err == nil {
		err = e.writer.storeMeta(func(m *record.Meta) { m.Stopped = true })
	}
	e.Halt()
	e.goDown(errStopped)
	return err
}

// Halt ends the actors and stores nothing more, as a crash does.
func (e *Engine) Halt() {
	e.writer.setFailure(errStopped)
	e.post.stopAll()
}

var errStopped = errors.New("the hub is stopping")
