package main

import "ahub/sim"

// taskMutants are the bugs of the board and the tasks.
var taskMutants = []mutant{
	{
		name: "board/cancelled-dependency-unblocks", breaks: sim.OneOwner, file: "board/command.go",
		bug:         "a cancelled dependency counts as approved",
		snippet:     "a.cancelled[id] || a.card(id) != nil",
		replacement: "a.card(id) != nil",
	},
	{
		name: "board/conflict-stale-in-review", breaks: sim.NoStaleNotice, file: "board/conflict.go",
		bug:         "a conflict notice is dropped once its task is in review",
		snippet:     "record.Condition{Task: task, InReview: task != 0}",
		replacement: "record.Condition{Task: task}",
	},
	{
		name: "board/pii-outcome-filed", breaks: sim.PIIContained, file: "board/notebook.go",
		bug:         "the outcome of a PII task is saved as a note",
		snippet:     `!task.PII && entry.Note != ""`,
		replacement: `entry.Note != ""`,
	},
	{
		name: "board/approval-wakes-nobody", breaks: sim.Drains, file: "board/board.go",
		bug:         "an approval does not make the board look at the tasks that waited for it",
		snippet:     "c.State.Finished() || c.Owner != was.Owner || ",
		replacement: "c.Owner != was.Owner || ",
	},
	{
		name: "board/footprint-outlives-task", breaks: sim.StoreIsWhole, file: "board/board.go",
		bug:         "a finished task's footprint stays in the store, where the next start finds no task for it",
		snippet:     "s.Delete(c.footprint.Key())",
		replacement: "",
	},
	{
		name: "task/anyone-reviews", breaks: sim.OneOwner, file: "task/review.go",
		bug:         "any peer but the owner may give the verdict",
		snippet:     "cause.By != t.Reviewer && cause.By != envelope.User",
		replacement: "cause.By == t.Owner",
	},
	{
		name: "task/offer-open-to-all", breaks: sim.OneOwner, file: "task/owner.go",
		bug:         "a task that is offered to one peer can be taken up by any",
		snippet:     "case by != t.Owner && by != envelope.User:",
		replacement: "case by != t.Owner && by != envelope.User && t.State != record.Proposed:",
	},
	{
		name: "task/check-survives-new-plan", breaks: sim.NoStaleGeneration, file: "task/owner.go",
		bug:         "a check that began before the task was accepted anew still counts",
		snippet:     "a.task.State = record.InProgress\n\ta.outdateCheck()",
		replacement: "a.task.State = record.InProgress",
	},
	{
		name: "task/check-orphaned-by-restart", breaks: sim.Drains, file: "task/task.go",
		bug:         "a task waits for ever for a check that a restart cut short",
		snippet:     "check.Intent.Run != s.Run() || ",
		replacement: "",
	},
	{
		name: "task/pii-news-public", breaks: sim.PIIContained, file: "task/task.go",
		bug:         "news of a PII task is not marked private",
		snippet:     ", Private: a.task.PII}",
		replacement: "}",
	},
}
