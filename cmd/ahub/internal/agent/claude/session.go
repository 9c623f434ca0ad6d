package claude

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"ahub/cmd/ahub/internal/earlyhook"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

const (
	// reattachWindow is how long after the hub's start an offline peer is likely on its way back.
	reattachWindow = time.Second
	reattachPoll   = 20 * time.Millisecond
)

// session is what the hub has seen of one Claude process. It is all observation, and is rebuilt
// from the next hook and the transcript after a restart.
type session struct {
	hooks *Hooks
	identity
	forgotten atomic.Bool

	mu         sync.Mutex // orders the session's commands
	headless   bool
	claudePID  int
	transcript readback
	followedAt time.Time // of the newest hook that named the transcript
	watching   bool

	running  bool
	activeAt time.Time // when the main agent last showed that its turn runs
	endedAt  time.Time // when the watcher last ended a turn
	dialog   *dialog
	expected map[string]time.Time // when each delivery that has no readback yet was handed over
	offers   []offer              // oldest first
	calls    []openCall
	times    event.HookTimes // of the running turn
}

// dialog is a permission prompt that waits for a person.
type dialog struct {
	subagent string
	prompt   string
	openedAt time.Time
}

func call[R control.Result](ctx context.Context, s *session, command control.For[R]) (R, error) {
	var result R
	raw, err := s.hooks.hub.Call(ctx, s.peer, s.session, command)
	for control.CodeOf(err) == control.CodeOffline && time.Since(s.hooks.started) < reattachWindow && ctx.Err() == nil {
		time.Sleep(reattachPoll)
		raw, err = s.hooks.hub.Call(ctx, s.peer, s.session, command)
	}
	if code := control.CodeOf(err); code == control.CodeStale || code == control.CodeRefused {
		s.hooks.forget(func(id identity) bool { return id == s.identity })
	}
	if err == nil {
		err = codec.Unmarshal(raw, &result)
	}
	return result, err
}

// tell reports an observation. A hook has nobody to pass a refusal on to.
func (s *session) tell(ctx context.Context, command control.Command) {
	switch command := command.(type) {
	case control.For[control.Done]:
		_, _ = call(ctx, s, command)
	case control.For[control.Briefing]:
		_, _ = call(ctx, s, command)
	}
}

// handle translates one event, after whatever the transcript says happened before it.
func (s *session) handle(ctx context.Context, hook request) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.keepWatch()
	s.headless = hook.mode == earlyhook.Headless
	if s.follow(ctx, hook) != nil {
		return reply{}
	}
	if hook.Subagent != "" {
		s.subagentActs(ctx, hook)
		return s.subagentUsesTool(ctx, hook)
	}
	switch hook.Event {
	case sessionStart:
		return s.started(ctx, hook)
	case userPromptSubmit:
		defer s.count(hook)
		return s.prompted(ctx, hook)
	case preToolUse, permissionRequest, postToolUse, postToolUseFailure, postToolBatch:
		defer s.count(hook)
		return s.usesTool(ctx, hook)
	case stop, stopFailure:
		s.count(hook)
		return s.stopped(ctx, hook)
	default:
		return reply{}
	}
}

func (s *session) started(ctx context.Context, hook request) reply {
	compacted := hook.Source == "compact"
	briefing, err := call(ctx, s, control.SessionStarted{Brief: true, SameTurn: compacted})
	if err != nil {
		return reply{}
	}
	s.hooks.forget(func(id identity) bool { return id.peer == s.peer && id != s.identity })
	s.running, s.offers = s.running && compacted, nil
	answer := output{ForModel: modelContext{Event: hook.Event, Text: briefing.Text}}.reply()
	answer.briefing = true
	return answer
}

func (s *session) prompted(ctx context.Context, hook request) reply {
	s.noticeEnd(ctx)
	s.begin(ctx, hook.at) // or joins the running turn
	for _, id := range envelope.DeliveriesIn(hook.Prompt) {
		s.tell(ctx, control.Receipt{Delivery: id, Outcome: control.Received})
	}
	return output{Notice: announce(hook.Prompt)}.with(hook.Event, s.opens(ctx, hook))
}

func (s *session) begin(ctx context.Context, at time.Time) {
	_, err := call(ctx, s, control.TurnStarted{})
	s.running, s.activeAt, s.dialog = err == nil, at, nil
}

func (s *session) usesTool(ctx context.Context, hook request) reply {
	if hook.Interrupted || hook.at.Before(s.endedAt) && s.transcript.end.at.After(hook.at) {
		return reply{} // the turn is over, and mail given to it would go unread
	}
	if !s.running { // another Stop hook has continued the turn, or the hub has restarted in it
		s.begin(ctx, hook.at)
	}
	s.activeAt, s.dialog = hook.at, nil
	switch hook.Event {
	case preToolUse:
		s.tell(ctx, control.Progress{Stage: control.ToolStarted, Tool: hook.ToolUse})
		fact := s.opens(ctx, hook)
		return s.warnOfHolders(ctx, hook).with(hook.Event, fact)
	case permissionRequest:
		s.asks(ctx, hook)
	default:
		s.tell(ctx, control.Progress{Stage: control.ToolEnded, Tool: hook.ToolUse, Wrote: hook.wrote()})
		s.closes(ctx, hook) // first, so that an alarm which it raises is in this boundary's mail
		return s.deliver(ctx, hook, record.RouteBoundary)
	}
	return reply{}
}

func (s *session) asks(ctx context.Context, hook request) {
	if s.headless { // the runner asks through the hub, which thus knows when the wait ends
		return
	}
	s.dialog = &dialog{subagent: hook.Subagent, prompt: "permission to use " + hook.Tool, openedAt: hook.at}
	s.tell(ctx, control.Progress{Stage: control.PromptOpened, Prompt: s.dialog.prompt})
}

// subagentActs opens no turn, since a subagent may outlive its parent's and no Stop would follow.
// It takes no mail either, which only the subagent would read.
func (s *session) subagentActs(ctx context.Context, hook request) {
	switch {
	case !s.running:
	case hook.Event == permissionRequest:
		s.asks(ctx, hook)
	case s.dialog == nil || s.dialog.subagent == hook.Subagent:
		s.dialog = nil
		s.tell(ctx, control.Progress{Stage: control.Working, Wrote: hook.wrote()})
	case hook.wrote() != nil: // somebody else's dialog stays open
		s.tell(ctx, control.Progress{Stage: control.PromptOpened, Prompt: s.dialog.prompt, Wrote: hook.wrote()})
	}
}

// subagentUsesTool reports whether a turn runs or not, since the subagent's writes are the peer's.
func (s *session) subagentUsesTool(ctx context.Context, hook request) reply {
	switch hook.Event {
	case preToolUse:
		s.opens(ctx, hook)
	case postToolUse, postToolUseFailure, postToolBatch:
		s.closes(ctx, hook)
	}
	return s.warnOfHolders(ctx, hook).reply()
}

func (s *session) stopped(ctx context.Context, hook request) reply {
	if hook.at.Before(s.endedAt) {
		return reply{} // its turn has been ended already, and another may run
	}
	s.running, s.dialog = false, nil
	switch {
	case s.headless: // the runner reports the end: it sees every one, also while the hub is down
		s.tell(ctx, control.Progress{Stage: control.Working, Hooks: s.takeTimes()})
	case hook.Event == stopFailure:
		s.tell(ctx, control.TurnEnded{Ending: hook.Failure.Ending(), Reason: hook.LastMessage, Hooks: s.takeTimes()})
	default:
		s.tell(ctx, control.TurnEnded{Ending: control.EndCompleted, Hooks: s.takeTimes()})
		// Claude Code cuts a chain of continued Stops short. The waiter has no such limit.
		if !hook.Continued {
			return s.deliver(ctx, hook, record.RouteStop)
		}
	}
	return reply{}
}

func (s *session) deliver(ctx context.Context, hook request, route record.Route) reply {
	taken, _ := call(ctx, s, control.Take{Route: route})
	if taken.Delivery == nil {
		return reply{}
	}
	if s.expected == nil {
		s.expected = map[string]time.Time{}
	}
	s.expected[taken.Delivery.ID] = time.Now()
	if route == record.RouteStop {
		s.running, s.activeAt = true, hook.at
	}
	text := taken.Delivery.Text
	answer := output{Notice: announce(text), ForModel: modelContext{Event: hook.Event, Text: text}}.reply()
	answer.delivery = taken.Delivery.ID
	return answer
}
