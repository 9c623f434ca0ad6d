package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
)

const rowFormat = "%-42s %-22s %6v %7v %6v  %s"

// report prints a row for each mutant as its search ends.
type report struct {
	mu     sync.Mutex
	out    io.Writer
	caught []finding
	missed []string
}

func newReport(out io.Writer) *report {
	r := &report{out: out}
	r.row("MUTANT", "CAUGHT BY", "SEEDS", "TIME", "STEPS", "ALSO BROKE")
	return r
}

func (r *report) row(cells ...any) {
	fmt.Fprintln(r.out, strings.TrimSpace(fmt.Sprintf(rowFormat, cells...)))
}

func (r *report) add(m mutant, found finding, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	took, others := fmt.Sprintf("%.2fs", found.Took.Seconds()), strings.Trim(fmt.Sprint(found.Others), "[]")
	switch {
	case err != nil:
		r.missed = append(r.missed, m.name)
		r.row(m.name, "ERROR", "", "", "", err.Error())
	case !found.Caught:
		r.missed = append(r.missed, m.name)
		r.row(m.name, "SURVIVED", found.Seeds, took, "", others)
		fmt.Fprintf(r.out, "    %s should have noticed that %s (actors/%s)\n", cmp.Or(m.scenario, string(m.breaks)), m.bug, m.file)
	case m.scenario != "":
		r.caught = append(r.caught, found)
		r.row(m.name, m.breaks, found.Seeds, took, "", others)
	default:
		r.caught = append(r.caught, found)
		r.row(m.name, m.breaks, found.Seeds, took, found.Steps, others)
	}
}

func (r *report) conclude() error {
	if len(r.missed) > 0 {
		slices.Sort(r.missed)
		return fmt.Errorf("%d of %d mutants were not caught: %s", len(r.missed), len(r.missed)+len(r.caught), strings.Join(r.missed, ", "))
	}
	var seeds []uint64
	var longest time.Duration
	for _, found := range r.caught {
		seeds, longest = append(seeds, found.Seeds), max(longest, found.Took)
	}
	slices.Sort(seeds)
	_, err := fmt.Fprintf(r.out, "%d caught; seeds needed: median %d, most %d; longest search %.1fs\n",
		len(seeds), seeds[len(seeds)/2], seeds[len(seeds)-1], longest.Seconds())
	return err
}
