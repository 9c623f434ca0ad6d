package codex

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

const (
	// factAnswerLimit is how long app-server may take over a fact's steer.
	factAnswerLimit = 10 * time.Second
	// factWaitLimit is how long a prompt waits for the fact that it is to carry.
	factWaitLimit = 2 * time.Second
)

// offer is a fact that was sent to app-server and has not come back as a userMessage.
type offer struct {
	turn   string // for one that a prompt carries, empty until app-server answers
	sentAt time.Time
	known  bool // the hub has heard how its call went
}

// boundary has the hub look at the tree, and steers the fact that comes of it into the running turn.
func (a *adapter) boundary(b control.Boundary) {
	turn := a.turn.id
	b.Via = control.ViaSteer
	a.hub.Ask(b, func(fact control.Fact) {
		if fact.Text != "" {
			a.post(func() { a.steerFact(fact, turn) })
		}
	})
}

func (a *adapter) steerFact(fact control.Fact, turn string) {
	if !a.runs(turn) {
		a.refuseFact(fact)
		return
	}
	answered := a.track(fact, turn)
	start := startTurn{ThreadID: a.threads.current, Input: textInput(fact.Text), ClientID: fact.ID}
	a.call(steerTurn{startTurn: start, TurnID: turn}, answered)
}

// factForPrompt returns what a new turn is to begin with, since a short turn is over before a
// steer could go in. It runs beside the adapter's goroutine.
func (a *adapter) factForPrompt(ctx context.Context) (fact control.Fact, asked bool) {
	ctx, cancel := context.WithTimeout(ctx, factWaitLimit)
	defer cancel()
	answer := make(chan control.Fact)
	a.hub.Ask(control.Boundary{Phase: control.TurnBegins, Via: control.ViaSteer}, func(fact control.Fact) {
		select {
		case answer <- fact:
		case <-ctx.Done():
			a.refuseFact(fact)
		}
	})
	select {
	case fact = <-answer:
		return fact, true
	case <-ctx.Done():
		return fact, false
	}
}

// refuseFact gives back a fact that was never sent.
func (a *adapter) refuseFact(fact control.Fact) {
	if fact.Text != "" {
		a.hub.Report(control.FactReceipt{Fact: fact.ID, Fate: control.FactRefused})
	}
}

// track follows a fact that is about to be sent, and returns what takes the response to its call.
func (a *adapter) track(fact control.Fact, turn string) func(result, error) {
	o := &offer{turn: turn, sentAt: time.Now()}
	a.offers[fact.ID] = o
	a.after(factAnswerLimit, func() { a.tellFate(fact.ID, control.FactUnanswered) })
	return func(r result, err error) {
		refusal, answered := errors.AsType[*refusal](err)
		switch {
		case err == nil:
			if a.tellFate(fact.ID, control.FactAccepted); turn == "" {
				o.turn = r.Turn.ID
			}
			a.dropUnechoedFacts()
		case answered && refusal.Code != codeInternal:
			a.finishFact(fact.ID, control.FactRefused)
		default:
			a.tellFate(fact.ID, control.FactUnanswered)
		}
	}
}

// tellFate reports, once, how the call went for a fact that may still be read back.
func (a *adapter) tellFate(id string, fate control.Fate) {
	o := a.offers[id]
	if o == nil || o.known {
		return
	}
	o.known = true
	receipt := control.FactReceipt{Fact: id, Fate: fate}
	if fate == control.FactAccepted {
		receipt.RttMs = time.Since(o.sentAt).Milliseconds()
	}
	a.hub.Report(receipt)
}

func (a *adapter) finishFact(id string, fate control.Fate) {
	if a.offers[id] != nil {
		delete(a.offers, id)
		a.hub.Report(control.FactReceipt{Fact: id, Fate: fate})
	}
}

// factsEchoed takes a user message as the evidence that the facts in it are in the model's context.
func (a *adapter) factsEchoed(message item) {
	for _, part := range message.inputs() {
		for _, id := range envelope.FactsIn(part.Text) {
			a.tellFate(id, control.FactAccepted) // the echo may overtake the response
			a.finishFact(id, control.FactReadBack)
		}
	}
}

// dropUnechoedFacts gives back the facts that Codex dropped with the turn that ended last, so
// that they do not count against the context path.
func (a *adapter) dropUnechoedFacts() {
	for _, id := range slices.Sorted(maps.Keys(a.offers)) {
		if turn := a.offers[id].turn; turn != "" && turn == a.lastEnded.ID {
			a.finishFact(id, control.FactRefused)
		}
	}
}
