package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

// maxBacklog bounds what is kept for later while the store fails. A peer's hooks report a few
// times a second at most, so this is hours of work.
const maxBacklog = 100_000

// abandon fails the input of a round that panicked or cannot be stored, and rebuilds the actors.
func (e *Engine) abandon(in Input, cause error) {
	refusal := control.Refusef("%v; send less at once", cause)
	detail := cause.Error()
	if panicked, ok := errors.AsType[*PanicError](cause); ok {
		refusal = control.Errorf(control.CodeInternal, "the hub hit a bug and changed nothing: %v; `ahub logs` has the details", cause)
		detail += "\n" + panicked.Stack
	}
	failure := e.Drain()
	e.note("FAILED", fmt.Sprintf("a round for %s was abandoned: %s", in.To, detail), true)
	if in.Call != 0 {
		e.options.Host.Reply(Reply{Call: in.Call, Error: refusal})
	}
	if failure == nil {
		e.answerWaiting(control.Errorf(control.CodeOffline, "the hub reloaded its state; ask again"))
		failure = e.reload()
	}
	if failure != nil {
		e.writer.setFailure(failure)
		e.goDown(failure)
	}
	// Somebody waits for this news, so it gets one more try; a job's owner hears that it failed.
	if in.Observed && !in.abandoned {
		in.abandoned = true
		if in.job != nil {
			in.Message = in.job.Failed(cause.Error())
		}
		e.Admit(in.unanswered())
	}
}

// reload rebuilds the actors from the store. No round may be waiting.
func (e *Engine) reload() error {
	addresses, err := e.load(e.down)
	if err != nil {
		return err
	}
	return e.startActors(addresses, msg.Started{})
}

// goDown discards every round since the last commit, and answers whoever waited for them.
func (e *Engine) goDown(failure error) {
	discarded := e.writer.discard()
	var again []Input
	for _, r := range discarded {
		if r.input.Observed {
			again = append(again, r.input.unanswered())
		}
		for _, reply := range r.replies {
			e.waiting[reply.Call] = control.RequestID{}
			if reply.Bounce != nil { // a commit that reported an error may be stored all the same
				again = append(again, *reply.Bounce)
			}
		}
		for _, j := range r.jobs {
			again = append(again, j.failure("the store failed before it could start"))
		}
	}
	e.backlog = append(again, e.backlog...)
	e.answerWaiting(storageError(failure))
	if !e.down && !errors.Is(failure, errStopped) {
		e.note("STORE", fmt.Sprintf("nothing can be stored, so the hub refuses changes until it can: %v", failure), false)
	}
	e.down = true
}

func (e *Engine) turnAway(in Input, failure error) {
	if in.Call != 0 {
		e.options.Host.Reply(Reply{Call: in.Call, Error: storageError(failure)})
	}
	if in.Observed && len(e.backlog) < maxBacklog {
		e.backlog = append(e.backlog, in.unanswered())
	}
}

// unanswered returns the input without its call, which has had its reply.
func (in Input) unanswered() Input {
	if request, ok := in.Message.(msg.Request); ok {
		request.Call = 0
		in.Message = request
	}
	in.Call = 0
	return in
}

// Mend tries to get going again after a failure. It is to be called until it returns nil.
func (e *Engine) Mend() error {
	failure := e.Failure()
	if failure == nil || errors.Is(failure, errStopped) {
		return failure
	}
	e.goDown(failure)
	if failure = e.writer.storeMeta(func(*record.Meta) {}); failure == nil {
		e.writer.setFailure(nil)
		failure = e.reload()
	}
	if failure != nil {
		e.writer.setFailure(failure)
		return failure
	}
	e.down = false
	e.note("STORE", "the store works again", false)
	backlog := e.backlog
	e.backlog = nil
	for _, in := range backlog {
		e.Admit(in)
	}
	return e.Failure()
}

func (e *Engine) answerWaiting(refusal *control.Error) {
	for _, call := range slices.Sorted(maps.Keys(e.waiting)) {
		e.options.Host.Reply(Reply{Call: call, Error: refusal})
	}
	clear(e.waiting)
}

func (e *Engine) note(tag, text string, logOnly bool) {
	e.options.Host.Record(nil, []Note{{Tag: tag, LogOnly: logOnly, Entry: control.Entry{At: e.options.Host.Now(), Notice: text}}})
}

func storageError(failure error) *control.Error {
	if errors.Is(failure, errStopped) {
		return control.Errorf(control.CodeOffline, "%v; start it again with `ahub up`", failure)
	}
	return control.Errorf(control.CodeStorage, "the hub cannot store anything now: %v; try again once that is mended", failure)
}
