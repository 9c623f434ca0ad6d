package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/term"

	"ahub/protocol/codec"
	"ahub/protocol/config"
	"ahub/scenarios/cooperbench/dataset"
	"ahub/scenarios/cooperbench/replay"
)

// playsPerCPU keeps the processors busy, since a play waits more than it works.
const playsPerCPU = 5

type replayCmd struct {
	Dataset      string                `required:"" type:"existingdir" placeholder:"DIR" help:"CooperBench's dataset folder."`
	Repos        string                `required:"" type:"existingdir" placeholder:"DIR" help:"Holds a clone of each base repository, under its own name. They are only read."`
	Task         []string              `placeholder:"NAME" help:"A task such as pallets_click_task/task2068, or a folder of them. It may repeat. By default, every task that has a clone."`
	Pair         []int                 `placeholder:"A,B" help:"Only these two features."`
	Mode         []config.Coordination `enum:"advisory,turn-free" default:"advisory,turn-free" help:"The hub's modes."`
	Interleaving []string              `enum:"sequential,alternating,stale,concurrent" default:"sequential,alternating,stale,concurrent" help:"How the agents share the work tree."`
	Seed         uint64                `default:"1" help:"Decides the order of the agents' calls, their plans and the stale write."`
	Jobs         *int                  `placeholder:"N" help:"How many plays run at once. By default, five for each processor."`
	JSON         bool                  `help:"Print the report as JSON."`
	Trace        bool                  `help:"Print on standard error all that the agents did and were told."`
	hubFlag
}

func (*replayCmd) Help() string {
	return replay.Label + ` It exits with status 1 on any finding or error. docs/replay.md has the rules.

Examples:
  cooperbench replay --dataset CooperBench/dataset --repos repos
  cooperbench replay --dataset CooperBench/dataset --repos repos --task go_chi_task --seed 2`
}

func (c *replayCmd) Run(ctx context.Context) error {
	options, err := c.options()
	if err != nil {
		return err
	}
	var skipped []string
	if options.Sources, skipped, err = c.sources(ctx); err != nil {
		return err
	}
	report, err := replay.Run(ctx, options)
	if ctx.Err() != nil {
		return errors.New("interrupted; its hubs are stopped and its files removed")
	} else if err != nil {
		return err
	}
	if report.Skipped = skipped; c.JSON {
		encoded, _ := codec.Marshal(report) // strings and numbers always encode
		_, err = fmt.Printf("%s\n", encoded)
	} else {
		err = report.Print(os.Stdout)
	}
	if err == nil && len(report.Findings)+len(report.Errors) > 0 {
		err = fmt.Errorf("findings: %d, errors: %d; each has the command that plays its case again", len(report.Findings), len(report.Errors))
	}
	return err
}

func (c *replayCmd) options() (o replay.Options, err error) {
	o = replay.Options{
		Seed: c.Seed, Jobs: playsPerCPU * runtime.GOMAXPROCS(0), Progress: replayProgress(),
		Command:       []string{os.Args[0], "replay", "--dataset", c.Dataset, "--repos", c.Repos},
		Modes:         slices.Compact(slices.Sorted(slices.Values(c.Mode))),
		Interleavings: slices.DeleteFunc(slices.Clone(replay.Interleavings), func(i replay.Interleaving) bool { return !slices.Contains(c.Interleaving, i.Name) }),
	}
	if c.Jobs != nil {
		o.Jobs = *c.Jobs
	}
	if c.Trace {
		o.Trace = os.Stderr
	}
	switch {
	case o.Jobs < 1:
		return o, fmt.Errorf("--jobs is %d; give 1 or more", o.Jobs)
	case len(o.Modes) == 0 || len(o.Interleavings) == 0:
		return o, errors.New("an empty --mode or --interleaving leaves nothing to play; leave it out for all")
	case c.Pair != nil && (len(c.Pair) != 2 || c.Pair[0] == c.Pair[1]):
		return o, errors.New("--pair takes two different features, as in --pair 1,2")
	}
	if c.Ahub != "" {
		o.Command = append(o.Command, "--ahub", c.Ahub)
	}
	if o.Binary, err = c.binary(); err == nil {
		o.Binary, err = filepath.Abs(o.Binary)
	}
	return o, err
}

// sources skips a task with no clone, unless it was asked for.
func (c *replayCmd) sources(ctx context.Context) (sources []replay.Source, skipped []string, err error) {
	data, err := dataset.Open(c.Dataset)
	if err != nil {
		return nil, nil, err
	}
	names := c.Task
	if len(names) == 0 {
		names = data.Names()
	}
	tasks, err := data.Select(names...)
	if err != nil {
		return nil, nil, err
	}
	for _, task := range tasks {
		clone, err := task.Clone(ctx, c.Repos)
		if err != nil && clone.Dir == "" && len(c.Task) == 0 {
			skipped = append(skipped, task.Name)
			continue
		} else if err != nil {
			return nil, nil, err
		}
		pairs := slices.DeleteFunc(task.Pairs(), func(pair [2]int) bool {
			return c.Pair != nil && pair != [2]int{slices.Min(c.Pair), slices.Max(c.Pair)}
		})
		if len(pairs) == 0 {
			return nil, nil, fmt.Errorf("%s has the features %v, and so no pair to play; check --task and --pair", task.Name, task.Features)
		}
		sources = append(sources, replay.Source{Task: task, Clone: clone, Pairs: pairs})
	}
	if len(sources) == 0 {
		err = fmt.Errorf("%s has no clone for any task; %s needs one named %s, and its Dockerfile says from where", c.Repos, tasks[0].Name, tasks[0].Repo)
	}
	return sources, skipped, err
}

// replayProgress rewrites one line of a terminal. Anything else gets a line now and then.
func replayProgress() func(int, int, *replay.Report) {
	const logInterval = 10 * time.Second
	began, logged, terminal := time.Now(), time.Now(), term.IsTerminal(int(os.Stderr.Fd()))
	return func(played, of int, sofar *replay.Report) {
		end := "\r"
		if played == of || !terminal && time.Since(logged) >= logInterval {
			end, logged = "\n", time.Now()
		} else if !terminal {
			return
		}
		fmt.Fprintf(os.Stderr, "%d of %d plays in %d s; findings: %d, errors: %d%s",
			played, of, int(time.Since(began).Seconds()), len(sofar.Findings), len(sofar.Errors), end)
	}
}
