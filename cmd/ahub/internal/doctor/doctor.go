// Package doctor finds what keeps a project's hub and its agents from working, and names each fix.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"ahub/cmd/ahub/internal/console"
	"ahub/cmd/ahub/internal/project"
)

// Level is how much a finding matters.
type Level string

// The levels, mildest first.
const (
	OK   Level = "ok"
	Note Level = "note" // something optional is absent, or was not checked
	Warn Level = "warn"
	Fail Level = "fail"
)

// Finding is one thing that a check saw. All but those that are OK have a fix.
type Finding struct {
	Check string `json:"check"`
	Level Level  `json:"level"`
	Text  string `json:"text"`
	Fix   string `json:"fix,omitzero"`
}

// Findings are in the order of their checks.
type Findings []Finding

// Examine runs every check at once, since several wait for another program. It changes nothing.
func Examine(ctx context.Context, p project.Project) Findings {
	checks := []func(context.Context, project.Project) Findings{hub, agents, hooks, settings, git, sandboxing, disk, Orphans}
	found := make([]Findings, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() { found[i] = check(ctx, p) })
	}
	running.Wait()
	return slices.Concat(found...)
}

// Failed reports whether something cannot work.
func (f Findings) Failed() bool {
	return slices.ContainsFunc(f, func(finding Finding) bool { return finding.Level == Fail })
}

func (f Findings) String() string {
	var out strings.Builder
	for _, finding := range f {
		fmt.Fprintf(&out, "%-4s  %-8s  %s\n", finding.Level, finding.Check, console.Line(finding.Text))
		if finding.Fix != "" {
			fmt.Fprintf(&out, "%16sfix: %s\n", "", console.Line(finding.Fix))
		}
	}
	return out.String()
}

func (f *Findings) add(check string, level Level, text, fix string) {
	*f = append(*f, Finding{Check: check, Level: level, Text: text, Fix: fix})
}

// orOK says that a check which found nothing was made.
func (f Findings) orOK(check, text string) Findings {
	if len(f) == 0 {
		f.add(check, OK, text, "")
	}
	return f
}
