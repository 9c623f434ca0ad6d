//go:build clients

package clients

import (
	"slices"
	"strings"
	"testing"

	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

// usageEquals checks a peer's usage against the model's own counters. The peer is offline, so no more can come.
func (r *Rig) usageEquals(peer envelope.PeerID, model Model) {
	r.t.Helper()
	r.AwaitState(peer, record.Offline)
	calls := eventsOf[event.Usage](r)
	// A client shows no count of a side request, such as for a title.
	requests := slices.DeleteFunc(model.Requests(), func(request mockmodel.Request) bool { return request.Side })
	if len(calls) != len(requests) {
		r.t.Errorf("%d usage events for %d requests", len(calls), len(requests))
	}
	for _, call := range calls {
		if total, _ := call.Tokens(); call.MeasuredAt == 0 || total != mockmodel.InputTokens+mockmodel.OutputTokens ||
			*call.InputTokens != mockmodel.InputTokens || *call.OutputTokens != mockmodel.OutputTokens {
			r.t.Errorf("a call of %d tokens: %+v", total, call)
		}
	}
}

func TestClaudesUsageIsTheModelsAcrossARestartAResumeAndAClear(t *testing.T) {
	r := claudeRig(t)
	r.Run("claude", "--headless", "--unattended")
	delegate := mockmodel.Use("Agent", hubtest.Args{
		"description": "a helper", "subagent_type": "general-purpose", "run_in_background": false,
		"prompt": r.Claude.Script("helper", claudeRuns("true")),
	})
	delegate.Text = "a second block of the same message"
	r.tellClaude("first", delegate)
	r.AwaitSettled()
	hubtest.Eventually(t, "the turn ends with the tokens of its four calls", func() bool { return strings.Contains(r.Run("export"), `"tokens":428`) })

	r.tellClaude("unseen", claudeBlocks("tool"), mockmodel.Say("finished unseen"))
	r.awaitFile("tool.began")
	r.Crash()
	r.Write("tool.go", "")
	hubtest.Eventually(t, "the turn is over", func() bool { return strings.Contains(r.claudeTranscripts(), "finished unseen") })
	r.Up().Run("say", "@claude", "back")
	r.claudeCompletes("back", record.RoutePrompt)
	r.Run("stop", "claude")
	r.usageEquals("claude", r.Claude)

	// Under another name, the hub would not know its history for a repeat.
	r.WriteHome(".claude/settings.json", `{"statusLine": {"type": "command", "command": "grep -c session_id | sed 's/^/my own line /'"}}`)
	session, _, _ := strings.Cut(strings.SplitN(r.claudeTranscripts(), `"sessionId":"`, 2)[1], `"`)
	terminal := r.Terminal("ahub", "claude", "--as", "heir", "--", "--resume", session)
	terminal.Shows("my own line 1")
	terminal.Submit(r.Claude.Script("resumed", mockmodel.Say("I remember")))
	terminal.Shows("I remember")
	terminal.Submit("/compact")
	terminal.Shows("Compacted")
	terminal.Submit("/clear")
	hubtest.Eventually(t, "the screen is cleared", func() bool { return !strings.Contains(terminal.Screen(), "Compacted") })
	terminal.Submit(r.Claude.Script("cleared", mockmodel.Say("a fresh start")))
	terminal.Shows("a fresh start")
	terminal.Submit("/exit")
	r.usageEquals("heir", r.Claude)
}

func TestCodexsUsageIsTheModelsAcrossAResume(t *testing.T) {
	r := New(t, "")
	for _, args := range [][]string{nil, {"resume", "--last"}} {
		r.Run(append([]string{"codex", "--headless", "--"}, args...)...)
		r.Run("say", "@codex", r.Codex.Script("work"+strings.Repeat("2", len(args)), CodeMode.Shell("true")))
		r.AwaitSettled()
		r.Run("stop", "codex")
		r.usageEquals("codex", r.Codex)
	}
}
