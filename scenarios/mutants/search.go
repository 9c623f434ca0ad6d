package main

import (
	"context"
	"math"
	"slices"
	"syscall"
	"time"

	"ahub/actors/engine"
	"ahub/scenarios"
	"ahub/sim"
)

// maxScenarioSeeds is few, so that a scenario must meet its bug often and not by one lucky seed.
const maxScenarioSeeds = 300

// runs is what a search draws from.
type runs struct {
	of       func(seed uint64) sim.Scenario
	lastSeed uint64
	shrink   bool
}

// runsOf returns the runs of a shipped scenario, or the generated ones if it is given no name.
func runsOf(scenario string) (runs, error) {
	if scenario == "" {
		return runs{of: sim.Generate, lastSeed: math.MaxUint64, shrink: true}, nil
	}
	text, err := scenarios.Files.ReadFile(scenario + scenarios.Suffix)
	if err != nil {
		return runs{}, err
	}
	written, err := sim.Parse(scenario, text)
	return runs{of: written.Reseeded, lastSeed: maxScenarioSeeds}, err
}

// finding is the outcome of a search from seed 1 up.
type finding struct {
	Caught bool
	Seeds  uint64 // how many ran; the last is the one that caught it
	Took   time.Duration
	Steps  int            // of the failing scenario, once shrunk
	Others []sim.Property // that failed on the way
}

// search goes on past failures of other properties, so that each is proved by mutants of its own.
func search(runs runs, property sim.Property, limit time.Duration) (found finding) {
	system := engine.NewSystem()
	for !found.Caught && found.Took < limit && found.Seeds < runs.lastSeed {
		found.Seeds++
		switch v := runs.of(found.Seeds).Run(system).Violation; {
		case v == nil:
		case v.Property == property:
			found.Caught = true
		case !slices.Contains(found.Others, v.Property):
			found.Others = append(found.Others, v.Property)
		}
		found.Took = processorTime()
	}
	if found.Caught && runs.shrink {
		small, _ := sim.Shrink(context.Background(), runs.of(found.Seeds))
		found.Steps = len(small.Steps)
	}
	return found
}

// processorTime is the search's clock, so that no mutant survives because the machine is busy.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
