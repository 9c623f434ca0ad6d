package oracle

import (
	"fmt"
	"strings"

	"ahub/protocol/envelope"
)

// Trace returns the play as text for a person: each act, and below it what the hub said.
func (r Record) Trace() string {
	var text strings.Builder
	for _, e := range r.Entries {
		if e.Act == Hears && e.Told == "" {
			continue
		}
		fmt.Fprintln(&text, envelope.OneLine(fmt.Sprintf("%s %s %s %s %s", e.Agent.Peer(), e.Act, e.Tool, e.Path, strings.Join(e.Paths, " "))))
		for _, line := range lines(e.Told) {
			fmt.Fprintln(&text, "    |", line)
		}
	}
	return envelope.Printable(text.String())
}
