package replay

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"al.essio.dev/pkg/shellescape"

	"ahub/protocol/config"
	"ahub/protocol/envelope"
	"ahub/scenarios/cooperbench/replay/oracle"
)

// Label says what a replay can show.
const Label = "Mechanics only: scripted agents play the gold patches. This says nothing of how models fare."

// Report is the outcome of a run.
type Report struct {
	Label   string   `json:"label"`
	Tasks   []string `json:"tasks"`
	Skipped []string `json:"skipped"` // tasks whose repository was not there
	Pairs   int      `json:"pairs"`
	Plays   int      `json:"plays"`
	// Retries counts the plays that were begun again because a hook gave up on the hub.
	Retries  int                                          `json:"retries"`
	Checked  map[config.Coordination]map[oracle.Count]int `json:"checked"`
	Findings []Problem                                    `json:"findings"`
	Errors   []Problem                                    `json:"errors"`
}

// Problem is a finding, or why a play could not be judged.
type Problem struct {
	Case
	Kind    oracle.Kind `json:"kind,omitzero"`
	Detail  string      `json:"detail"`
	Command string      `json:"command"` // plays this case again
}

func newReport(o Options) *Report {
	r := &Report{Label: Label, Checked: map[config.Coordination]map[oracle.Count]int{}}
	for _, source := range o.Sources {
		r.Tasks, r.Pairs = append(r.Tasks, source.Name), r.Pairs+len(source.Pairs)
	}
	for _, mode := range o.Modes {
		r.Checked[mode] = map[oracle.Count]int{}
	}
	return r
}

func (r *Report) add(c Case, command []string, played result) {
	r.Plays, r.Retries = r.Plays+1, r.Retries+played.retries
	again := shellescape.QuoteCommand(slices.Concat(command, c.Flags()))
	if played.err != nil {
		r.Errors = append(r.Errors, Problem{Case: c, Detail: played.err.Error(), Command: again})
	}
	for _, finding := range played.Findings {
		r.Findings = append(r.Findings, Problem{Case: c, Kind: finding.Kind, Detail: finding.Detail, Command: again})
	}
	for _, count := range oracle.Counts {
		r.Checked[c.Mode][count] += played.Checked[count]
	}
}

func (r *Report) sort() {
	for _, problems := range [][]Problem{r.Findings, r.Errors} {
		slices.SortStableFunc(problems, func(a, b Problem) int { return strings.Compare(a.Command, b.Command) })
	}
}

// Print writes the report for a person.
func (r *Report) Print(out io.Writer) error {
	var text strings.Builder
	for _, p := range slices.Concat(r.Findings, r.Errors) {
		fmt.Fprintf(&text, "%s: %s\n  %s\n\n", cmp.Or(p.Kind, "error"), p.Detail, p.Command)
	}
	fmt.Fprintf(&text, "%s\nTasks: %d. Pairs: %d. Plays: %d. Errors: %d. Begun again after a slow hook: %d.\n",
		r.Label, len(r.Tasks), r.Pairs, r.Plays, len(r.Errors), r.Retries)
	if len(r.Skipped) > 0 {
		fmt.Fprintf(&text, "Skipped, with no clone in --repos: %s\n", strings.Join(r.Skipped, ", "))
	}
	modes := slices.Sorted(maps.Keys(r.Checked))
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(title string, cell func(config.Coordination) string) {
		cells := []string{title}
		for _, mode := range modes {
			cells = append(cells, fmt.Sprintf("%9s", cell(mode)))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	name := func(mode config.Coordination) string { return string(mode) }
	row("\t\nCHECKED", name)
	for _, count := range oracle.Counts {
		row(string(count), func(mode config.Coordination) string { return fmt.Sprint(r.Checked[mode][count]) })
	}
	row("\t\nFINDINGS", name)
	for _, kind := range oracle.Kinds {
		row(string(kind), func(mode config.Coordination) string {
			return fmt.Sprint(len(slices.DeleteFunc(slices.Clone(r.Findings), func(p Problem) bool { return p.Kind != kind || p.Mode != mode })))
		})
	}
	_ = table.Flush() // into memory
	_, err := io.WriteString(out, trailingSpace.ReplaceAllString(envelope.Printable(text.String()), ""))
	return err
}

var trailingSpace = regexp.MustCompile(`(?m) +$`)
