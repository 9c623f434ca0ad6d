package claude

import (
	"context"
	"slices"
	"strings"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/event"
)

const (
	// maxContextBytes is what Claude Code takes from a hook. It turns more into a file and a preview.
	maxContextBytes = 10_000
	cutNote         = "\nThe rest is cut; read the shared files again before you edit them."
	// maxOffers is more than the hub keeps of one peer's unread facts.
	maxOffers    = 16
	maxOpenCalls = 256
)

// offer is a fact that a hook was given, and that the transcript has yet to show.
type offer struct {
	shownFact
	at time.Time
}

// openCall is a tool call whose start the hub has been told.
type openCall struct{ id, subagent string }

// opens has the hub look at the tree before a turn or a tool, and returns the fact for the model.
func (s *session) opens(ctx context.Context, hook request) control.Fact {
	b := control.Boundary{Phase: control.TurnBegins, Subagent: hook.Subagent != "", HookMs: hook.startup.Milliseconds()}
	if hook.Event == preToolUse {
		b.Phase, b.Tool, b.Paths = control.BeforeTool, hook.ToolUse, hook.toEdit()
		s.calls = append(s.calls[max(0, len(s.calls)+1-maxOpenCalls):], openCall{id: hook.ToolUse, subagent: hook.Subagent})
	}
	if !b.Subagent {
		b.Via, b.Blind = control.ViaHook, s.transcript.lostAt(hook.at)
	}
	fact, _ := call(ctx, s, b)
	if fact.Text != "" {
		s.offers = append(s.offers[max(0, len(s.offers)+1-maxOffers):], offer{shownFact{id: fact.ID, toolUse: hook.ToolUse}, time.Now()})
	}
	return fact
}

// closes tells the hub what a tool did. The end of a batch stands in for the calls that were
// denied, which have no hook of their own.
func (s *session) closes(ctx context.Context, hook request) {
	ended := func(c openCall) bool { return c.id == hook.ToolUse }
	if hook.Event == postToolBatch {
		ended = func(c openCall) bool { return c.subagent == hook.Subagent }
		for _, c := range s.calls {
			if ended(c) {
				_, _ = call(ctx, s, control.Boundary{Phase: control.AfterTool, Tool: c.id, Subagent: c.subagent != ""})
			}
		}
	} else {
		_, _ = call(ctx, s, hook.effect())
	}
	s.calls = slices.DeleteFunc(s.calls, ended)
}

// readBack reports a fact that the transcript shows as the context of the hook that was given it.
func (s *session) readBack(ctx context.Context, shown shownFact) {
	at := slices.IndexFunc(s.offers, func(o offer) bool { return o.id == shown.id && (o.toolUse == "" || o.toolUse == shown.toolUse) })
	if at >= 0 {
		s.offers = slices.Delete(s.offers, at, at+1)
		s.tell(ctx, control.FactReceipt{Fact: shown.id, Fate: control.FactReadBack})
	}
}

func (s *session) awaitsFact() bool {
	return len(s.offers) > 0 && time.Since(s.offers[len(s.offers)-1].at) <= readbackLimit
}

// with answers a hook with a fact before o's own context, which gives way if both do not fit.
func (o output) with(event eventName, fact control.Fact) reply {
	if fact.Text == "" {
		return o.reply()
	}
	text := fact.Text
	if len(text) >= maxContextBytes {
		text = strings.ToValidUTF8(text[:maxContextBytes-len(cutNote)-1], "") + cutNote
	} else if both := text + "\n\n" + o.ForModel.Text; o.ForModel.Text != "" && len(both) < maxContextBytes {
		text = both
	}
	o.ForModel = modelContext{Event: event, Text: text}
	answer := o.reply()
	answer.fact = fact.ID
	return answer
}

// count adds a hook that has been served to the times of its turn.
func (s *session) count(hook request) {
	startupMs := hook.startup.Seconds() * 1000
	s.times.N++
	s.times.StartupMs += startupMs
	s.times.MaxStartupMs = max(s.times.MaxStartupMs, startupMs)
	s.times.HubMs += time.Since(hook.arrived).Seconds() * 1000
}

// takeTimes returns the times of the turn that ends, and starts those of the next.
func (s *session) takeTimes() (times event.HookTimes) {
	times, s.times = s.times, event.HookTimes{}
	return times
}
