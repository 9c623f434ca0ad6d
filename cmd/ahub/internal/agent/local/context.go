package local

import (
	"context"

	"ahub/protocol/control"
)

// take returns the text of a delivery, which the caller must show to the model.
func (t *turn) take(delivery *control.Delivery) string {
	t.private = t.private || delivery.Private
	t.unreadMail = append(t.unreadMail, delivery.ID)
	return delivery.Text
}

// boundary returns the text of the fact that the hub offers, if any, which the caller must show too.
func (t *turn) boundary(ctx context.Context, boundary control.Boundary) string {
	if t.private { // nothing of its files goes out, and a fact would be forgotten with the turn
		boundary = control.Boundary{Phase: boundary.Phase, Tool: boundary.Tool}
	}
	fact, _ := inOrder(ctx, t.hub, boundary) // the work goes on without one
	if fact.ID != "" {
		t.unreadFacts = append(t.unreadFacts, fact.ID)
	}
	return fact.Text
}

// append adds to the newest message, since some chat templates refuse a user's message after a tool's.
func (t *turn) append(text string) {
	if text != "" {
		t.messages[len(t.messages)-1].Text += "\n\n" + text
	}
}

func (t *turn) confirmMail() { t.reportMail(control.Received, "") }

func (t *turn) returnUnread(outcome control.Outcome, reason string) {
	t.reportMail(outcome, reason)
	t.reportFacts(control.FactRefused)
}

func (t *turn) reportMail(outcome control.Outcome, reason string) {
	for _, id := range t.unreadMail {
		t.hub.Report(control.Receipt{Delivery: id, Outcome: outcome, Turn: t.id, Reason: reason})
	}
	t.unreadMail = nil
}

func (t *turn) reportFacts(fate control.Fate) {
	for _, id := range t.unreadFacts {
		t.hub.Report(control.FactReceipt{Fact: id, Fate: fate})
	}
	t.unreadFacts = nil
}
