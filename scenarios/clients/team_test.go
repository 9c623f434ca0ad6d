//go:build clients

package clients

import (
	"path/filepath"
	"testing"

	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

// finishATask has Codex implement a task and Claude review it. Both are attached and idle.
func finishATask(t *testing.T, rig *Rig) {
	t.Helper()
	const greeting = "hello from the implementer"
	review := rig.Claude.Script("review",
		mockmodel.Use("Read", hubtest.Args{"file_path": filepath.Join(rig.Dir, "greeting.txt")}),
		mockmodel.Use("mcp__agent-hub__hub_review", hubtest.Args{"id": 1, "verdict": "approved"}),
		mockmodel.Say("The greeting is approved."))
	implement := rig.Codex.Script("implement",
		CodeMode.Hub("hub_task_accept", hubtest.Args{"id": 1}),
		CodeMode.AddFile("greeting.txt", greeting),
		CodeMode.Hub("hub_task_done", hubtest.Args{"id": 1, "summary": "Added it. " + review}),
		mockmodel.Say("The greeting is written."))

	rig.Run("task", "propose", "implement", "Add a greeting", "--detail", implement, "--owner", "codex")
	hubtest.Eventually(t, "the task is approved", func() bool { return rig.Board()[0].State == record.Approved })
	rig.AwaitSettled()

	rig.Claude.Sees(greeting) // the reviewer read what the owner wrote
	hubtest.Contains(t, rig.Run("board"), "approved", "codex", "claude")
	for _, row := range rig.Queue() {
		if row.State != record.Completed {
			t.Errorf("delivery %s to %s is %s: %s", row.ID, row.Peer, row.State, row.Reason)
		}
	}
}

func TestCodexAndClaudeFinishATaskHeadless(t *testing.T) {
	rig := New(t, "")
	rig.Run("claude", "--headless")
	rig.Run("codex", "--headless")
	finishATask(t, rig)
}

func TestCodexAndClaudeFinishATaskInTheirTerminals(t *testing.T) {
	rig := New(t, "")
	claude := rig.Terminal("ahub", "claude", "--permission-mode", "manual")
	codex := rig.codexTerminal()
	claude.Shows("❯")
	finishATask(t, rig)
	codex.Shows("The greeting is written.")
	claude.Shows("The greeting is approved.")
}
