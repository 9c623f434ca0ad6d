package console

import (
	"fmt"
	"strconv"
	"strings"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

// Board lists tasks.
func Board(tasks []control.Task, now envelope.Millis) string {
	if len(tasks) == 0 {
		return "No tasks. Add one with `ahub task propose`.\n"
	}
	var t table
	t.add("ID", "STATE", "CLASS", "OWNER", "REVIEWER", "UPDATED", "TITLE")
	for _, task := range tasks {
		t.add(fmt.Sprintf("#%d", task.ID), string(task.State), string(task.Class), string(task.Owner), string(task.Reviewer),
			span(now.Sub(task.Updated))+" ago", brief(task.Title))
	}
	return t.String()
}

// Task describes one task, with its history.
func Task(task control.Task) string {
	var t table
	t.add("state", string(task.State))
	t.add("class", string(task.Class))
	t.add("owner", string(task.Owner))
	t.add("reviewer", string(task.Reviewer))
	if task.Rejections > 0 {
		t.add("rejections", strconv.Itoa(task.Rejections))
	}
	t.field("repo", task.Refs.Repo)
	t.field("branch", task.Refs.Branch)
	t.field("commit", task.Refs.Commit)
	t.field("paths", strings.Join(task.Refs.Paths, ", "))
	t.field("planned paths", strings.Join(task.Plan.Paths, ", "))
	t.field("symbols", strings.Join(task.Plan.Symbols, ", "))
	t.field("signatures", strings.Join(task.Plan.Signatures, "; "))
	t.field("insertion points", strings.Join(task.Plan.InsertionPoints, "; "))

	var out strings.Builder
	fmt.Fprintf(&out, "task #%d: %s\n%s\n%s\n", task.ID, Line(task.Title), Body(task.Detail), &t)
	for _, entry := range task.History {
		fmt.Fprintf(&out, "%s  %s by %s\n%s", stamp(entry.At), entry.Event, entry.By, Body(entry.Note))
	}
	return out.String()
}
