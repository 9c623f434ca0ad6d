package pi

import (
	"context"
	"slices"
	"strings"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// promptLimit is how long Pi may take over a prompt before its outcome counts as unknown.
const promptLimit = time.Minute

// mail is the deliveries that are not yet in Pi's context.
type mail struct {
	prompt string // the id of the one that is to start a turn
	// held waits here for the moment before Pi looks for a steer, as Pi's queue gives nothing back.
	held    []control.Delivery
	steered []string // the ids of those in Pi's queue
}

// order is what the extension is to do next.
type order struct {
	Prompt    string `json:"prompt,omitzero"`
	Interrupt bool   `json:"interrupt,omitzero"`
}

func (a *adapter) nextOrder(ctx context.Context, _ nothing) (next order, err error) {
	a.await(ctx, a.takesMail)
	taken, err := ask(ctx, a.hub, control.Take{Route: record.RouteSteer})
	a.locked(func() {
		if next.Interrupt = taken.Interrupt && a.turn != nil; next.Interrupt {
			a.turn.halt = &control.TurnEnded{Ending: control.EndFailed, Reason: "the hub cancelled the turn"}
		}
		if taken.Delivery != nil {
			next.Prompt = a.accept(*taken.Delivery)
		}
	})
	return next, err
}

func (a *adapter) takesMail() bool {
	if a.turn != nil {
		return a.mail.prompt == "" && a.turn.halt == nil
	}
	return a.mail.prompt == "" && len(a.summaries) == 0
}

// accept returns the text of a delivery that is to start a turn now.
func (a *adapter) accept(d control.Delivery) (prompt string) {
	switch steer := d.Route == record.RouteSteer; {
	case steer && a.turn != nil && a.turn.id == d.Turn:
		a.mail.held = append(a.mail.held, d)
	case steer:
		a.receipt(d.ID, control.NoTurn, "")
	case a.turn != nil || len(a.summaries) > 0:
		a.reportTurn()
		a.receipt(d.ID, control.Unsent, "Pi was busy")
	default:
		a.mail.prompt = d.ID
		time.AfterFunc(promptLimit, func() {
			a.locked(func() {
				if a.mail.prompt == d.ID {
					a.doubtPrompt("Pi did not pass it to its model within a minute")
				}
			})
		})
		return envelope.Printable(d.Text)
	}
	return ""
}

type declined struct {
	Busy bool `json:"busy"`
}

func (a *adapter) promptDeclined(why declined) {
	a.locked(func() {
		if why.Busy {
			a.receipt(a.mail.prompt, control.Unsent, "Pi was busy")
		} else {
			a.receipt(a.mail.prompt, control.Rejected, "Pi has no model that it can use; set one up with /login and /model")
		}
		a.mail.prompt = ""
	})
}

func (a *adapter) doubtPrompt(reason string) {
	if a.mail.prompt != "" {
		a.receipt(a.mail.prompt, control.Uncertain, reason)
		a.mail.prompt = ""
	}
}

// releaseSteers returns the held mail as one message, for Pi's queue.
func (a *adapter) releaseSteers() string {
	if a.turn == nil || a.turn.halt != nil {
		return ""
	}
	var texts []string
	for _, d := range a.mail.held {
		texts, a.mail.steered = append(texts, d.Text), append(a.mail.steered, d.ID)
	}
	a.mail.held = nil
	return envelope.Printable(strings.Join(texts, "\n\n"))
}

// returnSteers gives the last word on the steers that a turn did not take.
func (a *adapter) returnSteers(reason string) {
	for _, d := range a.mail.held {
		a.receipt(d.ID, control.Rejected, reason) // unlike Unsent, it is not steered in again
	}
	for _, id := range a.mail.steered {
		a.receipt(id, control.Uncertain, reason+", and it may still be in Pi's queue")
	}
	a.mail.held, a.mail.steered = nil, nil
}

func (a *adapter) receipt(delivery string, outcome control.Outcome, reason string) {
	a.hub.Report(control.Receipt{Delivery: delivery, Outcome: outcome, Reason: reason})
}

// modelContext is what Pi has put into its model's context since that last answered.
type modelContext struct {
	News []message `json:"news"`
}

// readBack takes the evidence that deliveries and facts have arrived.
func (a *adapter) readBack(shown modelContext) {
	a.locked(func() {
		t := a.openTurn()
		for _, entry := range shown.News {
			text := entry.Content.text()
			for _, id := range envelope.FactsIn(text) {
				a.hub.Report(control.FactReceipt{Fact: id, Fate: control.FactReadBack})
			}
			if entry.Role == "user" {
				a.received(envelope.DeliveriesIn(text), t)
			}
		}
	})
}

func (a *adapter) received(deliveries []string, in *turn) {
	for _, id := range deliveries {
		a.hub.Report(control.Receipt{Delivery: id, Outcome: control.Received, Turn: in.id})
		if a.mail.prompt == id {
			a.mail.prompt = ""
		}
		a.mail.steered = slices.DeleteFunc(a.mail.steered, func(other string) bool { return other == id })
	}
}
