//go:build clients

package clients

import (
	"strings"
	"testing"

	"ahub/protocol/event"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

// Claude Code takes a change that lands during such a hook for a formatter's, and lets the Write pass.
func TestAWriteOverLinesThatLandedDuringClaudesHookIsReported(t *testing.T) {
	const slowHook = `{"hooks": {"PostToolUse": [{"matcher": "Edit", "hooks": [{"type": "command", "command": "sh block.sh hook"}]}]}}`
	r := claudeRig(t)
	claude, codex := r.owners()
	r.Run("claude", "--headless", "--unattended", "--", "--settings", slowHook)
	r.Run("codex", "--headless")
	stale := strings.Replace(sharedText, "the place of claude", claude.line(), 1) + "an afterthought\n"
	r.assign(claude, claude.read, claude.edit, r.claudeWrites(sharedFile, stale), mockmodel.Say("Written."))
	r.awaitFile("hook.began")
	r.assign(codex, codex.edit, mockmodel.Say("Patched."))
	r.Codex.Sees("Add the line of codex")
	r.AwaitState("codex", record.Idle) // so the hub has seen its patch
	overwritten := make(gate)
	goOn := r.Codex.Script("goOn", overwritten.before(codex.idle), codex.idle, mockmodel.Say("Still here."))
	r.Run("say", "@codex", goOn)
	r.Codex.Sees(goOn)
	r.Write("hook.go", "")

	alarm := []string{"Lost edit 1", "claude overwrote them", "+" + codex.line()}
	r.Claude.Sees(alarm...)
	close(overwritten)
	r.Codex.Sees(alarm...)
	r.awaitIdle()
	if lost, turns := eventsOf[event.LostEdit](r), eventsOf[event.TurnStart](r); len(lost) != 1 || len(turns) != 3 || r.Read(sharedFile) != stale {
		t.Fatalf("got the losses %+v in the turns %+v, and the file\n%s", lost, turns, r.Read(sharedFile))
	}
	hubtest.Contains(t, r.Run("lost"), sharedFile, "codex")
}
