//go:build clients

package clients

import (
	"path/filepath"
	"strings"
	"testing"

	"ahub/protocol/event"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

func (r *Rig) checkQwenUsage(model Model) {
	r.t.Helper()
	calls := eventsOf[event.Usage](r)
	if len(calls) != len(model.Requests()) {
		r.t.Errorf("the model had %d requests, and the hub counted %d", len(model.Requests()), len(calls))
	}
	for _, call := range calls {
		if total, _ := call.Tokens(); call.Source != "acp" || total != mockmodel.InputTokens+mockmodel.OutputTokens ||
			*call.InputTokens != mockmodel.InputTokens || *call.OutputTokens != mockmodel.OutputTokens {
			r.t.Errorf("got the usage %+v", call)
		}
	}
}

func TestQwenFinishesATaskWithAnApproval(t *testing.T) {
	r := New(t, "")
	model, launch := r.UseQwen()
	r.Write("a.txt", "one\ntwo\n")
	r.Write("first.txt", "one\ntwo\n")
	path := filepath.Join(r.Dir, "a.txt")
	r.Run(launch...)
	r.Run("task", "propose", "Reword a line", "--owner", "qwen", "--detail", model.Script("implement",
		QwenCalls("hub_task_accept", hubtest.Args{"id": 1}),
		mockmodel.Use("read_file", hubtest.Args{"file_path": path}),
		mockmodel.Use("edit", hubtest.Args{"file_path": path, "old_string": "two", "new_string": "the second line"}),
		mockmodel.Use("run_shell_command", hubtest.Args{"command": "cp first.txt a.txt", "is_background": false}),
		QwenCalls("hub_task_done", hubtest.Args{"id": 1, "summary": "Reworded."}),
		mockmodel.Say("It is reworded.")))

	edit := r.AwaitApproval()
	hubtest.Contains(t, edit.Payload, path, "-two\n+the second line")
	if edit.Tool != "edit" || r.Read("a.txt") != "one\ntwo\n" {
		t.Fatalf("at the approval of %s the file is %q", edit.Tool, r.Read("a.txt"))
	}
	r.Run("permit", edit.ID, "allow")
	revert := r.AwaitApproval()
	hubtest.Contains(t, r.Read("a.txt"), "one\nthe second line\n")
	r.Run("permit", revert.ID, "allow")
	hubtest.Eventually(t, "it has answered", func() bool { return strings.Contains(r.Run("logs"), "It is reworded.") })
	if task := r.Board()[0]; task.State != record.Approved {
		t.Errorf("the task is %s", task.State)
	}
	// Only lines that were credited to an owner can be lost.
	hubtest.Contains(t, r.Run("lost"), "a.txt", "qwen")

	r.Run("say", "@qwen", model.Script("denied", mockmodel.Use("run_shell_command", hubtest.Args{"command": "touch b.txt", "is_background": false})))
	command := r.AwaitApproval()
	hubtest.Contains(t, command.Payload, "touch b.txt")
	r.Run("permit", command.ID, "deny")
	r.AwaitSettled()
	if r.Exists("b.txt") {
		t.Error("the denied command ran")
	}
	r.checkQwenUsage(model)
}

func TestQwenResumesItsSessionAfterACrash(t *testing.T) {
	r := New(t, autoResume)
	model, launch := r.UseQwen()
	r.Run(launch...)
	r.Run("say", "@qwen", model.Script("before", mockmodel.Say("The word is marzipan.")))
	r.AwaitSettled()

	r.Crash()
	r.killRunner(launch)
	hubtest.Contains(t, r.Try("up").Stderr, "qwen did not survive")
	r.Run("say", "@qwen", model.Script("after", QwenCalls("hub_send", hubtest.Args{"text": "[FYI] I have my tools."}), mockmodel.Say("Back.")))
	model.Sees("The word is marzipan.", "PLAY:after")
	r.AwaitSettled()
	if log := r.Run("logs"); strings.Count(log, "marzipan") != 1 || !strings.Contains(log, "I have my tools.") {
		t.Errorf("the log is:\n%s", log)
	}
	r.checkQwenUsage(model)
}
