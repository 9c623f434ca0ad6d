package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

// gatedCheck starts a grandchild, and passes once the file "go" exists.
const gatedCheck = `sh -c 'sleep 600 & echo $! >>pids'; until [ -e go ]; do sleep 0.02; done`

// checked returns a project in which ann has just reported task 1 done, and bob can review.
func checked(t *testing.T, command string, timeoutS int) (p *hubtest.Project, ann *hubtest.Agent) {
	t.Helper()
	t.Parallel()
	p = hubtest.New(t, hubtest.NoLimits)
	p.Write(".agenthub/config.local.json", fmt.Sprintf(`{"checks": {"implement": %q, "timeout_s": %d}}`, command, timeoutS))
	ann = p.Up().Connect("ann")
	p.Connect("bob")
	ann.Call(tool.TaskPropose, args{"title": "work", "owner": "ann"})
	contains(t, ann.Call(tool.TaskDone, args{"id": 1, "summary": "did it"}), "check is running")
	return p, ann
}

func awaitShown(t *testing.T, p *hubtest.Project, task, text string) {
	t.Helper()
	hubtest.Eventually(t, "task "+task+" shows "+text, func() bool { return strings.Contains(p.Run("task", "show", task), text) })
}

func grandchildOfCheck(t *testing.T, p *hubtest.Project) (pid int) {
	t.Helper()
	hubtest.Eventually(t, "the check runs", func() bool {
		written, _ := os.ReadFile(filepath.Join(p.Dir, "pids"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(written)))
		return pid > 0
	})
	return pid
}

func TestACheckRunsOnceAndLeavesNothingBehind(t *testing.T) {
	p, ann := checked(t, "cat; "+gatedCheck, 600)
	pid := grandchildOfCheck(t, p)
	_, _ = ann.Try(t.Context(), tool.TaskDone, args{"id": 1, "summary": "did it"})
	equal(t, "state", p.Board()[0].State, record.InProgress)
	p.Write("go", "")
	awaitShown(t, p, "1", "in_review")
	equal(t, "the grandchild lives", hubtest.Alive(pid), false)
	equal(t, "runs", strings.Count(p.Read("pids"), "\n"), 1)
}

func TestChecksRunOneAtATime(t *testing.T) {
	p, ann := checked(t, "mkdir lock && { "+gatedCheck+"; sleep 0.1; rmdir lock; }", 600)
	grandchildOfCheck(t, p)
	ann.Call(tool.TaskPropose, args{"title": "more", "owner": "ann"})
	ann.Call(tool.TaskDone, args{"id": 2, "summary": "did it"})
	p.Write("go", "")
	awaitShown(t, p, "2", string(record.TaskCheckPassed))
}

func TestAFailedCheckReturnsTheEndOfItsOutput(t *testing.T) {
	p, ann := checked(t, "head -c 50000000 /dev/zero; seq 1000; echo broken >&2; exit 3", 600)
	awaitShown(t, p, "1", "exit status 3")
	mail := ann.Call(tool.Inbox, nil)
	contains(t, mail, "its check failed (exit status 3)", "962\n", "1000\nbroken")
	lacks(t, mail, "\n961\n")
	equal(t, "state", p.Board()[0].State, record.InProgress)
}

func TestACheckThatTimesOutFails(t *testing.T) {
	p, ann := checked(t, "trap '' TERM; "+gatedCheck, 2)
	pid := grandchildOfCheck(t, p)
	awaitShown(t, p, "1", "timed out after 2s")
	contains(t, ann.Call(tool.Inbox, nil), "its check failed")
	equal(t, "the grandchild lives", hubtest.Alive(pid), false)
}

func TestACheckOfATaskThatMovedDoesNotCount(t *testing.T) {
	p, _ := checked(t, gatedCheck, 600)
	p.Run("task", "assign", "1", "bob")
	p.Write("go", "")
	awaitShown(t, p, "1", string(record.TaskCheckLate))
	equal(t, "state", p.Board()[0].State, record.Proposed)
}

func TestACheckEndsWithTheHubAndIsNotRepeated(t *testing.T) {
	for name, end := range map[string]func(*hubtest.Project){"stop": (*hubtest.Project).Stop, "SIGKILL": (*hubtest.Project).Crash} {
		t.Run(name, func(t *testing.T) {
			p, ann := checked(t, gatedCheck, 600)
			pid := grandchildOfCheck(t, p)
			end(p)
			hubtest.Eventually(t, "the grandchild has ended", func() bool { return !hubtest.Alive(pid) })
			awaitShown(t, p.Up(), "1", string(record.TaskCheckInterrupted))
			contains(t, ann.Call(tool.Inbox, nil), "interrupted")
			equal(t, "runs", strings.Count(p.Read("pids"), "\n"), 1)
		})
	}
}

func TestACheckOfACopiedProjectNeverRunsInTheOriginal(t *testing.T) {
	t.Parallel()
	original, duplicate := hubtest.New(t, hubtest.NoLimits), hubtest.New(t, "")
	original.Write(".agenthub/config.local.json", `{"checks": {"implement": "echo ran >checked"}}`)
	claim(original.Up().Connect("ann"), "ann")
	original.Stop()
	equal(t, "the errors of cp", original.Wait(original.Program("cp", "-RP", ".agenthub", duplicate.Dir)).Stderr, "")

	duplicate.Up().Run("task", "done", "1", "did it")
	awaitShown(t, duplicate, "1", "belongs to another repository")
	duplicate.Connect("ann").Call(tool.TaskDone, args{"id": 1, "summary": "did it"})
	awaitShown(t, duplicate, "1", string(record.TaskCheckPassed))
	equal(t, "the copy's check", duplicate.Read("checked"), "ran\n")
	lacks(t, runGit(t, original, "status", "--short"), "checked")
}
