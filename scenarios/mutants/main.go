// Command mutants proves that the simulator can fail. It builds the simulator once for each of a
// list of small bugs, and searches seeds until the property that the bug breaks says so.
// `make mutants` runs it from the repository's root.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"time"

	"ahub/sim"
)

var (
	only   = flag.String("run", "", "try only the mutants whose names match this")
	limit  = flag.Duration("limit", time.Minute, "the processor time that each search may take")
	jobs   = flag.Int("jobs", runtime.NumCPU(), "how many mutants are tried at once, each on one core")
	target = flag.String("search", "", "search this build for a seed that breaks this property, and print the finding as JSON")
	within = flag.String("scenario", "", "with -search, run this shipped scenario instead of generated ones")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	var err error
	if *target != "" {
		err = printSearch()
	} else {
		err = run()
	}
	if err != nil {
		log.Fatal(err)
	}
}

func printSearch() error {
	runs, err := runsOf(*within)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(search(runs, sim.Property(*target), *limit))
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	pattern, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(slices.Clone(mutants), func(m mutant) bool { return !pattern.MatchString(m.name) })
	if len(chosen) == 0 {
		return fmt.Errorf("no mutant's name matches %q", *only)
	}
	report := newReport(os.Stdout)
	slots := make(chan struct{}, max(1, *jobs))
	var running sync.WaitGroup
	for _, m := range chosen {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			if found, err := try(ctx, m, *limit); ctx.Err() == nil {
				report.add(m, found, err)
			}
		})
	}
	running.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return report.conclude()
}
