package claude

import (
	"cmp"
	"context"

	"ahub/cmd/ahub/internal/agent/action"
	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/protocol/control"
)

const (
	shellTool    = "Bash"
	questionTool = "AskUserQuestion"
	noAnswer     = "This agent runs in the background, where nobody sees such a question. Ask with hub_send."
)

// asked answers a request of Claude's in the background, since a person may take minutes over it.
func (s *stream) asked(ctx context.Context, line *streamLine) {
	response := controlResponse{Subtype: "success", RequestID: line.RequestID}
	if line.Request.Subtype != "can_use_tool" {
		response.Subtype, response.Error = "error", "ahub does not handle "+line.Request.Subtype
		_ = s.write(streamLine{Type: "control_response", Response: response})
		return
	}
	ctx, withdraw := context.WithCancel(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asking[line.RequestID] = withdraw
	s.work.Go(func() {
		defer s.withdraw(line.RequestID)
		if response.Decision = s.decide(ctx, line.Request); ctx.Err() == nil {
			_ = s.write(streamLine{Type: "control_response", Response: response})
		}
	})
}

func (s *stream) withdraw(request string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if withdraw, waits := s.asking[request]; waits {
		withdraw()
		delete(s.asking, request)
	}
}

func (s *stream) decide(ctx context.Context, request controlRequest) decision {
	if request.Tool == questionTool && !s.unattended {
		return decision{Behavior: "deny", Message: noAnswer}
	}
	ask := control.AskApproval{Tool: request.Tool, Payload: action.Fields(request.Input)}
	if request.Tool == shellTool {
		ask.Payload += action.Field("cwd", cmp.Or(s.observer.dirOf(request.ToolUse), "unknown"))
	}
	decided := s.approve(ctx, ask)
	if decided.Choice.Allows() {
		return decision{Behavior: "allow", Input: request.Input}
	}
	why := cmp.Or(decided.Why, "a person refused it")
	launch.Logf("denied the use of %s: %s", request.Tool, why)
	return decision{Behavior: "deny", Message: "Denied: " + why}
}
