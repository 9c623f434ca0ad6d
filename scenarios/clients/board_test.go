//go:build clients

package clients

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

func claudeCalls(tool string, args hubtest.Args) mockmodel.Step {
	return mockmodel.Use("mcp__agent-hub__"+tool, args)
}

func (r *Rig) claudeWrites(name, content string) mockmodel.Step {
	return mockmodel.Use("Write", hubtest.Args{"file_path": filepath.Join(r.Dir, name), "content": content})
}

func (r *Rig) awaitTask(id int, state record.TaskState) (found control.Task) {
	r.t.Helper()
	hubtest.Eventually(r.t, fmt.Sprintf("task %d is %s", id, state), func() bool {
		for _, task := range r.Board() {
			if int(task.ID) == id {
				found = task
			}
		}
		return found.State == state
	})
	r.AwaitSettled()
	return found
}

func (r *Rig) turnThatChanged(file string) (id string) {
	r.t.Helper()
	r.AwaitSettled()
	hubtest.Eventually(r.t, "a recorded turn changed "+file, func() bool {
		for _, turn := range hubtest.JSON[[]control.Turn](r.Project, "turns") {
			if strings.Join(turn.Files, ",") == file {
				id = turn.ID
			}
		}
		return id != ""
	})
	return id
}

// The check's output, the summaries and the verdict each carry the marker of the next step.
func TestTwoClaudesFinishAndCrossReviewTwoTasks(t *testing.T) {
	r := New(t, "")
	script, shared := r.Claude.Script, filepath.Join(r.Dir, "shared.txt")
	done := func(id int, next string) mockmodel.Step {
		return claudeCalls("hub_task_done", hubtest.Args{"id": id, "summary": "Done. " + next})
	}
	verdict := func(id int, verdict, note string) mockmodel.Step {
		return claudeCalls("hub_review", hubtest.Args{"id": id, "verdict": verdict, "note": note})
	}
	readDiff := claudeCalls("hub_task_show", hubtest.Args{"id": 2, "diff": true})
	rework := script("rework", r.claudeWrites("reworked.txt", "reworked\n"), done(2, script("approveTwo", verdict(2, "approved", ""))))
	reject := script("reject", readDiff, verdict(2, "changes_requested", rework))
	mend := script("mend", r.claudeWrites("mended.txt", "mended\n"), done(2, reject))
	r.Write(".agenthub/config.local.json", `{"checks": {"implement": "test -e mended.txt || { echo `+mend+`; exit 1; }"}}`)
	r.Run("claude", "--headless", "--unattended")
	r.Run("claude", "--headless", "--unattended")

	r.Run("task", "propose", "Start the file", "--detail",
		script("one", claudeCalls("hub_task_accept", hubtest.Args{"id": 1}), r.claudeWrites("shared.txt", "first\n")))
	first := r.awaitTask(1, record.InProgress).Owner
	r.turnThatChanged("shared.txt")
	r.Run("task", "propose", "Change the file", "--detail", script("two", claudeCalls("hub_task_accept", hubtest.Args{"id": 2}),
		mockmodel.Use("Read", hubtest.Args{"file_path": shared}),
		mockmodel.Use("Edit", hubtest.Args{"file_path": shared, "old_string": "first", "new_string": "second"})))
	second := r.awaitTask(2, record.InProgress).Owner
	r.Claude.Sees("PLAY:two", "is part of another agent's open work")
	r.Claude.Sees("PLAY:one", fmt.Sprintf("Edit conflict: %s changed", second))
	r.Claude.Sees("PLAY:two", "Edit conflict: your turn changed")
	r.AwaitSettled()
	r.Claude.Forget("one", "two") // a review request repeats the detail

	r.Run("say", "@"+string(second), script("finishTwo", done(2, "")))
	two := r.awaitTask(2, record.Approved)
	r.Claude.Sees(reject, "-first", "+second")
	hubtest.Contains(t, r.Run("task", "show", "2"), string(record.TaskCheckFailed), string(record.TaskCheckPassed), "changes_requested")
	r.Run("say", "@"+string(first), script("finishOne", done(1, script("approveOne", verdict(1, "approved", "")))))
	if one := r.awaitTask(1, record.Approved); first == second || one.Reviewer != second || two.Reviewer != first {
		t.Fatalf("they did not review each other:\n%s", r.Run("board"))
	}

	r.Run("say", "@"+string(first), script("regret", r.claudeWrites("regret.txt", "a mistake\n")))
	r.Run("undo", r.turnThatChanged("regret.txt"), "--yes")
	if r.Exists("regret.txt") || r.Read("shared.txt") != "second\n" || !r.Exists("reworked.txt") {
		t.Fatal("the undo did not restore that turn alone")
	}
}

func TestUndoDropsATurnFromCodexsFilesAndContext(t *testing.T) {
	r := New(t, "")
	r.Run("codex", "--headless")
	r.Run("say", "@codex", "a thing to keep")
	r.Codex.Sees("a thing to keep")
	r.AwaitSettled()
	thinking := make(chan struct{})
	r.Run("task", "propose", "Add a file", "--owner", "codex", "--detail", r.Codex.Script("regret",
		CodeMode.Hub("hub_task_accept", hubtest.Args{"id": 1}), CodeMode.AddFile("regret.txt", "a mistake"),
		mockmodel.Step{Text: "written", Hold: thinking}))
	// While the turn runs, only Codex's own report can say whose the file is.
	hubtest.Eventually(t, "status names the file", func() bool { return strings.Contains(r.Run("status"), "codex, task #1: regret.txt") })
	close(thinking)
	r.Run("undo", r.turnThatChanged("regret.txt"), "--yes", "--context")
	r.Run("say", "@codex", "and now")
	request := r.Codex.Sees("and now", "a thing to keep", "The user undid your turn")
	if r.Exists("regret.txt") || request.Contains("a mistake") {
		t.Fatalf("the file is there: %t; the model is told:\n%s", r.Exists("regret.txt"), tail(request.Body, 4000))
	}
}
