package local

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"

	"ahub/cmd/ahub/internal/endpoint"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

const (
	usageSource  = "local"
	instructions = `You are %q, a coding agent in the project at %s. Nobody watches your output as you work.
Use the tools to do what your messages ask. Paths are relative to the project. Read a file before you edit it.
A person approves each write, edit and command; if one is refused, do not try to reach the same end another way.
Your last message of a turn goes to those who wrote to you: keep it short, and leave it empty if you have nothing to add.`
)

// turn is the work that one delivery starts.
type turn struct {
	*worker
	id       string
	private  bool // it is about a PII task
	server   *endpoint.Server
	messages []endpoint.Message
	pulse    *pulse
	// The deliveries and facts that are in messages, and in no request that was answered.
	unreadMail, unreadFacts []string
}

// halt is a reason to end a turn early that has an ending of its own.
type halt struct {
	ending control.Ending
	reason string
}

func (h halt) Error() string { return h.reason }

// work runs a turn. Its error ends the worker.
func (w *worker) work(ctx context.Context, delivery *control.Delivery) error {
	t := &turn{worker: w, id: rand.Text()}
	t.pulse = startPulse(ctx, w.hub, t.id, w.heartbeat)
	t.messages = []endpoint.Message{{Role: endpoint.User, Text: t.take(delivery)}}
	answer, err := t.converse(ctx)
	failure, failed := errors.AsType[*endpoint.Failure](err)
	untouched := len(t.messages) == 1
	if err != nil && ctx.Err() == nil {
		log.Print("the turn failed: ", err) // in a PII turn the hub shows no reason; this one quotes nobody
	}
	if (failed && failure.OfTheRequest() || errors.Is(err, endpoint.ErrTruncated)) && !t.private {
		w.history = nil // the usual cause is a full context window
	}
	switch {
	case ctx.Err() != nil || !untouched:
		t.returnUnread(control.Unsent, "the turn ended first")
	case failed:
		t.giveBack(ctx, failure)
	default:
		t.confirmMail() // so that it is left for review, and does not come straight back
		t.reportFacts(control.FactRefused)
	}
	t.pulse.stop()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	end := t.ending(answer, err)
	w.hub.Report(end)
	return t.remember(end.Ending, failed && untouched && !failure.OfTheRequest())
}

func (t *turn) converse(ctx context.Context) (answer string, err error) {
	if t.server, err = t.endpoint.Find(ctx); err != nil {
		return "", err
	}
	t.append(t.boundary(ctx, control.Boundary{Phase: control.TurnBegins, Via: control.ViaResult}))
	for left := t.maxSteps - 1; left >= 0; left-- {
		reply, err := t.askModel(ctx)
		if err != nil {
			return "", err
		}
		if t.messages = append(t.messages, reply); len(reply.Calls) == 0 {
			return reply.Answer(), nil
		}
		for i, call := range reply.Calls {
			if err := t.call(ctx, call, left > 0 && i == len(reply.Calls)-1); err != nil {
				return "", err
			}
		}
		if left == 0 {
			break
		}
		// The model sees the results of one reply together, so mail after the last is as early as any.
		if taken, _ := inOrder(ctx, t.hub, control.Take{Route: record.RouteBoundary}); taken.Delivery != nil {
			t.append(t.take(taken.Delivery))
		}
	}
	return "", halt{control.EndStepCap, fmt.Sprintf("it made the %d model calls that local.max_steps allows in a turn", t.maxSteps)}
}

func (t *turn) askModel(ctx context.Context) (endpoint.Message, error) {
	if err := t.admit(ctx, record.ModelCalls); err != nil {
		return endpoint.Message{}, err
	}
	earlier := []endpoint.Message{{Role: endpoint.System, Text: fmt.Sprintf(instructions, t.hub.Peer(), t.session.Project.WorkTree())}}
	if !t.private { // the hub briefs a PII turn afresh
		earlier = append(earlier, t.history.messages()...)
	}
	t.pulse.waitFor("the endpoint is slow to answer", slowBeats)
	reply, err := t.server.Complete(ctx, append(earlier, t.messages...), t.tools.offered())
	t.pulse.waitFor("", 0)
	if err != nil {
		return endpoint.Message{}, err
	}
	t.recovered()
	t.confirmMail()
	t.reportFacts(control.FactReadBack)
	reply.Usage.Source = usageSource
	t.hub.Report(control.ReportUsage{Usage: reply.Usage})
	if reply.Truncated { // its tool calls may be cut short too
		return endpoint.Message{}, endpoint.ErrTruncated
	}
	return reply.Message, nil
}

func (t *turn) admit(ctx context.Context, unit record.Unit) error {
	t.hub.Report(control.TurnStarted{Turn: t.id}) // a hub that has just restarted must know whose call this is
	admission, err := inOrder(ctx, t.hub, control.Admit{Unit: unit})
	if err == nil && admission.Refusal != "" {
		return halt{control.EndBudget, admission.Refusal}
	}
	return err
}

func (t *turn) ending(answer string, err error) control.TurnEnded {
	if err == nil {
		return control.TurnEnded{Turn: t.id, Ending: control.EndCompleted, Answer: answer}
	}
	end := control.TurnEnded{Turn: t.id, Ending: control.EndFailed, Reason: err.Error()}
	if failure, ok := errors.AsType[*endpoint.Failure](err); ok {
		if end.Reason = t.explain(failure); failure.RateLimited() {
			end.Ending = control.EndQuota
		}
	}
	stopped, _ := errors.AsType[halt](err)
	end.Ending = cmp.Or(stopped.ending, end.Ending)
	return end
}

// remember adds the turn to the history if it may and is whole. Whenever the model loses what it
// was told, the hub hears of it, and briefs it again.
func (t *turn) remember(ending control.Ending, givenBack bool) error {
	if t.private && t.tools.sandbox != nil {
		return t.tools.sandbox.Forget()
	}
	if t.private || givenBack {
		return nil
	}
	if ending == control.EndStepCap {
		t.messages = append(t.messages, endpoint.Message{Role: endpoint.Assistant, Text: "I was stopped at the limit of steps."})
	}
	whole := ending == control.EndCompleted || ending == control.EndStepCap
	if !whole || t.history.add(t.messages) {
		t.hub.Report(control.SessionStarted{SameTurn: true}) // as after a compaction, the context path stays
	}
	return nil
}
