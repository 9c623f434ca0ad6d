// Package jobs does the work that is too slow for a round: checks, snapshots, undos, diffs, file reads
// and questions to a model.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"ahub/actors/msg"
	"ahub/cmd/ahub/internal/endpoint"
	"ahub/persistence/worktree"
	"ahub/protocol/envelope"
)

// closeGrace is how long snapshots and undos may go on once the hub is stopping.
const closeGrace = 3 * time.Second

var errStopping = errors.New("the hub stopped")

// lane names a queue of jobs. Those of one lane run in order, and lanes run side by side.
type lane struct {
	kind laneKind
	peer envelope.PeerID
	id   string // gives a job that waits for no other a lane of its own
}

type laneKind int

const (
	checkLane laneKind = iota
	snapshotLane
	restoreLane
	observeLane
	desktopLane
	refusalLane
	modelLane
)

// Runner runs the jobs of one hub.
type Runner struct {
	// Endpoint answers msg.Condense and msg.Triage, which fail without one. Set it before the first job.
	Endpoint *endpoint.Endpoint

	root   string
	deny   worktree.Denylist
	finish func(owner msg.Address, job msg.Job, result msg.Message)

	checking, recording         context.Context //nolint:containedctx // these end jobs, not requests
	stopChecking, stopRecording context.CancelCauseFunc
	running                     sync.WaitGroup

	mu     sync.Mutex
	last   map[lane]chan struct{} // closed when the newest job of the lane has finished
	closed bool

	opening sync.Mutex
	trees   map[string]*workTree
}

// New returns a runner for the project at root, which calls finish with each job's result.
func New(root string, deny worktree.Denylist, finish func(msg.Address, msg.Job, msg.Message)) *Runner {
	r := &Runner{root: root, deny: deny, finish: finish, last: map[lane]chan struct{}{}, trees: map[string]*workTree{}}
	r.checking, r.stopChecking = context.WithCancelCause(context.Background())
	r.recording, r.stopRecording = context.WithCancelCause(context.Background())
	return r
}

// Start returns at once. After Close it does nothing: the next run finds the job's intent.
func (r *Runner) Start(owner msg.Address, job msg.Job) {
	queue, run := r.plan(job)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return
	}
	previous, finished := r.last[queue], make(chan struct{})
	r.last[queue] = finished
	r.running.Go(func() {
		defer r.leave(queue, finished)
		if previous != nil {
			<-previous
		}
		r.finish(owner, job, run())
	})
}

func (r *Runner) leave(queue lane, finished chan struct{}) {
	close(finished)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.last[queue] == finished {
		delete(r.last, queue)
	}
}

func (r *Runner) plan(job msg.Job) (lane, func() msg.Message) {
	switch job := job.(type) {
	case msg.RunCheck:
		return lane{kind: checkLane}, func() msg.Message { return r.check(r.checking, job) }
	case msg.Snapshot:
		return lane{kind: snapshotLane, peer: job.Peer}, func() msg.Message { return r.snapshot(r.recording, job) }
	case msg.Restore:
		return lane{kind: restoreLane}, func() msg.Message { return r.restore(r.recording, job) }
	case msg.Observe:
		return lane{kind: observeLane}, func() msg.Message { return r.observe(r.recording, job) }
	case msg.Reinstate: // so that no earlier look at the file is admitted after it
		return lane{kind: observeLane}, func() msg.Message { return r.reinstate(r.recording, job) }
	case msg.Announce:
		return lane{kind: desktopLane}, func() msg.Message { return announce(r.checking, job) }
	case msg.Condense:
		return lane{kind: modelLane, id: job.ID}, func() msg.Message { return r.condense(r.checking, job) }
	case msg.Triage:
		return lane{kind: modelLane, id: fmt.Sprint(job.Task)}, func() msg.Message { return r.triage(r.checking, job) }
	default:
		return lane{kind: refusalLane}, func() msg.Message { return job.Failed("this hub cannot run it") }
	}
}

// Close interrupts the checks, and returns when every job has its result.
func (r *Runner) Close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.stopChecking(errStopping)
	defer time.AfterFunc(closeGrace, func() { r.stopRecording(errStopping) }).Stop()
	r.running.Wait()
}
