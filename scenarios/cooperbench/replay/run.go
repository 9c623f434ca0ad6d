package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ahub/protocol/config"
	"ahub/scenarios/cooperbench/dataset"
	"ahub/scenarios/cooperbench/git"
	"ahub/scenarios/cooperbench/gold"
	"ahub/scenarios/cooperbench/replay/oracle"
)

// attempts is how often a play is tried on a machine that is too slow for a hook.
const attempts = 4

// Source is a task, the clone of its repository, and the pairs to play.
type Source struct {
	dataset.Task
	Clone git.Repo
	Pairs [][2]int
}

// Options says what to play. Every pair is played in each mode and interleaving.
type Options struct {
	Binary        string
	Sources       []Source
	Modes         []config.Coordination
	Interleavings []Interleaving
	Seed          uint64
	Jobs          int
	// Command is what comes before the flags of a case, in the command that plays it again.
	Command []string
	// Trace, if set, gets all that each play's agents did and were told.
	Trace io.Writer
	// Progress is called after each play, never twice at once.
	Progress func(played, of int, sofar *Report)
}

type job struct {
	Case
	source   Source
	how      Interleaving
	features [2][]gold.Change
}

// Run plays every case. A play that fails is in the report; the error is for a run that could not
// begin or was interrupted.
func Run(ctx context.Context, o Options) (report *Report, err error) {
	scratch, err := os.MkdirTemp("", "cooperbench-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	resolved, err := filepath.EvalSymlinks(scratch) // the hub knows its project by the real path
	if err != nil {
		return nil, err
	}
	jobs, err := o.jobs(ctx, &checkout{Repo: git.Repo{Dir: filepath.Join(resolved, "gold")}})
	if err != nil {
		return nil, err
	}
	queue := make(chan job, len(jobs))
	for _, j := range jobs {
		queue <- j
	}
	close(queue)
	report = newReport(o)
	var reporting sync.Mutex
	var workers sync.WaitGroup
	for n := range min(o.Jobs, len(jobs)) {
		w := newWorker(o.Binary, filepath.Join(resolved, fmt.Sprint(n)))
		workers.Go(func() {
			for j := range queue {
				result := w.judge(ctx, j)
				if ctx.Err() != nil {
					return
				}
				reporting.Lock()
				if o.Trace != nil {
					fmt.Fprintf(o.Trace, "%s\n%s\n", strings.Join(j.Flags(), " "), result.record.Trace())
				}
				report.add(j.Case, o.Command, result)
				o.Progress(report.Plays, len(jobs), report)
				reporting.Unlock()
			}
		})
	}
	workers.Wait()
	report.sort()
	return report, ctx.Err()
}

func (o Options) jobs(ctx context.Context, scratch *checkout) (jobs []job, err error) {
	for _, source := range o.Sources {
		if err := scratch.borrow(ctx, source.Clone); err != nil {
			return nil, err
		}
		features := map[int][]gold.Change{}
		for _, feature := range source.Features {
			if !slices.ContainsFunc(source.Pairs, func(pair [2]int) bool { return slices.Contains(pair[:], feature) }) {
				continue
			}
			if features[feature], err = gold.Load(ctx, scratch.Repo, source.Base, source.Gold(feature)); err != nil {
				return nil, err
			}
		}
		for _, pair := range source.Pairs {
			for _, how := range o.Interleavings {
				for _, mode := range o.Modes {
					c := Case{Task: source.Name, Pair: pair, Mode: mode, Interleaving: how.Name, Seed: o.Seed}
					jobs = append(jobs, job{Case: c, source: source, how: how, features: [2][]gold.Change{features[pair[0]], features[pair[1]]}})
				}
			}
		}
	}
	return jobs, nil
}

// worker plays one case after another in a directory of its own.
type worker struct {
	hub  hub
	tree checkout
}

func newWorker(binary, dir string) *worker {
	project := filepath.Join(dir, "project")
	return &worker{hub: hub{binary: binary, project: project, home: dir}, tree: checkout{Repo: git.Repo{Dir: project}}}
}

type result struct {
	oracle.Verdict
	record  oracle.Record
	retries int
	err     error
}

func (w *worker) judge(ctx context.Context, j job) (r result) {
	for ; ; r.retries++ {
		if r.record, r.err = w.play(ctx, j); r.err == nil {
			r.Verdict = oracle.Judge(r.record)
		}
		if !errors.Is(r.err, errOverloaded) || r.retries+1 == attempts {
			return r
		}
	}
}

func (w *worker) play(ctx context.Context, j job) (oracle.Record, error) {
	if err := w.tree.reset(ctx, j.source.Clone, j.source.Base); err != nil {
		return oracle.Record{}, err
	}
	return perform(ctx, w.hub, j.Case, j.how, j.features)
}
