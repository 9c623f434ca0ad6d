package console

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// maxLostLines is how many lines of a case are listed. The JSON has the rest.
const maxLostLines = 10

// Cohorts lists cohorts with their members, their held notices and their integration.
func Cohorts(cohorts []record.Cohort) string {
	if len(cohorts) == 0 {
		return "No cohorts. One forms when the open tasks of different owners overlap.\n"
	}
	var blocks []string
	for _, cohort := range cohorts {
		blocks = append(blocks, describeCohort(cohort))
	}
	return strings.Join(blocks, "\n")
}

func describeCohort(cohort record.Cohort) string {
	state := "not silent"
	if cohort.Silent {
		state = "silent"
	} else if cohort.Lifted != "" {
		state = "lifted (" + Line(cohort.Lifted) + ")"
	}
	var t table
	t.add("TASK", "OWNER", "STATE", "FILES")
	for _, m := range slices.SortedFunc(slices.Values(cohort.Members), func(a, b record.Member) int { return cmp.Compare(a.Task, b.Task) }) {
		files := slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.Work.Paths, m.Work.Edited))))
		t.add(fmt.Sprintf("#%d", m.Task), string(m.Owner), memberState(m), fileNames(files, 0))
	}
	text := fmt.Sprintf("Cohort %d, revision %d: %s\n%s", cohort.ID, cohort.Revision, state, &t)
	if i := cohort.Integration; i != nil {
		text += fmt.Sprintf("Integration by task #%d, for revision %d: %s, after %s\n", i.Task, i.Revision, i.State, count(i.Requests, "request", "requests"))
	}
	for _, held := range cohort.Held {
		text += fmt.Sprintf("Held from %s, about task #%d:\n%s", held.To, held.From, Body(held.Body))
	}
	return text
}

func memberState(m record.Member) string {
	switch {
	case m.Settled:
		return "settled"
	case !m.Open:
		return "done, still in its turn"
	case m.Intent:
		return "has called done"
	default:
		return "working"
	}
}

// LostEdits lists cases of lost lines, with the first of those lines.
func LostEdits(cases []control.LostEdit, now envelope.Millis) string {
	if len(cases) == 0 {
		return "No lost edits.\n"
	}
	var out strings.Builder
	for _, lost := range cases {
		state := "`ahub lost restore " + fmt.Sprint(lost.ID) + "` puts them back"
		if lost.Restored {
			state = "restored"
		}
		fmt.Fprintf(&out, "%d  %s ago  %s; %s\n", lost.ID, span(now.Sub(lost.At)), describeLoss(lost), state)
		for _, line := range lost.Lines[:min(len(lost.Lines), maxLostLines)] {
			out.WriteString(Body(envelope.Clip(line, 2*maxCell)))
		}
		if more := len(lost.Lines) - maxLostLines; more > 0 {
			fmt.Fprintf(&out, "  and %d more\n", more)
		}
	}
	return out.String()
}

func describeLoss(lost control.LostEdit) string {
	how := "the writer is unknown"
	if lost.Writer != "" {
		how = "overwritten by " + string(lost.Writer)
	} else if !lost.Alarm {
		how = "no alarm, since only the owner had a tool running"
	}
	return fmt.Sprintf("lines that %s wrote for task #%d vanished from %s (%s)", lost.Owner, lost.Task, Line(path.Join(lost.WorkTree, lost.Path)), how)
}

// Restoration says that lines are back, or else is their patch.
func Restoration(outcome control.Restoration) string {
	if outcome.Restored {
		return "The lines are back in " + Line(outcome.Path) + ".\n"
	}
	return envelope.Printable(outcome.Patch)
}
