// Package report shows a ledger to people: as tables, and as a page with plots.
package report

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"ahub/protocol/envelope"
	"ahub/scenarios/cooperbench/ledger"
	"ahub/scenarios/cooperbench/study"
)

// Table is a titled grid, whose first row names the columns.
type Table struct {
	Title string
	Rows  [][]string
}

// headlines are the measures that arms are compared by.
var headlines = []string{
	"active_s", "both_done_s", "codex_turns", "claude_turns", "codex_tokens", "claude_tokens",
	"codex_turns_after_done", "claude_turns_after_done", "messages", "lost_fragments",
}

// Brief returns the attempts, the scores and the main measures.
func Brief(l *ledger.Ledger) []Table {
	units := slices.DeleteFunc(slices.Clone(l.Units), func(u ledger.Unit) bool { return !slices.Contains(headlines, u.Name) })
	paired := func(_ ledger.Unit, s ledger.Stat) string { return number(s.PairedMedian) }
	return []Table{attempts(l), scores(l), measures(l, "Medians over the paired attempts", units, paired)}
}

// Full returns the scores and every measure.
func Full(l *ledger.Ledger) []Table {
	title := "Median of valid completed attempts / total of all that began (? counts those with the measure unknown)"
	return []Table{scores(l), measures(l, title, l.Units, func(unit ledger.Unit, s ledger.Stat) string {
		cell := number(s.Median)
		if unit.Adds {
			cell += " / " + number(s.Total)
		}
		if s.Unknown > 0 {
			cell += fmt.Sprintf(" (%d?)", s.Unknown)
		}
		return cell
	})}
}

// Heading says what the figures are of.
func Heading(l *ledger.Ledger) []string {
	grading := "Not graded yet."
	if l.Backend != "" {
		grading = fmt.Sprintf("Graded with the %s backend.", l.Backend)
	}
	lines := []string{fmt.Sprintf("%s: %d attempts planned, %d missing. %s", l.Manifest, len(l.Attempts), len(l.Missing), grading)}
	if l.Models == study.Replay {
		lines = append(lines, l.Label, "The script resolves nothing, so it may fail where the gold patches conflict, and does where they merge but clash in the tests.")
	}
	return lines
}

// Write prints a heading and tables.
func Write(out io.Writer, heading []string, tables ...Table) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, envelope.Printable(strings.Join(heading, "\n")))
	for _, table := range tables {
		fmt.Fprintf(w, "\n%s\n", table.Title)
		for _, row := range table.Rows {
			var cells []string
			for _, cell := range row {
				cells = append(cells, envelope.Printable(envelope.OneLine(cell)))
			}
			fmt.Fprintln(w, strings.Join(cells, "\t"))
		}
	}
	return w.Flush()
}

// Unavailable lists the attempts that have no score, the missing ones too.
func Unavailable(l *ledger.Ledger) (tables []Table) {
	t := Table{"Outside the scores", [][]string{{"attempt", "why"}}}
	for _, a := range l.Attempts {
		if a.Passed == nil && (l.Backend != "" || !a.Valid) {
			t.Rows = append(t.Rows, []string{a.String(), a.Unavailable})
		}
	}
	if len(t.Rows) == 1 {
		return nil
	}
	return []Table{t}
}

func attempts(l *ledger.Ledger) Table {
	t := Table{"Attempts", [][]string{{"features", "gold patches", "repeat", "arm", "end", "active s", "tests"}}}
	words := map[bool]string{true: "pass", false: "fail"}
	for _, a := range l.Attempts {
		tests := "unavailable"
		if a.Unavailable == study.NotGraded {
			tests = a.Unavailable
		} else if a.Passed != nil {
			tests = words[a.Passed[0]] + ", " + words[a.Passed[1]]
		}
		if a.End != "" {
			t.Rows = append(t.Rows, []string{strings.Join(a.Features[:], " "), string(a.Gold), strconv.Itoa(a.Repeat), string(a.Arm), string(a.End), number(a.Measures["active_s"]), tests})
		}
	}
	return t
}

func byArm(l *ledger.Ledger, name string, cell func(ledger.Summary) string) []string {
	row := []string{name}
	for _, arm := range l.Arms {
		row = append(row, cell(arm))
	}
	return row
}

func armNames(l *ledger.Ledger) []string {
	return byArm(l, "", func(s ledger.Summary) string { return string(s.Arm) })
}

func solved(s ledger.Score) string { return fmt.Sprintf("%d of %d", s.BothPassed, s.Graded) }

func scores(l *ledger.Ledger) Table {
	t := Table{"Scores", [][]string{
		armNames(l),
		byArm(l, "both features pass", func(s ledger.Summary) string { return solved(s.Score) }),
		byArm(l, "where gold merges", func(s ledger.Summary) string { return solved(s.CleanGold) }),
		byArm(l, "where it conflicts or clashes", func(s ledger.Summary) string { return solved(s.ConflictingGold) }),
		byArm(l, "planned", func(s ledger.Summary) string { return strconv.Itoa(s.Planned) }),
		byArm(l, "completed", func(s ledger.Summary) string { return strconv.Itoa(s.Completed) }),
		byArm(l, "paired", func(s ledger.Summary) string { return strconv.Itoa(s.Paired) }),
		byArm(l, "with a silent cohort", func(s ledger.Summary) string { return strconv.Itoa(s.Treated) }),
		byArm(l, "timed out", func(s ledger.Summary) string { return strconv.Itoa(s.Timeouts) }),
	}}
	reasons := map[string]int{}
	for _, arm := range l.Arms {
		maps.Copy(reasons, arm.Unavailable)
	}
	for _, reason := range slices.Sorted(maps.Keys(reasons)) {
		t.Rows = append(t.Rows, byArm(l, reason, func(s ledger.Summary) string { return strconv.Itoa(s.Unavailable[reason]) }))
	}
	return t
}

func measures(l *ledger.Ledger, title string, units []ledger.Unit, cell func(ledger.Unit, ledger.Stat) string) Table {
	t := Table{title, [][]string{append(armNames(l), "unit")}}
	for _, unit := range units {
		applies := false
		row := byArm(l, unit.Name, func(s ledger.Summary) string {
			stat, measured := s.Measures[unit.Name]
			if !measured {
				return "-"
			}
			applies = true
			return cell(unit, stat)
		})
		if applies {
			t.Rows = append(t.Rows, append(row, unit.Unit))
		}
	}
	return t
}

func number(value *float64) string {
	if value == nil {
		return "unknown"
	}
	return strconv.FormatFloat(math.Round(*value*10)/10, 'f', -1, 64)
}
