package cli_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

// awaitEnd waits for a hub to stop by itself, and ends it with the test if it does not.
func awaitEnd(t *testing.T, pid int) {
	t.Helper()
	t.Cleanup(func() {
		if hubtest.Alive(pid) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	})
	hubtest.Eventually(t, "the hub has ended", func() bool { return !hubtest.Alive(pid) })
}

func TestHubWhoseStateIsDeletedLeavesItsSuccessorAlone(t *testing.T) {
	p := running(t)
	first := p.Status().PID
	if err := os.RemoveAll(filepath.Join(p.Dir, ".agenthub/state")); err != nil {
		t.Fatal(err)
	}
	p.Up()
	agent := p.Connect("a")
	p.Run("say", "@a", "kept")
	awaitEnd(t, first)
	p.Crash()
	p.Up()
	contains(t, agent.Call(tool.Inbox, nil), "kept")
}

func TestHubOfAMovedProjectEndsAndItsMailMovesAlong(t *testing.T) {
	p := running(t)
	p.Connect("a").Kill()
	p.Run("say", "@a", "kept")
	pid, moved := p.Status().PID, filepath.Join(t.TempDir(), "moved")
	if err := os.Rename(p.Dir, moved); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Try("kill") }) // before the directory is removed
	p.Dir = moved
	awaitEnd(t, pid)
	contains(t, p.Up().Connect("a").Call(tool.Inbox, nil), "kept")
}
