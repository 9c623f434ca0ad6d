//go:build clients

package clients

import (
	"strings"
	"testing"

	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

func TestClaudeAndCodexCarryOnThroughARestartThatWaitsForTheirTurns(t *testing.T) {
	r := New(t, "")
	r.claudeTerminal()
	r.Run("codex", "--headless")
	release := make(gate)
	r.Claude.Sees(r.tellClaude("slow", release.before(claudeRuns("true")), mockmodel.Say("At last.")))
	restart := r.Start(r.Command("restart", "--yes"))
	hubtest.Eventually(t, "the hub drains", func() bool { return strings.Contains(r.Run("logs"), "no turn starts") })
	r.Run("say", "@codex", "held until after")
	if state := r.Peer("codex").State; state != record.Idle {
		t.Errorf("Codex is %s while the hub waits for quiet", state)
	}
	close(release)
	if restart.ExitStatus() != 0 {
		t.Fatal(restart.Output())
	}
	r.Codex.Sees("held until after")
	r.Claude.Sees(r.tellClaude("again", claudeNotes, mockmodel.Say("Still here.")), "recorded for the console")
	r.AwaitSettled()
}
