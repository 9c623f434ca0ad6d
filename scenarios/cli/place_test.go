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

func TestCopyOfAProjectGetsAHubOfItsOwn(t *testing.T) {
	original := running(t)
	duplicate := hubtest.New(t, "")
	copied := original.Wait(original.Program("cp", "-RP", ".agenthub", duplicate.Dir))
	equal(t, "the errors of cp", copied.Stderr, "")
	contains(t, duplicate.Refused("say", "hello"), "the hub is not running")
	equal(t, "the root of the copy's hub", duplicate.Up().Status().Root, duplicate.Dir)
	duplicate.Stop()
	equal(t, "the root of the original's hub", original.Status().Root, original.Dir)
}

func TestAFileIsNoProject(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "notes.txt")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	contains(t, hubtest.New(t, "").Refused("--project", file, "status"), "is a file; give --project a directory")
}
