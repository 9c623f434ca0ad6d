package task

import (
	"cmp"
	"fmt"
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const rejectionsToEscalate = 2

func (a *Actor) finish(s *engine.Step, cause msg.Cause, finish control.Finish) *control.Error {
	if refusal := a.checkOwner(cause.By, "finish"); refusal != nil {
		return refusal
	}
	t := &a.task
	if t.Check != nil && !t.Check.Late {
		return control.Refusef("the check of task #%d is still running; its result will come as a message", t.ID)
	}
	if t.State != record.InProgress {
		a.start(s, cause.By)
	}
	t.Summary, t.Refs = finish.Summary, mergeRefs(t.Refs, finish.Refs)
	a.intend(s, cause, false)
	return nil
}

// mergeRefs keeps the newest paths if there are too many, so that a task's size stays bounded.
func mergeRefs(old, added record.Refs) record.Refs {
	paths := slices.DeleteFunc(slices.Clone(old.Paths), func(path string) bool { return slices.Contains(added.Paths, path) })
	paths = append(paths, added.Paths...)
	return record.Refs{
		Repo: cmp.Or(added.Repo, old.Repo), Branch: cmp.Or(added.Branch, old.Branch), Commit: cmp.Or(added.Commit, old.Commit),
		Paths: paths[max(0, len(paths)-2*record.MaxListItems):],
	}
}

// submit sends finished work to its reviewer, or approves it if it has none.
func (a *Actor) submit(s *engine.Step, m msg.ReviewerFound) {
	t := &a.task
	if m.Reviewer != t.Reviewer {
		t.Reviewer = m.Reviewer
		a.record(s, envelope.Hub, record.TaskReviewerChanged, "")
	}
	if t.Reviewer == "" {
		t.State = record.Approved
		a.record(s, m.By, record.TaskDone, t.Summary)
		a.reply(s, m.Cause)
		return
	}
	t.State = record.InReview
	a.record(s, m.By, record.TaskDone, t.Summary)
	a.requestReview(s, m.Checked, m.Apart)
	a.reply(s, m.Cause)
}

func (a *Actor) requestReview(s *engine.Step, checked string, apart bool) {
	request := a.news(a.task.Reviewer, envelope.Important, reviewText(&a.task, checked, a.settings.Snapshots, apart))
	request.Kind, request.Offer = envelope.KindReview, true
	s.Send(msg.Bus, request)
}

func (a *Actor) replaceReviewer(s *engine.Step, m msg.ReviewerReplaced) {
	t := &a.task
	a.withdraw(s, msg.Cause{By: t.Reviewer}, t.Reviewer, "has another reviewer", "") // the end of its pause tells it
	t.Reviewer = m.Reviewer
	a.record(s, envelope.Hub, record.TaskReviewerChanged, "")
	a.requestReview(s, "", m.Apart)
}

func (a *Actor) review(s *engine.Step, cause msg.Cause, review control.Review) *control.Error {
	t := &a.task
	if t.State != record.InReview {
		return control.Refusef("task #%d is %s, not in_review; a verdict can follow only its owner's done", t.ID, t.State)
	}
	if cause.By != t.Reviewer && cause.By != envelope.User {
		return control.Refusef("task #%d is reviewed by %s; only its reviewer can give the verdict", t.ID, t.Reviewer)
	}
	if cause.By != t.Reviewer {
		a.withdraw(s, cause, t.Reviewer, "has its verdict", fmt.Sprintf("Task #%d has its verdict from %s; do not review it.", t.ID, cause.By))
	}
	note := paragraphs(review.Note, bulleted("Unmet", review.Unmet))
	if t.State = record.TaskState(review.Verdict); t.State == record.Approved {
		t.Rejections = 0
		a.record(s, cause.By, record.TaskApproved, note)
		a.tell(s, cause, t.Owner, envelope.Status, paragraphs(fmt.Sprintf("Task #%d was approved by %s. No reply is needed.", t.ID, cause.By), note))
		a.reply(s, cause)
		return nil
	}
	t.Rejections++
	notes := append(slices.Clone(t.ReviewNotes), fmt.Sprintf("%s: %s", cause.By, cmp.Or(note, "no note")))
	t.ReviewNotes = notes[max(0, len(notes)-rejectionsToEscalate):]
	a.record(s, cause.By, record.TaskChangesRequested, note)
	t.State = record.InProgress
	a.record(s, envelope.Hub, record.TaskReopened, "")
	if t.Rejections >= rejectionsToEscalate && t.Owner != "" {
		a.findOwner(s, msg.Move{
			Cause: cause, Ground: msg.Rejected, Event: record.TaskEscalated,
			Note: fmt.Sprintf("the work of %s was rejected %d times in a row", t.Owner, t.Rejections),
		})
	} else {
		a.returnForChanges(s, cause)
	}
	return nil
}

// returnForChanges answers a rejection that leaves the task with its owner.
func (a *Actor) returnForChanges(s *engine.Step, cause msg.Cause) {
	t := &a.task
	a.tell(s, cause, t.Owner, envelope.Important, paragraphs(
		fmt.Sprintf("Task #%d: %s requested changes.", t.ID, cause.By), t.ReviewNotes[len(t.ReviewNotes)-1],
		fmt.Sprintf("Next: make them, then call hub_task_done with id %d again.", t.ID)))
	a.reply(s, cause)
}
