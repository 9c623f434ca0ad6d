package console

import (
	"fmt"
	"strings"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

// maxNamedFiles is how many files a line names. The JSON has the rest.
const maxNamedFiles = 8

// Turns lists turns with what they changed.
func Turns(turns []control.Turn, now envelope.Millis) string {
	if len(turns) == 0 {
		return "No turns are recorded. The hub records those of `ahub claude` and `ahub codex`, in a git work tree.\n"
	}
	var t table
	t.add("TURN", "STARTED", "TOOK", "TASKS", "CHANGED")
	for _, turn := range turns {
		took, changed := "running", fileNames(turn.Files, turn.MoreFiles)
		if turn.EndedAt != 0 {
			took = span(turn.EndedAt.Sub(turn.StartedAt))
		}
		switch {
		case turn.Unknown != "":
			changed = "unknown: " + turn.Unknown
		case turn.Undone:
			changed = "undone: " + changed
		case changed != "" && len(turn.Concurrent) > 0:
			changed += " (while " + envelope.JoinPeers(turn.Concurrent) + " worked)"
		}
		var tasks []string
		for _, id := range turn.Tasks {
			tasks = append(tasks, fmt.Sprintf("#%d", id))
		}
		t.add(turn.ID, span(now.Sub(turn.StartedAt))+" ago", took, strings.Join(tasks, " "), changed)
	}
	return t.String()
}

func fileNames(files []string, more int) string {
	named := files[:min(len(files), maxNamedFiles)]
	text := Line(strings.Join(named, ", "))
	if more += len(files) - len(named); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

// Undone says what an undo restored, or would.
func Undone(undone control.Undone) string {
	turn, files := Line(undone.Turn), count(len(undone.Files), "file", "files")
	var list strings.Builder
	for _, file := range undone.Files {
		list.WriteString("  " + Line(file) + "\n")
	}
	if undone.Applied {
		return fmt.Sprintf("Undid %s, which restored %s.\n%sWhat it replaced or removed is kept in .agenthub/state/undo-*/later.\n", turn, files, &list)
	}
	return fmt.Sprintf("Undoing %s would restore %s.\n%sNothing was changed. Add --yes to do it.\n", turn, files, &list)
}

// Diff shows a task's patches. No line of a file can pass for one of the hub's, which start with "#".
func Diff(diff control.Diff) string {
	if len(diff.Turns) == 0 && !diff.Cut {
		return "# No recorded turn of this task changed a file. Work done outside the turns that the hub sees is not shown.\n"
	}
	var out strings.Builder
	for _, turn := range diff.Turns {
		out.WriteString("# turn " + Line(turn.Turn))
		if turn.Running {
			out.WriteString(", still running")
		}
		if turn.Unknown != "" {
			out.WriteString(": its changes cannot be told: " + Line(turn.Unknown))
		} else {
			out.WriteString(": " + fileNames(turn.Files, 0))
		}
		if len(turn.Uncertain) > 0 {
			out.WriteString("\n# these may be the work of a peer whose turn overlapped: " + fileNames(turn.Uncertain, 0))
		}
		out.WriteString("\n" + envelope.Printable(turn.Patch))
		if turn.Patch != "" && !strings.HasSuffix(turn.Patch, "\n") {
			out.WriteString("\n")
		}
	}
	if diff.Cut {
		out.WriteString("# The diff is cut here; read the files for the rest.\n")
	}
	return out.String()
}

func uncommitted(owned []control.Uncommitted) string {
	if len(owned) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString("\nUncommitted work of unfinished tasks\n")
	for _, held := range owned {
		fmt.Fprintf(&out, "  %s, task #%d: %s\n", held.Owner, held.Task, fileNames(held.Files, 0))
	}
	return out.String()
}
