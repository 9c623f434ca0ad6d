package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"ahub/cmd/ahub/internal/build"
	"ahub/cmd/ahub/internal/console"
	"ahub/sim"
)

const defaultSeeds = 1000

type simRunCmd struct {
	format
	Scenarios       []string      `arg:"" optional:"" name:"scenario" help:"Names or files of scenarios. Without any, each seed makes its own."`
	Steps           stepCount     `placeholder:"N" help:"How many steps a seed makes (default 8 to 139)."`
	Seeds           *seedRange    `placeholder:"A..B" aliases:"seed" help:"The seeds to run: a range, or one (default 1..1000 or the scenario's own, 1..100 with --timings; with --for, all from there)."`
	For             time.Duration `placeholder:"DURATION" help:"Stop after this long, such as 90s or 2h."`
	Jobs            uint8         `placeholder:"N" help:"How many runs go at once (default one per core)."`
	Shard           shard         `placeholder:"I/N" default:"1/1" help:"Run the I-th seed of every N, to share a search among machines."`
	FailFast        bool          `help:"Stop at the first seed that fails."`
	Verbose         bool          `short:"v" help:"Print what happens with the first seed, and run no other."`
	CrashEverywhere bool          `help:"Crash the first seed's run at each of its crash points in turn."`
	recording
}

func (simRunCmd) Help() string {
	return `Needs no hub and no project. A seed gives the same run on any machine. Exits 1 if a property fails.

Examples:
  ahub sim run --seeds 1..1000 --json
  ahub sim run --for 10m --shard 2/4
  ahub sim run send-across-a-crash --seed 7 --crash-everywhere`
}

type seedRange struct{ first, last uint64 }

func (r *seedRange) UnmarshalText(text []byte) error {
	first, last, _ := strings.Cut(string(text), "..")
	var firstErr, lastErr error
	r.first, firstErr = strconv.ParseUint(first, 10, 64)
	r.last, lastErr = strconv.ParseUint(cmp.Or(last, string(text)), 10, 64)
	if firstErr != nil || lastErr != nil || r.first > r.last {
		return fmt.Errorf("%q is no range of seeds; write one like 1..1000, or a single number", text)
	}
	return nil
}

type shard struct{ index, count uint64 }

func (s *shard) UnmarshalText(text []byte) error {
	index, count, _ := strings.Cut(string(text), "/")
	var indexErr, countErr error
	s.index, indexErr = strconv.ParseUint(index, 10, 16)
	s.count, countErr = strconv.ParseUint(count, 10, 16)
	if indexErr != nil || countErr != nil || s.index < 1 || s.index > s.count {
		return fmt.Errorf("%q is no shard; write one from 1/N to N/N, like 2/4, with N at most %d", text, math.MaxUint16)
	}
	return nil
}

// searches reads every scenario before the first one runs.
func (c simRunCmd) searches() (searches []sim.Search, err error) {
	names := c.Scenarios
	if len(names) == 0 {
		names = []string{""}
	}
	for _, name := range names {
		search, err := c.search(name)
		if err != nil {
			return nil, err
		}
		searches = append(searches, search)
	}
	return searches, nil
}

func (c simRunCmd) search(name string) (sim.Search, error) {
	from, err := pick{Scenario: name, Steps: c.Steps, recording: c.recording}.source()
	if err != nil {
		return sim.Search{}, err
	}
	seeds := seedRange{1, defaultSeeds}
	if c.timings != nil {
		seeds.last = defaultRecordedSeeds
	}
	if from.own != nil {
		seeds = seedRange{*from.own, *from.own}
	}
	switch {
	case c.For < 0:
		return sim.Search{}, fmt.Errorf("--for %v is in the past; give a time like 90s", c.For)
	case c.Seeds != nil:
		seeds = *c.Seeds
	case c.For > 0:
		seeds.last = math.MaxUint64
	}
	search := sim.Search{
		Name: name, First: seeds.first, Last: seeds.last, Stride: c.Shard.count, Scenario: from.scenario,
		Workers: cmp.Or(int(c.Jobs), runtime.GOMAXPROCS(0)), FailFast: c.FailFast,
	}
	shared := "seeds"
	if c.CrashEverywhere && !c.Verbose {
		search, shared = search.CrashingEverywhere(), "crash points"
	}
	if search.Last-search.First < c.Shard.index-1 {
		return sim.Search{}, fmt.Errorf("shard %d/%d has none of the %s %d..%d; give fewer shards", c.Shard.index, c.Shard.count, shared, search.First, search.Last)
	}
	search.First += c.Shard.index - 1
	return search, nil
}

// searchReport names the build because a seed gives the same run only within one.
type searchReport struct {
	Build    string `json:"build"`
	Scenario string `json:"scenario,omitempty"`
	sim.Summary
	steps     stepCount
	recording recording
}

func (c simRunCmd) Run(ctx context.Context) error {
	if err := c.read(len(c.Scenarios) > 0 || c.Steps > 0); err != nil {
		return err
	}
	searches, err := c.searches()
	if err != nil {
		return err
	}
	if c.Verbose {
		return simReplayCmd{format: c.format, Verbose: true, pick: pick{Scenario: searches[0].Name, Steps: c.Steps, Seed: &searches[0].First, recording: c.recording}}.Run()
	}
	debug.SetGCPercent(simGCPercent)
	began := time.Now()
	report := searchReport{Build: build.Version(), Scenario: strings.Join(c.Scenarios, " "), steps: c.Steps, recording: c.recording}
	for _, search := range searches {
		report.Summary = watch(ctx, search, c.For/time.Duration(len(searches)), report.Summary)
		if ctx.Err() != nil || c.FailFast && report.Failures > 0 {
			break
		}
	}
	if err := show(c.format, report, func() string { return report.text(time.Since(began)) }); err != nil {
		return err
	}
	if report.Failures > 0 {
		return exitStatus(1)
	}
	if ctx.Err() != nil {
		return fmt.Errorf("interrupted after %d runs", report.Runs)
	}
	if report.Runs == 0 {
		return fmt.Errorf("no run began within --for %v; give it longer", c.For)
	}
	return nil
}

// watch runs the search for as long as was asked, and shows a terminal how far it is.
func watch(ctx context.Context, search sim.Search, limit time.Duration, earlier sim.Summary) sim.Summary {
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		search.Progress = &sim.Progress{}
		over := make(chan struct{})
		var showing sync.WaitGroup
		showing.Go(func() { showProgress(earlier, search.Progress, over) })
		defer showing.Wait()
		defer close(over)
	}
	return search.After(ctx, earlier)
}

func showProgress(earlier sim.Summary, since *sim.Progress, over <-chan struct{}) {
	const clearLine = "\r\x1b[K"
	defer fmt.Fprint(os.Stderr, clearLine)
	for tick := time.Tick(200 * time.Millisecond); ; {
		select {
		case <-over:
			return
		case <-tick:
			fmt.Fprintf(os.Stderr, "%s%d runs, %d failures", clearLine, earlier.Runs+int(since.Runs.Load()), earlier.Failures+int(since.Failures.Load()))
		}
	}
}

func (r searchReport) text(took time.Duration) string {
	var text strings.Builder
	for _, failure := range r.Failed {
		again := pick{Scenario: failure.Scenario, Steps: r.steps, Seed: &failure.Seed, CrashAt: failure.CrashAt, recording: r.recording}
		fmt.Fprintf(&text, "seed %d broke %s in build %s: %s\n  see it:    ahub sim replay %s --html run.html\n  shrink it: ahub sim shrink %[5]s\n",
			failure.Seed, failure.Property, r.Build, console.Line(failure.Detail), again)
	}
	if missed := r.Missed(); len(missed) > 0 && r.Scenario+r.recording.Timings == "" && r.Runs >= defaultSeeds {
		fmt.Fprintf(&text, "never reached: %s\n", strings.Join(missed, ", "))
	}
	fmt.Fprintf(&text, "%d runs, %d failures, %d actor steps in %v, trace %s\n",
		r.Runs, r.Failures, r.Steps, took.Round(time.Millisecond), r.TraceHash)
	return text.String()
}
