package task

import (
	"fmt"
	"time"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// startCheck stores the intent to run the task's check, which runs once that is on disk.
func (a *Actor) startCheck(s *engine.Step, cause msg.Cause, command string) {
	t := &a.task
	a.record(s, cause.By, record.TaskChecking, t.Summary)
	t.Check = &record.Check{Intent: record.NewIntent(s.Run()), Entry: t.Entries, By: cause.By}
	s.Start(msg.RunCheck{
		Task: t.ID, Entry: t.Entries, Command: command, WorkTree: t.WorkTree,
		Timeout: time.Duration(a.settings.Checks.TimeoutS) * time.Second,
	})
	a.reply(s, cause, "Its check is running. If that passes the task is done, and otherwise you get its output; there is no need to wait.")
}

// outdateCheck keeps a running check from counting, since it was for the task as it was.
func (a *Actor) outdateCheck() {
	if check := a.task.Check; check != nil {
		late := *check // the board has a copy of the task, which shares the old one
		late.Late = true
		a.task.Check = &late
	}
}

func (a *Actor) checked(s *engine.Step, m msg.Checked) {
	t, check := &a.task, a.task.Check
	if check == nil || check.Entry != m.Entry {
		if !m.Interrupted { // a later done has started another
			a.record(s, envelope.Hub, record.TaskCheckLate, m.Outcome)
		}
		return
	}
	if m.Passed && !check.Late && check.Intent.Status == record.IntentPending {
		passed := *check
		passed.Intent.Receive(true)
		t.Check = &passed
		a.intend(s, msg.Cause{By: check.By}, true)
		return
	}
	a.concludeCheck(s, m, check.Late)
}

// countCheck ends a check that has passed, unless the task or its cohort's files changed under it.
func (a *Actor) countCheck(s *engine.Step, m msg.Verdict) {
	if check := a.task.Check; check != nil && check.Intent.Status == record.IntentSent {
		a.concludeCheck(s, msg.Checked{Passed: true, Outcome: m.Text}, check.Late || m.Event == record.TaskCheckLate)
	}
}

func (a *Actor) concludeCheck(s *engine.Step, m msg.Checked, late bool) {
	t, check := &a.task, a.task.Check
	t.Check = nil
	tellOwner := func(what, next string) {
		a.tell(s, msg.Cause{}, t.Owner, envelope.Important, paragraphs(fmt.Sprintf("Task #%d: %s", t.ID, what), next))
	}
	again := fmt.Sprintf("call hub_task_done with id %d again.", t.ID)
	switch {
	case late:
		a.record(s, envelope.Hub, record.TaskCheckLate, m.Outcome)
		if t.State == record.InProgress && t.Owner == check.By {
			tellOwner("the task or its files changed while its check ran, so that result does not count.", "Next: when the work is finished, "+again)
		}
	case m.Interrupted:
		a.record(s, envelope.Hub, record.TaskCheckInterrupted, m.Outcome)
		tellOwner("its check was interrupted: "+m.Outcome+".", "Next: "+again)
	case !m.Passed:
		a.record(s, envelope.Hub, record.TaskCheckFailed, paragraphs(m.Outcome, m.Tail))
		tellOwner(paragraphs("its check failed ("+m.Outcome+"), so it is still yours. The end of the output:", m.Tail), "Next: fix that, then "+again)
	default:
		a.record(s, envelope.Hub, record.TaskCheckPassed, "")
		a.askBoard(s, msg.FindReviewer{Cause: msg.Cause{By: check.By}, Task: *t, Checked: "passed"})
	}
}
