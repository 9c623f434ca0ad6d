package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"ahub/protocol/codec"
	"ahub/sim"
)

// search is what one `ahub sim run` got done.
type search struct {
	sim.Summary
	seconds float64
	peak    int64 // resident memory, in the system's unit
}

func (s search) runsPerSecond() float64 { return float64(s.Runs) / s.seconds }

func runSearch(ctx context.Context, cores, seeds int, flags ...string) search {
	cmd := exec.CommandContext(ctx, filepath.Join(*binDir, "ahub"), "sim", "run", "--json", "--seeds", "1.."+strconv.Itoa(seeds))
	cmd.Args = append(cmd.Args, flags...)
	cmd.Env = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(cores))
	began := time.Now()
	output := must(cmd.Output())
	done := search{seconds: time.Since(began).Seconds(), peak: cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss}
	check(codec.Unmarshal(output, &done.Summary))
	return done
}

func (s search) rate() string {
	return fmt.Sprintf("%.0f/s, of %d inputs and %d actor steps each", s.runsPerSecond(), s.Inputs/uint64(s.Runs), s.Steps/uint64(s.Runs))
}

func benchSimulator(ctx context.Context) {
	one, two, longer := runSearch(ctx, 1, 1000), runSearch(ctx, 2, 1000), runSearch(ctx, 2, 4000)
	long := runSearch(ctx, 1, 300, "--steps", "100")
	steps, gain := float64(one.Steps)/one.seconds, two.runsPerSecond()/one.runsPerSecond()
	report("simulator, actor steps on one core", fmt.Sprintf("%.0f/s", steps), "300,000/s", steps >= 300_000)
	report("simulator, runs of 100 steps on one core", long.rate(), "300/s", long.runsPerSecond() >= 300)
	report("simulator, default seeds on one core", one.rate(), "", true)
	report("simulator, two cores", fmt.Sprintf("%.2fx one", gain), "1.8x", gain >= 1.8)
	growth := float64(longer.peak) / float64(two.peak)
	report("simulator, peak memory of 4x the seeds", fmt.Sprintf("%.2fx", growth), "1.2x", growth <= 1.2)
}
