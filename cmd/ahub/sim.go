package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"ahub/actors/engine"
	"ahub/sim"
)

type simCmd struct {
	Run simRunCmd `cmd:"" help:"Run the hub's actors under seeded faults, and check their properties."`
}

type simRunCmd struct {
	format
	Seeds   seedRange `default:"1..1000" placeholder:"A..B" aliases:"seed" help:"The seeds to run: a range, or one (default ${default})."`
	Verbose bool      `short:"v" help:"Print the steps and the hub's log of the first seed, and run no other."`
}

func (simRunCmd) Help() string {
	return `Needs no hub and no project. A seed gives the same run on any machine. Exits 1 if a property fails.

Examples:
  ahub sim run --seeds 1..1000 --json
  ahub sim run --seed 42 --verbose`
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

func (c simRunCmd) Run(ctx context.Context) error {
	if c.Verbose {
		return narrate(c.Seeds.first)
	}
	debug.SetGCPercent(800) // a run's heap is small, and all of it garbage soon
	began := time.Now()
	summary, err := sim.Sweep(ctx, c.Seeds.first, c.Seeds.last, runtime.GOMAXPROCS(0))
	if err != nil {
		return err
	}
	err = show(c.format, summary, func() string {
		var text strings.Builder
		for _, failure := range summary.Failed {
			fmt.Fprintf(&text, "seed %d broke %s: %s\n  see it with: ahub sim run --seed %d --verbose\n",
				failure.Seed, failure.Property, failure.Detail, failure.Seed)
		}
		fmt.Fprintf(&text, "%d runs, %d failures, %d actor steps in %v, trace %s\n",
			summary.Runs, summary.Failures, summary.Steps, time.Since(began).Round(time.Millisecond), summary.TraceHash)
		return text.String()
	})
	if err == nil && summary.Failures > 0 {
		return exitStatus(1)
	}
	return err
}

func narrate(seed uint64) error {
	scenario := sim.Generate(seed)
	world := sim.NewWorld(engine.NewSystem(), scenario.Setup)
	world.Narrate = func(at time.Duration, line string) { fmt.Printf("%9.3f %s\n", at.Seconds(), line) }
	if violation := scenario.Play(world).Violation; violation != nil {
		return violation
	}
	return nil
}
