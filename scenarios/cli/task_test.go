package cli_test

import (
	"fmt"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

func TestTwoClientsFinishATaskAfterOneRejection(t *testing.T) {
	p := running(t)
	ann, bob := p.Connect("ann"), p.Connect("bob")
	contains(t, ann.Call(tool.TaskPropose, args{"title": "Parse dates", "owner": "bob", "refs": args{"paths": "./src//date.go"}, "plan": args{}, "detail": nil}),
		"task #1: proposed, owner bob")
	contains(t, bob.Call(tool.Inbox, args{"wait_s": 30}), "Parse dates", "src/date.go")
	contains(t, bob.Call(tool.TaskAccept, args{"id": "#1", "plan": args{"symbols": "ParseDate"}}), "task #1: in_progress")
	matches(t, ann.Refused(tool.TaskDone, args{"id": 1, "summary": "not mine"}), "^error: .*bob")
	contains(t, bob.Call(tool.TaskDone, args{"id": "1", "summary": "first try"}), "task #1: in_review, owner bob, reviewer ann")

	contains(t, ann.Call(tool.Inbox, nil), "first try")
	matches(t, ann.Refused(tool.Review, args{"id": 1, "verdict": "maybe"}), "^error: .*changes_requested")
	ann.Call(tool.Review, args{"id": 1, "verdict": "changes_requested", "note": "almost", "unmet": "leap years"})
	contains(t, bob.Call(tool.Inbox, nil), "almost", "leap years")
	bob.Call(tool.TaskDone, args{"id": 1, "summary": "second try"})
	contains(t, ann.Call(tool.Review, args{"id": 1, "verdict": "approved"}), "task #1: approved")

	equal(t, "open tasks", ann.Call(tool.TaskList, args{"state": "in_progress"}), "[]")
	listed := decode[[]control.Task](t, ann.Call(tool.TaskList, nil))[0]
	equal(t, "listed", fmt.Sprint(listed.State, listed.Plan.Symbols, listed.History), "approved[ParseDate] []")
	history := decode[control.Task](t, ann.Call(tool.TaskShow, args{"id": 1})).History
	equal(t, "last event", history[len(history)-1].Event, record.TaskApproved)
	matches(t, ann.Refused(tool.TaskShow, args{"id": 9}), "^error: .*9")
}

func TestDeclinedTaskLeavesItsOwner(t *testing.T) {
	p := running(t)
	ann := p.Connect("ann")
	p.Run("task", "propose", "one", "--owner", "ann")
	p.Run("task", "propose", "two", "--owner", "ann")
	contains(t, ann.Call(tool.TaskDecline, args{"id": 1, "reason": "no browser"}), "task #1: proposed, owner none")
	contains(t, p.Run("task", "decline", "2", "too", "big"), "task #2: proposed, owner none")
	contains(t, p.Run("task", "show", "1"), "declined by ann\n  | no browser\n")
	contains(t, p.Run("task", "show", "#2"), "declined by user\n  | too big\n")
}

func TestConsoleMovesATaskThroughItsLife(t *testing.T) {
	p := running(t)
	contains(t, p.Run("board"), "No tasks")
	equal(t, "empty JSON", p.Run("board", "--json"), "[]\n")
	p.Connect("ann")
	p.Connect("bob")
	p.Run("task", "propose", "test", "the", "parser", "--owner", "ann", "--path", "a,b.go", "--path", "c.go", "--detail", "All of it.")
	contains(t, p.Run("task", "accept", "1", "--path", "plan.go"), "in_progress")
	contains(t, p.Run("task", "done", "1", "covered", "--path", "d.go"), "in_review")
	matches(t, p.Run("board", "in_review"), `^#1 +in_review +test +ann +bob +\S+ ago +the parser$`)
	p.Run("review", "1", "changes_requested", "not", "yet", "--unmet", "empty, or blank, input")
	p.Run("task", "done", "1", "now really")
	equal(t, "state", hubtest.JSON[control.TaskResult](p, "review", "1", "approve").State, record.Approved)
	contains(t, p.Run("task", "show", "1"), "task #1: the parser", "All of it.", "a,b.go, c.go, d.go", "plan.go", "not yet", "empty, or blank, input")
	contains(t, p.Run("status"), "Tasks: 1 approved")

	p.Run("task", "propose", "--class", "plan", "review", "the", "layout", "--owner", "bob")
	p.Run("task", "propose", "implement", "review", "--owner", "bob")
	contains(t, p.Run("task", "cancel", "3", "a", "slip"), "task #3: cancelled")
	list := p.Run("task", "list")
	matches(t, list, `^#2 +proposed +plan +bob .* review the layout$`)
	matches(t, list, `^#3 +cancelled +implement .* review$`)
	contains(t, p.Refused("board", "finished"), "in_progress")
	contains(t, p.Refused("task", "propose", "x", "--class", "magic"), "implement")
}

func TestAPathOutsideTheProjectIsRefused(t *testing.T) {
	p := running(t)
	p.Run("task", "propose", "Tidy", "--path", p.Dir+"/src/a.go", "--path", "..data")
	for _, outside := range []string{"..", "../../etc", "src/../../x", "/abs", p.Dir + "2/a.go"} {
		contains(t, p.Refused("task", "propose", "Tidy", "--path", outside), "outside the project")
		contains(t, p.Refused("task", "accept", "1", "--path", outside), "outside the project")
		contains(t, p.Refused("task", "done", "1", "tidied", "--path", outside), "outside the project")
	}
	equal(t, "tasks", len(p.Board()), 1)
}

func TestAClassAloneIsNoTitle(t *testing.T) {
	p := running(t)
	contains(t, p.Refused("task", "propose", "implement"), "the title is missing")
	p.Run("task", "propose", "--class", "plan", "test")
	equal(t, "the title", p.Board()[0].Title, "test")
}
