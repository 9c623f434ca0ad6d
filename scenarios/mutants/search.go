package main

import (
	"context"
	"slices"
	"syscall"
	"time"

	"ahub/actors/engine"
	"ahub/sim"
)

// finding is the outcome of a search from seed 1 up.
type finding struct {
	Caught bool
	Seeds  uint64 // how many ran; the last is the one that caught it
	Took   time.Duration
	Steps  int            // of the failing scenario, once shrunk
	Others []sim.Property // that failed on the way
}

// search goes on past failures of other properties, so that each is proved by mutants of its own.
func search(property sim.Property, limit time.Duration) (found finding) {
	system := engine.NewSystem()
	for !found.Caught && found.Took < limit {
		found.Seeds++
		switch v := sim.Generate(found.Seeds).Run(system).Violation; {
		case v == nil:
		case v.Property == property:
			found.Caught = true
		case !slices.Contains(found.Others, v.Property):
			found.Others = append(found.Others, v.Property)
		}
		found.Took = processorTime()
	}
	if found.Caught {
		small, _ := sim.Shrink(context.Background(), sim.Generate(found.Seeds))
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
