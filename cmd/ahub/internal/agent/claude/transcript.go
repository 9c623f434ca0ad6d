package claude

import (
	"time"

	"ahub/cmd/ahub/internal/transcript"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

const (
	// maxRecovered is as many deliveries as a peer can have open.
	maxRecovered = 64
	// creationLag is how long after a session's first prompt its transcript may appear.
	creationLag = 5 * time.Second
)

// readback reads Claude's record of a session, each row once.
type readback struct {
	tail
	wantedAt time.Time // when a fact first depended on it
	inTurn   bool
	promptAt time.Time // of the newest prompt
	end      turnEnd   // the newest
}

type turnEnd struct {
	control.TurnEnded
	at time.Time
}

// shownFact is a fact in a hook's context, and the tool call of that hook.
type shownFact struct{ id, toolUse string }

// readOn returns the deliveries and facts that the new rows show to have reached the model.
func (t *readback) readOn() (deliveries []string, facts []shownFact) {
	t.scan(func(r *transcript.ClaudeRow) {
		if deliveries = append(deliveries, deliveriesOf(r)...); r.Attachment.Type == "hook_additional_context" {
			for _, id := range envelope.FactsIn(r.Attachment.Content.Text()) {
				facts = append(facts, shownFact{id: id, toolUse: r.Attachment.ToolUse})
			}
		}
	})
	return deliveries, facts
}

// lostAt reports whether the file is not there although it should be by now. A new session has
// none until a moment after its first prompt.
func (t *readback) lostAt(now time.Time) bool {
	if t.wantedAt.IsZero() {
		t.wantedAt = now
	}
	return t.Path == "" || t.missing && (t.Offset > 0 || now.Sub(t.wantedAt) > creationLag)
}

// sighting is what a transcript proves about a delivery.
type sighting struct {
	delivery string
	outcome  control.Outcome
}

// recent is readOn for rows from the past. It leaves out the deliveries of a turn that failed.
func (t *readback) recent() []sighting {
	var seen []sighting
	open := 0 // where those of the current turn start
	t.scan(func(r *transcript.ClaudeRow) {
		for _, id := range deliveriesOf(r) {
			seen = append(seen, sighting{delivery: id, outcome: control.Received})
		}
		if ending := r.Ending(); ending == "" {
			return
		} else if ending.Failed() {
			seen = seen[:open]
		}
		for ; open < len(seen); open++ {
			seen[open].outcome = control.Finished
		}
	})
	return seen[max(0, len(seen)-maxRecovered):]
}

// scan visits the complete rows that are new, of the main agent, and may matter.
func (t *readback) scan(visit func(*transcript.ClaudeRow)) {
	t.eachLine(func(line []byte) {
		r, ok := transcript.ParseClaude(line, `"user"`, `"assistant"`, `"hook_additional_context"`, `"queued_command"`)
		if !ok || r.Sidechain {
			return
		}
		if ending := r.Ending(); ending != "" {
			t.inTurn, t.end = false, turnEnd{at: r.At, TurnEnded: control.TurnEnded{Ending: ending}}
			if ending.Failed() {
				t.end.Reason = r.Message.Content.Text()
			}
		} else if r.Prompts() {
			t.inTurn, t.promptAt = true, r.At
		}
		visit(&r)
	})
}

// deliveriesOf looks only at what was put before the model as a prompt or as a hook's context.
// The same text in a hook's log, a queue entry or a tool's result proves nothing.
func deliveriesOf(r *transcript.ClaudeRow) []string {
	switch {
	case r.Type == "user" && !r.Summary:
		return envelope.DeliveriesIn(r.Message.Content.Text())
	case r.Attachment.Type == "hook_additional_context":
		return envelope.DeliveriesIn(r.Attachment.Content.Text())
	case r.Attachment.Type == "queued_command":
		return envelope.DeliveriesIn(r.Attachment.Prompt.Text())
	default:
		return nil
	}
}
