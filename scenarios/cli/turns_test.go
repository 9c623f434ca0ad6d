package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

// hooked is a peer whose turns are made by hooks, as Claude's are.
type hooked struct {
	*hubtest.Agent
	t    *testing.T
	p    *hubtest.Project
	name string
}

// hookedOwner attaches a peer that has claimed a new task.
func hookedOwner(t *testing.T, p *hubtest.Project, name string) *hooked {
	t.Helper()
	h := &hooked{Agent: p.Connect(name), t: t, p: p, name: name}
	h.Call(tool.TaskPropose, args{"title": "the work of " + name, "owner": name})
	return h
}

func (h *hooked) fire(event, fields string) string {
	hook := h.p.Command("hook")
	hook.Env, hook.Stdin = append(hook.Env, "AGENTHUB_PEER_ID="+h.name), strings.NewReader(fmt.Sprintf(`{"hook_event_name":%q%s}`, event, fields))
	return h.p.Wait(hook).Stdout
}

func editOf(p *hubtest.Project, file string) string {
	return fmt.Sprintf(`,"tool_name":"Write","tool_input":{"file_path":%q}`, filepath.Join(p.Dir, file))
}

func (h *hooked) begin() { h.fire("UserPromptSubmit", "") }

// edit returns what the hooks around the edit printed.
func (h *hooked) edit(file, content string) string {
	before := h.fire("PreToolUse", editOf(h.p, file))
	h.p.Write(file, content)
	return before + h.fire("PostToolUse", editOf(h.p, file))
}

// end returns the turn once it is recorded.
func (h *hooked) end() (turn control.Turn) {
	h.t.Helper()
	h.fire("Stop", `,"stop_hook_active":true`)
	hubtest.Eventually(h.t, "the turn is recorded", func() bool {
		turn = hubtest.JSON[[]control.Turn](h.p, "turns", h.name, "--limit", "1")[0]
		return turn.EndedAt != 0
	})
	return turn
}

func runGit(t *testing.T, p *hubtest.Project, args ...string) string {
	t.Helper()
	result := p.Wait(p.Program("git", append([]string{"-c", "user.name=n", "-c", "user.email=n@example.com"}, args...)...))
	equal(t, "git: "+result.Stderr, result.Status, 0)
	return result.Stdout
}

func TestUndoListsThenRestoresATurn(t *testing.T) {
	p := running(t)
	contains(t, p.Run("turns"), "No turns")
	p.Write("a.txt", "committed\n")
	runGit(t, p, "add", "-A")
	runGit(t, p, "commit", "-m", "first")
	p.Write("a.txt", "the user's own\n")
	ann := hookedOwner(t, p, "ann")
	ann.begin()
	ann.edit("a.txt", "ann's\n")
	p.Write("new/\x1b[2J.txt", "by shell\n")
	contains(t, p.Refused("undo", p.Peer("ann").Turn, "--yes"), "still running")
	turn := ann.end()
	matches(t, p.Run("turns"), `^ann#1\.1 .* #1 +a\.txt, new/\\x1b\[2J\.txt$`)
	contains(t, p.Run("undo", turn.ID), "would restore 2 files", "--yes")
	contains(t, p.Refused("undo", turn.ID, "--yes", "--context"), "Codex")
	contains(t, p.Refused("undo", "ann#9.9"), "ahub turns")

	p.Write("a.txt", "later\n")
	contains(t, p.Refused("undo", turn.ID, "--yes"), "later work in: a.txt")
	equal(t, "the other file", p.Read("new/\x1b[2J.txt"), "by shell\n")
	p.Write("a.txt", "ann's\n")
	p.Crash()
	contains(t, p.Up().Run("undo", turn.ID, "--yes"), "restored 2 files")
	equal(t, "a.txt", p.Read("a.txt"), "the user's own\n")
	equal(t, "git status", runGit(t, p, "status", "--short"), " M a.txt\n")
	contains(t, p.Refused("undo", turn.ID, "--yes"), "undone already")
	contains(t, p.Run("task", "diff", "1"), "No recorded turn")
}

func TestOverlappingTurnsKeepTheirOwnChanges(t *testing.T) {
	p := running(t)
	ann, bob := hookedOwner(t, p, "ann"), hookedOwner(t, p, "bob")
	ann.begin()
	bob.begin()
	ann.edit("ann.txt", "by ann\n")
	p.Write("bob.txt", "by bob's subagent\n")
	bob.fire("PostToolUse", `,"agent_id":"sub"`+editOf(p, "bob.txt"))
	p.Write("shell.txt", "by either\n")
	bob.fire("PostToolUseFailure", editOf(p, "shell.txt"))
	live := bob.Call(tool.TaskShow, args{"id": 1, "diff": true})
	contains(t, live, "still running", "+by ann\n", "overlapped: shell.txt\n")
	lacks(t, live, "bob.txt")

	turn := ann.end()
	contains(t, p.Refused("undo", turn.ID, "--yes"), "bob#1.1 is still running")
	bob.end()
	contains(t, p.Refused("undo", turn.ID, "--yes"), "somebody else was at work")
	diff := hubtest.JSON[control.Diff](p, "task", "diff", "2").Turns[0]
	equal(t, "files and uncertain ones", fmt.Sprint(diff.Files, diff.Uncertain), "[bob.txt shell.txt] [shell.txt]")
	contains(t, p.Run("status"), "ann, task #1: ann.txt\n", "bob, task #2: bob.txt\n")
	contains(t, ann.Call(tool.Inbox, nil), "Possible edit conflict", "shell.txt")

	runGit(t, p, "add", "ann.txt")
	runGit(t, p, "commit", "-m", "ann's")
	lacks(t, p.Run("status"), "ann.txt")
	ann.Call(tool.TaskAccept, args{"id": 1, "plan": args{"paths": []string{"src/*.go"}}})
	p.Write("src/a.go", "")
	p.Write("src/a.md", "")
	contains(t, p.Run("status"), "ann, task #1: src/a.go\n")
}

func TestAnEditOfAnotherOwnersFileIsWarnedOfAndReported(t *testing.T) {
	p := running(t)
	ann, bob := hookedOwner(t, p, "ann"), hookedOwner(t, p, "bob")
	ann.begin()
	equal(t, "the hooks' output", ann.edit("shared.txt", "ann\n"), "")
	ann.end()
	hook := p.Command("check-path", "--hook", "--peer", "bob")
	hook.Stdin = strings.NewReader(`{"hook_event_name":"PreToolUse"` + editOf(p, "shared.txt") + "}")
	contains(t, p.Wait(hook).Stdout, "additionalContext", "task #1")

	must(t, os.Symlink("shared.txt", filepath.Join(p.Dir, "link")))
	bob.begin()
	warning := bob.edit("link", "bob\n")
	contains(t, warning, `"systemMessage":"agent-hub: shared.txt is part of task #1 (ann)"`, "additionalContext", "has changed it")
	lacks(t, warning, "permissionDecision")
	bob.end()
	contains(t, ann.Call(tool.Inbox, nil), "Edit conflict: bob changed", "shared.txt")
	contains(t, bob.Call(tool.Inbox, nil), "Edit conflict: your turn changed", "shared.txt")
}

func TestSecretsAndPIIStayOutOfDiffs(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, `{"local": {"deny": ["vault"]}}`)
	p.Write(".agenthub/routing.toml", "[signals]\npii_patterns = ['^patient \\d+']\n")
	ann := hookedOwner(t, p.Up(), "ann")
	ann.begin()
	ann.edit(".env", "canary\n")
	ann.edit("my-Vault/a", "canary\n")
	ann.edit("list.txt", "plain\npatient 77\n")
	equal(t, "files", fmt.Sprint(ann.end().Files), "[list.txt]")
	contains(t, p.Run("task", "diff", "1"), "+patient 77")
	screened := ann.Call(tool.TaskShow, args{"id": 1, "diff": true})
	contains(t, screened, "+plain\n+[withheld")
	lacks(t, screened, "patient")
	lacks(t, runGit(t, p, "cat-file", "--batch-all-objects", "--batch"), "canary")
	lacks(t, p.Run("status")+p.Run("task", "diff", "1"), ".env")
}

func TestADiffIsBounded(t *testing.T) {
	p := running(t)
	ann := hookedOwner(t, p, "ann")
	ann.begin()
	ann.edit("long.txt", strings.Repeat("a line\n", 20_000))
	text := ann.Call(tool.TaskShow, args{"id": 1, "diff": true})
	contains(t, text, "+a line\n# The diff is cut")
	equal(t, "it fits", len(text) < 31_000, true)
}

func TestOutsideGitNothingIsRecorded(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	must(t, os.RemoveAll(filepath.Join(p.Dir, ".git")))
	hookedOwner(t, p.Up(), "ann").begin()
	contains(t, p.Run("logs"), "turns are not recorded")
	contains(t, p.Run("turns"), "No turns")
	contains(t, p.Refused("task", "diff", "1"), "not in a git work tree")
}

func TestASnapshotThatOutlastsItsHookLosesNoMailAndHoldsUpNobody(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, hubtest.NoLimits)
	git, err := exec.LookPath("git")
	must(t, err)
	p.Write(".git/bin/git", "#!/bin/sh\nwhile [ -e .git/stall ]; do sleep 0.02; done\nexec '"+git+"' \"$@\"\n")
	must(t, os.Chmod(filepath.Join(p.Dir, ".git/bin/git"), 0o755))
	p.Env = append(p.Env, "PATH="+filepath.Join(p.Dir, ".git/bin")+":"+os.Getenv("PATH"))
	ann, bob := hookedOwner(t, p.Up(), "ann"), p.Connect("bob")
	ann.begin()
	ann.edit("a.txt", "a\n")
	p.Run("say", "@ann", "for ann")
	p.Write(".git/stall", "")
	equal(t, "the hook's output", ann.fire("Stop", ""), "")
	p.Run("say", "@bob", "for bob")
	contains(t, bob.Call(tool.Inbox, nil), "for bob")
	must(t, os.Remove(filepath.Join(p.Dir, ".git/stall")))
	hubtest.Eventually(t, "the hub has taken the hand-over back", func() bool { return strings.Contains(p.Run("turns"), "ann#1.2") })
	hubtest.Eventually(t, "a hook brings the mail", func() bool { return strings.Contains(ann.fire("PostToolUse", ""), "for ann") })
	contains(t, p.Run("turns"), "a.txt")
}

func TestUndoKeepsTheOnlyCopyOfARenamedSecret(t *testing.T) {
	p := running(t)
	p.Write(".env", "the only copy\n")
	ann := hookedOwner(t, p, "ann")
	ann.begin()
	if err := os.Rename(filepath.Join(p.Dir, ".env"), filepath.Join(p.Dir, "settings.txt")); err != nil {
		t.Fatal(err)
	}
	contains(t, p.Run("undo", ann.end().ID, "--yes"), ".agenthub/state/undo-")
	kept := p.Wait(p.Program("sh", "-c", "cat .agenthub/state/undo-*/later/settings.txt"))
	equal(t, "the kept file", kept.Stdout, "the only copy\n")
}
