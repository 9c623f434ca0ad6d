package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const maxHandOffChars = 3000

func offerText(t *record.Task, background string) string {
	urgent := ""
	if t.Urgent {
		urgent = ", urgent"
	}
	return paragraphs(
		fmt.Sprintf("Task #%d (%s%s) is offered to you: %s", t.ID, t.Class, urgent, t.Title),
		t.Detail,
		refsText(t.Refs),
		planText(t.Plan),
		labelled("Reviewer", string(t.Reviewer)),
		labelled("Background", envelope.Clip(background, maxHandOffChars)),
		labelled("Its last owner reported", envelope.Clip(t.Summary, maxHandOffChars)),
		bulleted("Earlier review notes", t.ReviewNotes),
	)
}

func nextSteps(t *record.Task) string {
	return fmt.Sprintf("Next: call hub_task_accept with id %d and your plan, do the work, then call hub_task_done. "+
		"If you cannot do it, call hub_task_decline.", t.ID)
}

func reviewText(t *record.Task, checked string, recorded, apart bool) string {
	changes, elsewhere := "", ""
	if apart && t.WorkTree != "" {
		elsewhere = fmt.Sprintf("The work is not in your files, but in the work tree %q.", t.WorkTree)
	}
	if recorded && !t.PII {
		changes = fmt.Sprintf("`ahub task diff %d`, or hub_task_show with diff, shows what its turns changed", t.ID)
	}
	return paragraphs(
		fmt.Sprintf("Review task #%d (%s), done by %s: %s", t.ID, t.Class, cmp.Or(t.Owner, envelope.User), t.Title),
		labelled("Summary", t.Summary),
		refsText(t.Refs),
		labelled("Check", checked),
		elsewhere,
		labelled("Changes", changes),
		bulleted("Checklist", checklist(t)),
		fmt.Sprintf("Next: check the work itself, then call hub_review with id %d and the verdict approved or changes_requested. "+
			"Put what is missing in unmet.", t.ID),
	)
}

// checklist returns what a review holds the work against: its plan, or else what was asked.
func checklist(t *record.Task) (items []string) {
	if t.Plan.Empty() {
		return []string{"It does what was asked: " + cmp.Or(t.Detail, t.Title)}
	}
	for _, part := range []struct {
		check string
		names []string
	}{
		{"Changes as planned, and no others, in", t.Plan.Paths},
		{"The planned symbols exist and work", t.Plan.Symbols},
		{"The signatures are as planned", t.Plan.Signatures},
		{"The code went where planned", t.Plan.InsertionPoints},
	} {
		if len(part.names) > 0 {
			items = append(items, part.check+": "+strings.Join(part.names, "; "))
		}
	}
	if t.Detail != "" {
		items = append(items, "It does what was asked: "+t.Detail)
	}
	return items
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
