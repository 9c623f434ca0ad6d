package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/debug"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/google/renameio/v2"

	"ahub/cmd/ahub/internal/build"
	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/spelling"
	"ahub/scenarios"
	"ahub/sim"
	"ahub/sim/timeline"
)

// simGCPercent suits a run, whose heap is small and all of it garbage soon.
const simGCPercent = 800

type simCmd struct {
	Run     simRunCmd     `cmd:"" help:"Run the hub's actors under seeded faults, and check their properties."`
	Replay  simReplayCmd  `cmd:"" help:"Run one scenario or seed, and show what happened."`
	Shrink  simShrinkCmd  `cmd:"" help:"Cut a failing scenario or seed down to a small scenario file."`
	Compare simCompareCmd `cmd:"" help:"Simulate one workload in advisory and in turn-free mode."`
	List    simListCmd    `cmd:"" help:"List the scenarios, steps, properties, failpoints and marks."`
}

// pick names one run.
type pick struct {
	Scenario string    `arg:"" optional:"" help:"A scenario's name or file. Without one, the seed makes its own."`
	Seed     *uint64   `placeholder:"N" help:"The seed, in place of the scenario's own."`
	Steps    stepCount `placeholder:"N" help:"How many steps the seed makes, as in sim run."`
	CrashAt  int       `placeholder:"N" help:"Crash the hub at this crash point, as --crash-everywhere did. Expectations are then not checked."`
	recording
}

// String returns the arguments that name the run again.
func (p pick) String() string {
	text := fmt.Sprintf("--seed %d", *p.Seed)
	if p.Steps > 0 {
		text += fmt.Sprintf(" --steps %d", p.Steps)
	}
	if p.CrashAt > 0 {
		text += fmt.Sprintf(" --crash-at %d", p.CrashAt)
	}
	if p.Timings != "" {
		text = p.args() + " " + text
	}
	if p.Scenario != "" {
		text = shellescape.Quote(p.Scenario) + " " + text
	}
	return text
}

type stepCount uint16

func (n stepCount) Validate() error {
	if n > sim.MaxSteps {
		return fmt.Errorf("a scenario has at most %d steps; ask for fewer", sim.MaxSteps)
	}
	return nil
}

// source gives the run of each seed.
type source struct {
	scenario func(seed uint64) sim.Scenario
	own      *uint64 // the seed of a written scenario
}

func (p pick) source() (source, error) {
	switch err := p.read(p.Scenario != "" || p.Steps > 0); {
	case err != nil:
		return source{}, err
	case p.timings != nil:
		return source{scenario: p.timings.UnderFaults}, nil
	case p.Scenario != "" && p.Steps > 0:
		return source{}, errors.New("a scenario has its own steps; leave out --steps")
	case p.Scenario != "":
		scenario, err := loadScenario(p.Scenario)
		return source{scenario.Reseeded, &scenario.Seed}, err
	case p.Steps > 0:
		return source{scenario: func(seed uint64) sim.Scenario { return sim.GenerateSteps(seed, int(p.Steps)) }}, nil
	default:
		return source{scenario: sim.Generate}, nil
	}
}

func (p pick) load() (sim.Scenario, error) {
	from, err := p.source()
	if err != nil {
		return sim.Scenario{}, err
	}
	seed := cmp.Or(p.Seed, from.own)
	if seed == nil {
		return sim.Scenario{}, errors.New("name a scenario, a file or a --seed; `ahub sim list` has the names")
	}
	scenario := from.scenario(*seed)
	if p.CrashAt > 0 {
		scenario = scenario.CrashingAt(p.CrashAt)
	}
	return scenario, nil
}

// loadScenario prefers a file to the shipped scenario of that name.
func loadScenario(name string) (sim.Scenario, error) {
	var file fs.File
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		if file, err = scenarios.Files.Open(name + scenarios.Suffix); err != nil {
			return sim.Scenario{}, fmt.Errorf("%q is neither a file nor a scenario's name; `ahub sim list` has the names", name)
		}
	}
	if err != nil {
		return sim.Scenario{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, spelling.MaxFileBytes+1))
	if err != nil {
		return sim.Scenario{}, fmt.Errorf("%w; name a scenario file", err)
	}
	return sim.Parse(name, data)
}

type simReplayCmd struct {
	format
	pick
	Verbose bool   `short:"v" help:"Print what happens."`
	HTML    string `placeholder:"FILE" xor:"print" help:"Write a timeline that a browser opens."`
	Print   bool   `xor:"print" help:"Print the run as a scenario file, and do not run it."`
}

func (simReplayCmd) Help() string {
	return `Exits 1 if a property or an expectation fails.

Examples:
  ahub sim replay send-across-a-crash --html run.html
  ahub sim replay --seed 42 --verbose`
}

type replayReport struct {
	Build     string       `json:"build"`
	Seed      uint64       `json:"seed"`
	Steps     uint64       `json:"steps"`
	TraceHash string       `json:"trace_hash"`
	Property  sim.Property `json:"property,omitempty"`
	Detail    string       `json:"detail,omitempty"`
}

func (c simReplayCmd) Run() error {
	scenario, err := c.load()
	if err != nil {
		return err
	}
	if c.Print {
		return emit(scenario.String())
	}
	result, moments := scenario.Tell()
	if scenario.CrashAt > result.CrashPoints {
		warn(fmt.Sprintf("the run has only %d crash points, so the hub did not crash at number %d", result.CrashPoints, scenario.CrashAt))
	}
	report := replayReport{Build: build.Version(), Seed: scenario.Seed, Steps: result.Steps, TraceHash: fmt.Sprintf("%016x", result.Trace)}
	outcome := "passed"
	if v := result.Violation; v != nil {
		report.Property, report.Detail, outcome = v.Property, v.Detail, "broke "+console.Line(v.Error())
	}
	if c.HTML != "" {
		run := timeline.Run{Name: cmp.Or(c.Scenario, c.Timings, "A generated run"), Build: report.Build, Scenario: scenario, Moments: moments, Violation: result.Violation}
		if err := writeTimeline(c.HTML, run); err != nil {
			return err
		}
	}
	err = show(c.format, report, func() string {
		var text strings.Builder
		for _, moment := range moments {
			if c.Verbose {
				text.WriteString(console.Line(moment.String()) + "\n")
			}
		}
		return fmt.Sprintf("%sseed %d %s\n%d actor steps in build %s, trace %s\n", &text, report.Seed, outcome, report.Steps, report.Build, report.TraceHash)
	})
	if err == nil && result.Violation != nil {
		return exitStatus(1)
	}
	return err
}

func writeTimeline(path string, run timeline.Run) error {
	if strings.HasSuffix(path, scenarios.Suffix) || path == run.Name {
		return fmt.Errorf("--html would overwrite the scenario %q; give it a name like run.html", path)
	}
	var page bytes.Buffer
	if err := timeline.Write(&page, run); err != nil {
		return err
	}
	if err := renameio.WriteFile(path, page.Bytes(), 0o644); err != nil { // whose own text names a temporary file
		return fmt.Errorf("cannot write %s: %w; give --html a file in a directory that you can write to", path, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}

type simShrinkCmd struct{ pick }

func (simShrinkCmd) Help() string {
	return `Prints a scenario that breaks the same property. Ctrl-C prints the smallest so far.

Examples:
  ahub sim shrink --seed 42 > small.scenario
  ahub sim shrink mine.scenario > small.scenario`
}

func (c simShrinkCmd) Run(ctx context.Context) error {
	scenario, err := c.load()
	if err != nil {
		return err
	}
	debug.SetGCPercent(simGCPercent)
	small, violation := sim.Shrink(ctx, scenario)
	if violation == nil {
		return fmt.Errorf("seed %d passes, so there is nothing to shrink; `ahub sim run` searches for one that fails", scenario.Seed)
	}
	small.About = fmt.Sprintf("Shrunk from %d steps in build %s. It breaks %s", len(scenario.Steps), build.Version(), console.Line(violation.Error()))
	return emit(small.String())
}
