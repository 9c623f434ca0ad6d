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
		t.add(fmt.Sprintf("#%d", task.ID), brief(standing(task)), string(task.Class), string(task.Owner), string(task.Reviewer),
			span(now.Sub(task.Updated))+" ago", brief(task.Title))
	}
	return t.String()
}

// Task describes one task, with its history.
func Task(task control.Task) string {
	var t table
	t.add("state", standing(task))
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

// standing returns a task's state, and what else bears on when it moves.
func standing(task control.Task) string {
	var marks []string
	if task.Blocked {
		marks = append(marks, "blocked")
	}
	if task.Checking {
		marks = append(marks, "checking")
	}
	if len(task.Deps) > 0 {
		marks = append(marks, "after "+strings.Join(numbers(task.Deps), " "))
	}
	if marks = append(marks, task.Signals...); len(marks) == 0 {
		return string(task.State)
	}
	return fmt.Sprintf("%s (%s)", task.State, strings.Join(marks, ", "))
}

func numbers(tasks []envelope.TaskID) (names []string) {
	for _, id := range tasks {
		names = append(names, fmt.Sprintf("#%d", id))
	}
	return names
}

// Holders lists the tasks that have a file.
func Holders(file string, holders []control.Holder) string {
	if len(holders) == 0 {
		return fmt.Sprintf("No other owner's open task claims or has changed %s.\n", Line(file))
	}
	var t table
	t.add("ID", "STATE", "OWNER", "FILE", "TITLE")
	for _, holder := range holders {
		var how []string
		if holder.Claims {
			how = append(how, "claimed")
		}
		if holder.Changed {
			how = append(how, "changed")
		}
		t.add(fmt.Sprintf("#%d", holder.Task), string(holder.State), string(holder.Owner), strings.Join(how, ", "), brief(holder.Title))
	}
	return t.String()
}

// Lines returns each text as one harmless line.
func Lines(texts []string) string {
	var out strings.Builder
	for _, text := range texts {
		out.WriteString(Line(text) + "\n")
	}
	return out.String()
}
