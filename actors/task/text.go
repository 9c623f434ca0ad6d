package task

import (
	"fmt"
	"slices"
	"strings"

	"ahub/protocol/record"
)

func offerText(t *record.Task, background string) string {
	return paragraphs(
		fmt.Sprintf("Task #%d (%s) is offered to you: %s", t.ID, t.Class, t.Title),
		t.Detail,
		refsText(t.Refs),
		planText(t.Plan),
		labelled("Reviewer", string(t.Reviewer)),
		labelled("Background", background),
		fmt.Sprintf("Next: call hub_task_accept with id %d and your plan, do the work, then call hub_task_done. "+
			"If you cannot do it, call hub_task_decline.", t.ID),
	)
}

func reviewText(t *record.Task) string {
	return paragraphs(
		fmt.Sprintf("Review task #%d (%s), done by %s: %s", t.ID, t.Class, t.Owner, t.Title),
		labelled("Summary", t.Summary),
		refsText(t.Refs),
		planText(t.Plan),
		labelled("Asked for", t.Detail),
		fmt.Sprintf("Next: check the work itself, then call hub_review with id %d and the verdict approved or changes_requested.", t.ID),
	)
}

func refsText(r record.Refs) string {
	return paragraphs(listed("Paths", r.Paths), labelled("Repo", r.Repo), labelled("Branch", r.Branch), labelled("Commit", r.Commit))
}

func planText(p record.Plan) string {
	return paragraphs(
		listed("Planned paths", p.Paths), listed("Planned symbols", p.Symbols),
		bulleted("Planned signatures", p.Signatures), bulleted("Planned insertion points", p.InsertionPoints),
	)
}

// paragraphs puts each part that is not empty on lines of its own.
func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + ": " + value
}

func listed(label string, items []string) string { return labelled(label, strings.Join(items, ", ")) }

func bulleted(label string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return label + ":\n- " + strings.Join(items, "\n- ")
}
