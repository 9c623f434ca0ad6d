// Package console words the hub's listings for a person at a terminal. Whatever an agent wrote
// comes out inert: it cannot steer the terminal or pass for a line of the hub's.
package console

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"ahub/protocol/envelope"
)

const (
	none       = "-"
	bodyMargin = "  | "
	maxCell    = 72
)

// Line returns text as one harmless line.
func Line(text string) string { return envelope.Printable(envelope.OneLine(text)) }

// Body returns text with a margin before every line, and a line feed after it.
func Body(text string) string {
	var out strings.Builder
	for line := range strings.Lines(envelope.Printable(strings.TrimRight(text, "\r\n"))) {
		out.WriteString(bodyMargin + strings.TrimSuffix(line, "\n") + "\n")
	}
	return out.String()
}

// Hanging returns text with every line but the first indented, and a line feed after it.
func Hanging(text string) string {
	return strings.ReplaceAll(envelope.Printable(strings.TrimSpace(text)), "\n", "\n  ") + "\n"
}

// table aligns rows of cells. An empty cell shows as a dash.
type table struct{ rows strings.Builder }

func (t *table) add(cells ...string) {
	for i, cell := range cells {
		if cells[i] = Line(cell); cells[i] == "" {
			cells[i] = none
		}
	}
	t.rows.WriteString(strings.Join(cells, "\t") + "\n")
}

// field adds a labelled value, unless it is empty.
func (t *table) field(label, value string) {
	if value != "" {
		t.add(label, value)
	}
}

func (t *table) String() string {
	var out strings.Builder
	aligned := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	_, _ = aligned.Write([]byte(t.rows.String())) // a Builder takes every write
	_ = aligned.Flush()
	return out.String()
}

func brief(text string) string { return envelope.Clip(envelope.OneLine(text), maxCell) }

// span rounds d down to its largest unit.
func span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/day)
	}
}

// finerSpan is span with the next smaller unit, for a time that someone plans by.
func finerSpan(d time.Duration) string {
	unit := time.Hour
	if d = d.Round(time.Second); d >= time.Hour {
		d = d.Round(time.Minute)
	}
	if d >= 48*time.Hour {
		d, unit = d.Round(time.Hour), 24*time.Hour
	}
	if d < time.Hour || d%unit == 0 {
		return span(d)
	}
	return span(d) + " " + span(d%unit)
}

func stamp(at envelope.Millis) string { return at.Time().Format(time.DateTime) }

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// JSON returns encoded JSON with a line feed after it. It escapes the characters that JSON allows
// as they are and a terminal obeys, which leaves the value the same.
func JSON(encoded []byte) string {
	var out strings.Builder
	out.Grow(len(encoded) + 1)
	for _, r := range string(encoded) {
		if r >= unicode.MaxASCII && envelope.Printable(string(r)) != string(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	out.WriteByte('\n')
	return out.String()
}
