package engine

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"ahub/actors/msg"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

// Host is the world around an engine: a daemon or a simulator. The methods after Random are
// effects. They are called in round order, once the round is stored, and must not block or
// call the engine.
type Host interface {
	Now() envelope.Millis
	Random() uint64

	// Record appends to the event file and the log. It comes before the replies of the same commit.
	Record(events []byte, notes []Note)
	// RestoreEvents completes the event file, which should end with these lines but may not.
	RestoreEvents(last []byte)
	Reply(reply Reply)
	StartTimer(after time.Duration, expiry Input)
	// StartJob runs job, and admits its result through Engine.JobResult.
	StartJob(owner msg.Address, job msg.Job)
}

// Scheduler replaces Proto.Actor's mailboxes, so that a simulator picks the order of steps.
type Scheduler interface {
	NewMailbox() actor.Mailbox
	// RunUntilQuiet returns when every mailbox is empty.
	RunUntilQuiet()
}

// Input is what starts a round.
type Input struct {
	To      msg.Address
	Message msg.Message
	Call    msg.Call          // gets exactly one Reply
	ID      control.RequestID // if set, a repeat gets the first result and runs nothing
	// Observed marks news that nobody will send again. If its round cannot be stored,
	// it is admitted anew once the store works.
	Observed bool

	epoch     int     // of a timer, which does not outlive the actor that set it
	job       msg.Job // whose result this is
	abandoned bool    // its round has been abandoned once
}

// Reply answers a call with a result or an error.
type Reply struct {
	Call   msg.Call
	Result codec.Raw
	Error  *control.Error
	// Bounce, on a hand-over, is to be admitted if the reply provably did not get out.
	Bounce *Input
}

// Note is a line of hub.log. Unless it is LogOnly, the console shows it too.
type Note struct {
	control.Entry
	Tag     string
	By      msg.Address // zero for the engine itself
	LogOnly bool
}
