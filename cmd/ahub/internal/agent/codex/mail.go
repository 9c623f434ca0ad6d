package codex

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// endGrace is how long the report of a turn's end may trail the refusal of a steer into that turn.
const endGrace = 2 * time.Second

// mail is the state of passing deliveries on.
type mail struct {
	stopTake context.CancelFunc // set while a Take is out
	unechoed []*handOver
	// interrupting names a turn that must end first, since a prompt would join it.
	interrupting string
	reverting    bool // a prompt must wait, or it would be dropped too
}

// handOver is a delivery that was sent to app-server and has not come back as a userMessage.
type handOver struct {
	id       string
	steer    bool
	turn     string // for a prompt, empty until app-server answers
	looked   bool   // the hub has been told of the boundary at which this prompt begins a turn
	accepted bool
	doubted  bool // reported as uncertain; it is kept for late evidence
}

func (h *handOver) holdsNextTake() bool { return !h.accepted && !h.doubted }

func (a *adapter) takeIfReady() {
	m := &a.mail
	if m.stopTake != nil || m.reverting || !a.threads.subscribed || a.runs(m.interrupting) || slices.ContainsFunc(m.unechoed, (*handOver).holdsNextTake) {
		return
	}
	ctx, stop := context.WithCancel(a.lifetime)
	m.stopTake = stop
	a.background.Go(func() {
		defer stop()
		taken, err := a.hub.Take(ctx)
		if ctx.Err() != nil {
			err = nil // dropTake, or the adapter's end
		}
		if err == nil && taken.Delivery != nil {
			a.postDelivery(ctx, *taken.Delivery)
		}
		a.post(func() { a.took(taken, err) })
	})
}

// postDelivery gives d to the adapter's goroutine, or back to the hub if that has ended.
func (a *adapter) postDelivery(ctx context.Context, d control.Delivery) {
	h := &handOver{id: d.ID, steer: d.Route == record.RouteSteer, turn: d.Turn}
	var fact control.Fact
	if !h.steer {
		fact, h.looked = a.factForPrompt(ctx)
	}
	select {
	case a.events <- func() { a.deliver(h, d.Text, fact) }:
	case <-a.lifetime.Done():
		a.hub.Report(control.Receipt{Delivery: d.ID, Outcome: control.Unsent, Reason: "Codex was closing"})
	}
}

func (a *adapter) dropTake() {
	if a.mail.stopTake != nil {
		a.mail.stopTake()
	}
}

func (a *adapter) took(taken control.Taken, err error) {
	a.mail.stopTake = nil
	if err != nil {
		a.end(fmt.Errorf("the hub gives this peer no mail: %w", err))
	} else if taken.Interrupt && a.turn != nil {
		a.interrupt(a.turn.id)
	}
	if taken.Revert != "" {
		a.revert(taken.Revert)
	}
}

// revert drops a turn from the model's context, unless a later one would go with it.
func (a *adapter) revert(id string) {
	finish := func(_ result, err error) {
		if a.mail.reverting = false; err != nil {
			a.hub.Report(control.Send{To: []envelope.PeerID{envelope.User}, Text: "The undone turn is still in Codex's context: " + err.Error()})
		} else {
			a.hub.Report(control.SessionStarted{SameTurn: true}) // the briefing may have gone with it
		}
	}
	if a.turn != nil || a.lastEnded.ID != id {
		finish(result{}, errors.New("it is no longer the latest turn of this session"))
		return
	}
	a.mail.reverting = true
	a.after(answerLimit, func() { a.mail.reverting = false })
	a.call(revertThread{ThreadID: a.threads.current, TurnID: id}, finish)
}

func (a *adapter) interrupt(id string) {
	a.mail.interrupting = id
	giveUp := func() {
		if a.runs(id) {
			a.forgetTurn()
		}
	}
	a.after(answerLimit, giveUp)
	a.call(interruptTurn{ThreadID: a.threads.current, TurnID: id}, func(_ result, err error) {
		if err != nil {
			giveUp()
		}
	})
}

func (a *adapter) deliver(h *handOver, text string, fact control.Fact) {
	if !a.threads.subscribed {
		a.receipt(h, control.Unsent, "Codex was moving to another thread")
		a.refuseFact(fact)
		return
	}
	start := startTurn{ThreadID: a.threads.current, Input: textInput(text), ClientID: h.id}
	factAnswered := func(result, error) {}
	if fact.Text != "" {
		// Codex's terminal runs the inputs of one message together.
		start.Input, factAnswered = append(start.Input, textInput("\n\n"+fact.Text)...), a.track(fact, "")
	}
	var params request = start
	if h.steer {
		params = steerTurn{startTurn: start, TurnID: h.turn}
	}
	a.mail.unechoed = append(a.mail.unechoed, h)
	a.after(answerLimit, func() {
		if a.awaitsEcho(h) && !h.accepted {
			a.doubt(h, fmt.Sprintf("Codex did not answer %s within %s", params.method(), answerLimit))
		}
	})
	a.call(params, func(r result, err error) {
		switch factAnswered(r, err); {
		case !a.awaitsEcho(h):
		case err != nil:
			a.refused(h, err)
		default:
			h.accepted = true
			if !h.steer {
				h.turn = r.Turn.ID
			}
			a.returnUnechoed()
		}
	})
}

func (a *adapter) awaitsEcho(h *handOver) bool { return slices.Contains(a.mail.unechoed, h) }

func (a *adapter) refused(h *handOver, err error) {
	refusal, answered := errors.AsType[*refusal](err)
	switch {
	case !answered || refusal.Code == codeInternal:
		a.doubt(h, "Codex failed while it took the message: "+err.Error())
	case !h.steer || !refusal.turnIsOver():
		a.receipt(h, control.Rejected, refusal.Message)
	case !a.runs(h.turn):
		a.receipt(h, control.NoTurn, "")
	default:
		a.after(endGrace, func() {
			if a.awaitsEcho(h) {
				a.receipt(h, control.NoTurn, "")
			}
			if a.runs(h.turn) {
				a.forgetTurn()
			}
		})
	}
}

// turnIsOver tells a steer that came too late from one into a turn that takes none, such as a
// compaction. Only the wording differs.
func (r *refusal) turnIsOver() bool {
	return r.Code == codeInvalidRequest &&
		(strings.HasPrefix(r.Message, "no active turn") || strings.HasPrefix(r.Message, "expected active turn"))
}

// echoed takes the evidence that a delivery is in the model's context.
func (a *adapter) echoed(id, turn string) {
	if at := slices.IndexFunc(a.mail.unechoed, func(h *handOver) bool { return h.id == id }); at >= 0 {
		a.mail.unechoed = slices.Delete(a.mail.unechoed, at, at+1)
		a.hub.Report(control.Receipt{Delivery: id, Outcome: control.Received, Turn: turn})
	}
}

// returnUnechoed gives back what was meant for the turn that ended last. Codex drops the input
// that a turn has not echoed by its end.
func (a *adapter) returnUnechoed() {
	for _, h := range slices.Clone(a.mail.unechoed) {
		switch {
		case h.turn == "" || h.turn != a.lastEnded.ID:
		case h.steer || a.lastEnded.Status == "interrupted":
			a.receipt(h, control.NoTurn, "")
		default: // a hook of the user's may block every prompt, and rejections are counted
			a.receipt(h, control.Rejected, "Codex ended the turn without taking the prompt")
		}
	}
}

// receipt gives the last word on a delivery that did not go in.
func (a *adapter) receipt(h *handOver, outcome control.Outcome, reason string) {
	a.mail.unechoed = slices.DeleteFunc(a.mail.unechoed, func(other *handOver) bool { return other == h })
	a.hub.Report(control.Receipt{Delivery: h.id, Outcome: outcome, Reason: reason})
}

func (a *adapter) doubt(h *handOver, reason string) {
	if !h.doubted {
		h.doubted = true
		a.hub.Report(control.Receipt{Delivery: h.id, Outcome: control.Uncertain, Reason: reason})
	}
}

func (a *adapter) doubtAllIn(turn, reason string) {
	for _, h := range a.mail.unechoed {
		if h.turn == turn && h.accepted {
			a.doubt(h, reason)
		}
	}
}

func (a *adapter) doubtAll(reason string) {
	for _, h := range a.mail.unechoed {
		a.doubt(h, reason)
	}
	a.mail.unechoed = nil
}
