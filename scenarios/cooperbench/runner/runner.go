// Package runner makes the attempts of a study, one at a time and each in a sandbox, and records them.
package runner

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/envelope"
	"ahub/protocol/spelling"
	"ahub/scenarios/cooperbench/attempt"
	"ahub/scenarios/cooperbench/digest"
	"ahub/scenarios/cooperbench/jail"
	"ahub/scenarios/cooperbench/study"
)

// Options is what to run, and with what.
type Options struct {
	Cases     []int
	Repeat    int
	SetupOnly bool
	Models    study.Models
	Seed      uint64
	Hub, Self string                     // the ahub and cooperbench binaries
	Clients   map[envelope.PeerID]string // their binaries, unless they are on PATH
	Protect   []string
}

type runner struct {
	study   *study.Study
	options Options
	sandbox *sandbox
	out     io.Writer
}

// Run makes every arm of each case, and says on out how that goes. It fails unless each attempt can be graded or is calibrated.
func Run(ctx context.Context, s *study.Study, options Options, out io.Writer) error {
	r := &runner{study: s, options: options, out: out}
	planned, jobs, err := r.plan(ctx)
	if err != nil {
		return err
	}
	if options.Models == study.Replay {
		fmt.Fprintln(out, study.ReplayLabel)
	}
	unscored := 0
	for i := range planned {
		job := jobs[planned[i].Case]
		job.Key = planned[i].Key
		fmt.Fprintf(out, "[%d/%d] %s %s:", i+1, len(planned), job.Key, s.Manifest.Cases[job.Key.Case])
		record := r.attempt(ctx, job)
		if planned[i].Record, err = study.WriteJSON(s.AttemptPath(job.Key, study.RecordFile), record); err == nil {
			err = s.SaveCohort()
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(out, " %s after %.1f s\n", record.End, record.StoppedAt.Sub(record.StartedAt).Seconds())
		if record.Detail != "" {
			fmt.Fprintln(out, "     ", envelope.Printable(record.Detail))
		}
		if ctx.Err() != nil {
			return fmt.Errorf("interrupted; the %d attempts that did not start stay listed as missing", len(planned)-i-1)
		}
		if record.End != study.Completed && record.End != study.WallTimeout && record.End != study.Calibrated {
			unscored++
		}
	}
	if unscored > 0 {
		return fmt.Errorf("%d of %d attempts ended unscored, as said above; mend the cause, and run another --repeat", unscored, len(planned))
	}
	return nil
}

// plan checks all that it can before it writes the attempts down, since a repeat can be used only once.
func (r *runner) plan(ctx context.Context) (planned []study.Planned, jobs map[int]attempt.Job, err error) {
	if err := r.study.Manifest.CheckCases(r.options.Cases); err != nil {
		return nil, nil, err
	}
	if err := jail.Check(ctx); err != nil {
		return nil, nil, err
	}
	if r.sandbox, err = newSandbox(r.study, r.options); err != nil {
		return nil, nil, err
	}
	if err := r.sandbox.checkVersions(ctx, r.study.Manifest); err != nil {
		return nil, nil, err
	}
	jobs = map[int]attempt.Job{}
	for _, index := range r.options.Cases {
		if jobs[index], err = r.job(ctx, index); err != nil {
			return nil, nil, err
		}
	}
	hub, hubErr := digest.File(r.options.Hub)
	self, selfErr := digest.File(r.options.Self)
	if err := errors.Join(hubErr, selfErr); err != nil {
		return nil, nil, err
	}
	setting := study.Setting{Models: r.options.Models, Hub: hub, Runner: self}
	planned, err = r.study.Plan(setting, r.options.Cases, r.options.Repeat, r.options.SetupOnly)
	return planned, jobs, err
}

func (r *runner) job(ctx context.Context, index int) (attempt.Job, error) {
	c := r.study.Manifest.Cases[index]
	job := attempt.Job{Manifest: r.study.Manifest, Models: r.options.Models, Sessions: r.sandbox.sessions()}
	task, err := r.study.Task(c.Task) // which has read the hidden tests, so the probe is of a file that exists
	if err != nil {
		return job, err
	}
	job.Hidden = task.Tests(c.Features[0])
	for i, id := range c.Features {
		prompt, err := os.ReadFile(task.Prompt(id))
		if err == nil {
			prompt, err = spelling.Text(task.Prompt(id), prompt)
		}
		if err != nil {
			return job, err
		}
		job.Features[i] = attempt.Feature{ID: id, Prompt: string(prompt)}
	}
	if r.options.Models == study.Replay {
		changes, err := r.study.Gold(ctx, c)
		job.Seed, job.Features[0].Gold, job.Features[1].Gold = r.options.Seed, changes[0], changes[1]
		return job, err
	}
	return job, nil
}

// attempt always gives a record, whatever goes wrong.
func (r *runner) attempt(ctx context.Context, job attempt.Job) study.Record {
	record := study.Record{Key: job.Key, Manifest: r.study.Prepared.Manifest, Models: job.Models, Seed: job.Seed}
	record.StartedAt = envelope.At(time.Now())
	err := r.makeFolder(context.WithoutCancel(ctx), job.Key)
	if err == nil {
		err = r.drive(ctx, job, &record.Outcome)
	}
	record.StoppedAt = envelope.At(time.Now())
	record.EndedAt = cmp.Or(record.EndedAt, record.StoppedAt)
	if record.AssignedAt != 0 || record.End == study.Calibrated {
		err = errors.Join(err, r.collect(context.WithoutCancel(ctx), &record))
	}
	if record.End == "" && ctx.Err() != nil {
		record.End = study.Interrupted
	} else if err != nil && (record.End == "" || record.End == study.Completed || record.End == study.WallTimeout) {
		record.End, record.Detail = study.Infrastructure, err.Error()
	}
	return record
}

func (r *runner) makeFolder(ctx context.Context, key study.Key) error {
	for _, agent := range key.Arm.Agents() {
		if err := os.MkdirAll(r.study.AttemptPath(key, string(agent)), 0o700); err != nil {
			return err
		}
	}
	return r.study.Checkout(ctx, r.study.Manifest.Cases[key.Case].Task, r.study.AttemptPath(key, treeFolder))
}

// drive keeps outcome up to date, so that it tells how far a driver got that dies.
func (r *runner) drive(ctx context.Context, job attempt.Job, outcome *study.Outcome) error {
	line, err := codec.Marshal(job)
	if err != nil {
		return err
	}
	var stderr strings.Builder
	cmd := r.sandbox.command(ctx, r.study.AttemptPath(job.Key), job.Key.Arm.Agents())
	input, inErr := cmd.StdinPipe()
	output, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	cmd.Stderr, cmd.Cancel, cmd.WaitDelay = &stderr, input.Close, attempt.StopLimit+5*time.Second
	if err := cmd.Start(); err != nil {
		return err
	}
	_, _ = input.Write(append(line, '\n')) // Wait tells why a driver does not read
	for reports := bufio.NewReader(output); ; {
		var progress attempt.Progress
		if line, err := reports.ReadBytes('\n'); err != nil || codec.Unmarshal(line, &progress) != nil {
			break
		}
		if *outcome = progress.Outcome; progress.Stage != "" {
			fmt.Fprintf(r.out, " %s,", progress.Stage)
		}
	}
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("the sandbox failed: %w: %s", err, strings.TrimSpace(stderr.String()))
	}
	return nil
}
