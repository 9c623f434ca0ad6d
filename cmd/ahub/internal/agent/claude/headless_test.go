package claude

import (
	"context"
	"os"
	"strings"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/record"
)

func (f *fixture) stream() (s *stream, stdin *strings.Builder) {
	stdin = &strings.Builder{}
	return &stream{report: f.hear, observer: f.observed(), stdin: stdin, asking: map[string]context.CancelFunc{}}, stdin
}

func (s *stream) play(ctx context.Context, lines ...string) {
	s.listen(ctx, strings.NewReader(strings.Join(lines, "\n")), nil)
	s.work.Wait()
}

const commandRequest = `{"type":"control_request","request_id":"R","request":{"subtype":"can_use_tool","tool_name":"Bash","tool_use_id":"u","input":{"command":"ls","timeout":5}}}`

func TestClaudeRunsWhatAPersonApprovedAndNothingElse(t *testing.T) {
	for want, decided := range map[string]control.Decision{
		`{"behavior":"allow","updatedInput":{"command":"ls","timeout":5}}`: {Choice: record.AllowOnce},
		`{"behavior":"deny","message":"Denied: a person refused it"}`:      {Choice: record.RejectOnce},
		`{"behavior":"deny","message":"Denied: too late"}`:                 {Why: "too late"},
	} {
		f := newFixture(t)
		s, stdin := f.stream()
		f.write(s.observer.files.hooks, os.O_APPEND, `{"hook_event_name":"PreToolUse","tool_use_id":"u","cwd":"/p/sub"}`+"\n")
		s.approve = func(_ context.Context, ask control.AskApproval) control.Decision {
			if ask.Tool != "Bash" || ask.Payload != "command: ls\ntimeout: 5\ncwd: /p/sub\n" {
				t.Errorf("the person was shown %+v", ask)
			}
			return decided
		}
		if s.play(t.Context(), commandRequest); !strings.Contains(stdin.String(), `"request_id":"R","response":`+want) {
			t.Errorf("Claude was told %s, want %s", stdin, want)
		}
	}
}

func TestARequestThatClaudeCancelsIsWithdrawn(t *testing.T) {
	s, stdin := newFixture(t).stream()
	s.approve = func(ctx context.Context, _ control.AskApproval) control.Decision {
		<-ctx.Done()
		return control.Decision{Choice: record.AllowOnce}
	}
	if s.play(t.Context(), commandRequest, `{"type":"control_cancel_request","request_id":"R"}`); stdin.Len() > 0 {
		t.Errorf("Claude was told %s", stdin)
	}
}

func TestOnlyAPlansRejectionIsAHardLimit(t *testing.T) {
	const (
		event   = `{"type":"rate_limit_event","rate_limit_info":`
		refused = `{"type":"assistant","error":"rate_limit"}` + "\n" + `{"type":"result","is_error":true}`
	)
	f := newFixture(t)
	s, _ := f.stream()
	s.play(t.Context(), event+`{"status":"allowed_warning","rateLimitType":"five_hour","utilization":0.8,"resetsAt":9}}`, refused)
	f.expect("[{5h 0.8 9000}] hard=false", "ended quota")
	s.play(t.Context(), event+`{"status":"rejected","rateLimitType":"five_hour","resetsAt":9}}`, refused) // it has reset since
	f.expect("ended quota")
	s.play(t.Context(), event+`{"status":"rejected","rateLimitType":"seven_day","resetsAt":9000000000}}`, refused, `{"type":"result","is_error":true}`)
	f.expect("[{week 1 9000000000000}] hard=true", "ended quota", "ended failed")
}
