package console

import (
	"fmt"
	"strings"

	"ahub/protocol/record"
)

// Notes lists notes in full.
func Notes(notes []record.Note) string {
	if len(notes) == 0 {
		return "No notes found. Save one with `ahub remember`.\n"
	}
	var out strings.Builder
	for _, note := range notes {
		fmt.Fprintf(&out, "note %d  %s  %s by %s", note.ID, stamp(note.At), note.Kind, note.By)
		if note.Task != 0 {
			fmt.Fprintf(&out, ", on task #%d", note.Task)
		}
		out.WriteString("\n" + Body(note.Full()))
	}
	return out.String()
}
