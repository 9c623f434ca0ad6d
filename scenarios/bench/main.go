// Command bench times the built ahub through the interfaces that its users call, beside whatever
// each figure is compared with. `make bench` builds what it needs and runs it.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"time"
)

var (
	binDir = flag.String("bin", "bin", "the directory that holds ahub, empty, echo and jetstream")
	only   = flag.String("run", "", "run only the benchmarks whose names match this")
)

var benchmarks = []struct {
	name string
	run  func(context.Context)
}{
	{"report", benchReport}, // first, since the peak memory of a child counts from that of this process
	{"contract", benchContract},
	{"hook", benchHook},
	{"sends", benchSends},
	{"inbox", benchInbox},
	{"mcp", benchMCP},
	{"cli", benchCLI},
	{"large", benchLarge},
	{"snapshot", benchSnapshot},
	{"boundary", benchBoundary},
	{"board", benchBoard},
	{"cockpit", benchCockpit},
	{"watch", benchWatch},
	{"prompt", benchPrompt},
	{"simulator", benchSimulator},
}

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	fmt.Printf("%s/%s, %d cores, %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	for _, benchmark := range benchmarks {
		if regexp.MustCompile(*only).MatchString(benchmark.name) {
			benchmark.run(ctx)
		}
	}
}

// check panics and does not exit, so that the deferred clean-ups stop the hubs.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

const nameColumn = 46

// report prints a figure, and whether it meets its target if it has one.
func report(what, figure, target string, met bool) {
	if target != "" {
		target = map[bool]string{true: "meets ", false: "SHORT of "}[met] + target
	}
	fmt.Printf("%-*s %-52s %s\n", nameColumn, what, figure, target)
}

func percentile[T time.Duration | float64](samples []T, p float64) T {
	sorted := slices.Sorted(slices.Values(samples))
	return sorted[int(p*float64(len(sorted)-1)+0.5)]
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

// alternate times each task in turn, so that a change in the machine's load hits all alike,
// and returns their medians.
func alternate(rounds int, tasks ...func()) []time.Duration {
	samples := make([][]time.Duration, len(tasks))
	for range rounds {
		for i, task := range tasks {
			began := time.Now()
			task()
			samples[i] = append(samples[i], time.Since(began))
		}
	}
	medians := make([]time.Duration, len(tasks))
	for i := range tasks {
		medians[i] = percentile(samples[i], 0.5)
	}
	return medians
}
