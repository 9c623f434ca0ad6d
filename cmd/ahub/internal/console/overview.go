package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// The wording that the dashboard and the terminal console share with the listings.
var (
	Span        = span
	Count       = count
	Loss        = describeLoss
	MemberState = memberState
	PeerNotes   = peerNotes
)

// Waiting counts what a person has to decide.
func Waiting(o control.Overview) int {
	s := o.Status
	return len(s.Approvals) + len(s.NeedsReview) + len(s.LostEdits) + len(o.Unresolved) + len(budgetAlerts(s.Budgets, o.At)) + o.Unlisted
}

// Decisions words what a person has to decide besides approvals, each with its command.
func Decisions(o control.Overview) []string {
	s := o.Status
	alerts := alertsOf(control.Status{NeedsReview: s.NeedsReview, LostEdits: s.LostEdits, Budgets: s.Budgets}, o.At)
	for _, card := range o.Unresolved {
		alerts = append(alerts, fmt.Sprintf("the integration of task #%d is unresolved; check it before it is approved\n      ahub task show %[1]d", card.ID))
	}
	if o.Unlisted > 0 {
		alerts = append(alerts, fmt.Sprintf("%d more are listed once these are settled", o.Unlisted))
	}
	return alerts
}

// Notices words the troubles that take no decision.
func Notices(o control.Overview) []string {
	s := o.Status
	s.Approvals, s.NeedsReview, s.LostEdits, s.Budgets = nil, nil, nil, control.Budgets{}
	notices := alertsOf(s, o.At)
	if s.Unattended {
		notices = append(notices, "the hub is unattended: it allows every action unasked")
	}
	return notices
}

// NoMeter says why a peer has no quota reading.
func NoMeter(peer control.PeerStatus) string {
	if peer.Kind == record.KindLocal {
		return "no quota"
	}
	return "quota not read"
}

// MeterNote says how far a reading can be trusted.
func MeterNote(meter control.Meter, now envelope.Millis) string {
	switch {
	case meter.Stale:
		return "stale, read " + span(now.Sub(meter.At)) + " ago"
	case meter.ResetsAt == 0:
		return "reset unknown"
	default:
		return "resets " + resets(meter.ResetsAt, now)
	}
}

// Marks names what bears on a task beyond its column.
func Marks(card control.Card) (marks []string) {
	if card.State == record.Cancelled {
		marks = append(marks, string(card.State))
	}
	if card.Blocked {
		marks = append(marks, "after "+strings.Join(numbers(card.Deps), " "))
	}
	if card.Checking {
		marks = append(marks, "checking")
	}
	if card.Rejections > 0 {
		marks = append(marks, count(card.Rejections, "rejection", "rejections"))
	}
	return append(marks, card.Signals...)
}

// Setback says in a few words what keeps or kept a message from a peer.
func Setback(setback control.Setback) string {
	switch {
	case setback.Peer == "":
		return "not delivered"
	case setback.Kind == control.SetbackHeld:
		return "held back from " + string(setback.Peer)
	case setback.Kind == control.SetbackStale:
		return "stale, dropped for " + string(setback.Peer)
	default:
		return fmt.Sprintf("%s for %s", setback.Kind, setback.Peer)
	}
}

// Audience names the recipients of a message.
func Audience(to []envelope.PeerID) string { return cmp.Or(envelope.JoinPeers(to), "all") }

// Tokens rounds a count, as in 12.3k.
func Tokens(n int64) string {
	return strings.ReplaceAll(humanize.SIWithDigits(float64(n), 1, ""), " ", "")
}

// TurnStory says how a turn went.
func TurnStory(turn control.TurnSpan, now envelope.Millis) string {
	parts := []string{"running for " + span(now.Sub(turn.StartedAt))}
	if turn.EndedAt != 0 {
		parts[0] = cmp.Or(turn.Ending, "completed") + " after " + span(turn.EndedAt.Sub(turn.StartedAt))
	}
	if turn.Tokens > 0 {
		parts = append(parts, Tokens(turn.Tokens)+" tokens")
	}
	return Line(strings.Join(slices.Concat(parts, numbers(turn.Tasks)), ", "))
}
