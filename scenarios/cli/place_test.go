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

func TestAHubThatCannotBeReachedIsNamedAndNotReplaced(t *testing.T) {
	p := running(t)
	pid, link := p.Status().PID, filepath.Join(p.Dir, ".agenthub/state/hub.sock")
	socket, err := os.Readlink(link)
	must(t, err)
	must(t, os.Rename(socket, socket+".hidden")) // as a container with its own /tmp sees it
	p.Write(".agenthub/config.local.json", `{"endpoint": {"urls": ["http://127.0.0.1:1"], "model": "m"}}`)
	for _, command := range []string{"up", "status", "kill", "local"} {
		contains(t, p.Refused(command), "a hub is running for this project, but its socket cannot be reached", "hub.lock")
	}
	must(t, os.Rename(socket+".hidden", socket))
	equal(t, "the hub", p.Status().PID, pid)

	p.Crash()
	must(t, os.RemoveAll(filepath.Dir(socket))) // as after a reboot
	contains(t, p.Refused("status"), "the hub is not running")
	starting, err := os.OpenFile(filepath.Join(p.Dir, ".agenthub/state/hub.lock"), os.O_WRONLY|os.O_TRUNC, 0)
	must(t, err)
	must(t, syscall.Flock(int(starting.Fd()), syscall.LOCK_EX))
	contains(t, p.Refused("status"), "the hub is not running")
	must(t, starting.Close())
	p.Up()
}

func TestHubOfADeletedProjectEndsAndLeavesNothing(t *testing.T) {
	p := running(t)
	p.Connect("a")
	pid := p.Status().PID
	socket, err := os.Readlink(filepath.Join(p.Dir, ".agenthub/state/hub.sock"))
	must(t, err)
	hubtest.Eventually(t, "the project is deleted", func() bool { return os.RemoveAll(p.Dir) == nil })
	awaitEnd(t, pid)
	for _, dir := range []string{p.Dir, filepath.Dir(socket)} {
		_, err := os.Stat(dir)
		equal(t, dir+" is gone", os.IsNotExist(err), true)
	}
}
