package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"

	"ahub/cmd/ahub/internal/build"
	"ahub/cmd/ahub/internal/console"
	"ahub/sim"
)

const (
	defaultWorkload = "shared-files"
	simulatedCaveat = "Simulated with scripted agents: this shows the hub's mechanics, not how real models behave."
)

type simCompareCmd struct {
	format
	Scenario string    `arg:"" optional:"" help:"A scenario's name or file (default shared-files)."`
	Seeds    seedRange `placeholder:"A..B" aliases:"seed" default:"1..100" help:"The seeds to run in each mode (default 1..100)."`
	recording
}

func (simCompareCmd) Help() string {
	return simulatedCaveat + `

Examples:
  ahub sim compare
  ahub sim compare --timings events.jsonl --seeds 1..20 --json`
}

type comparisonReport struct {
	Simulated bool   `json:"simulated"`
	Caveat    string `json:"caveat"`
	Build     string `json:"build"`
	Workload  string `json:"workload"`
	sim.Comparison
}

func (c simCompareCmd) Run(ctx context.Context) error {
	report := comparisonReport{Simulated: true, Caveat: simulatedCaveat, Build: build.Version(), Workload: cmp.Or(c.Timings, c.Scenario, defaultWorkload)}
	var workload sim.Scenario
	err := c.read(c.Scenario != "")
	if c.timings != nil {
		workload = c.timings.Workload()
	} else if err == nil {
		workload, err = loadScenario(report.Workload)
	}
	if err != nil {
		return err
	}
	debug.SetGCPercent(simGCPercent)
	if report.Comparison, err = sim.Compare(ctx, workload, c.Seeds.first, c.Seeds.last); err != nil {
		return err
	}
	if report.SilentCohorts.TurnFree.Mean == 0 {
		warn("no cohort was silent, so turn-free mode had no effect; that takes overlapping tasks of claude or codex peers")
	}
	return show(c.format, report, report.text)
}

func (r comparisonReport) text() string {
	row := func(name string, m sim.Measure) string {
		return fmt.Sprintf("%-18s %10.1f %10.1f %12d / %d\n", name, m.Advisory.Mean, m.TurnFree.Mean, m.Advisory.Lower, m.TurnFree.Lower)
	}
	return fmt.Sprintf("%s\n%s, mean of %d seeds, build %s\n\n%29s %10s   seeds lower in\n", r.Caveat, console.Line(r.Workload), r.Runs, r.Build, "advisory", "turn-free") +
		row("turns", r.Turns) + row("wasted turns", r.WastedTurns) + row("injected bytes", r.InjectedBytes) + row("seconds to settle", r.SettleSeconds) +
		row("tasks approved", r.Approved) + row("silent cohorts", r.SilentCohorts)
}
