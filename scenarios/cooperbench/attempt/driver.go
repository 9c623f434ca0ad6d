package attempt

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/scenarios/cooperbench/study"
)

const (
	setupLimit = 3 * time.Minute
	// StopLimit is how long the hub gets to end its agents.
	StopLimit = 20 * time.Second
	pollEvery = 100 * time.Millisecond
)

type driver struct {
	job     Job
	env     []string
	out     io.Writer
	outcome study.Outcome
}

// ending is an error that has an End of its own.
type ending struct {
	end    study.End
	detail string
}

func (e ending) Error() string { return e.detail }

// Drive carries out the job on in, and writes its Progress to out. Only the runner's sandbox may call it.
func Drive(ctx context.Context, in io.Reader, out io.Writer) error {
	d := &driver{env: os.Environ(), out: out}
	input := bufio.NewReader(in)
	line, err := input.ReadBytes('\n')
	if err := errors.Join(err, codec.Unmarshal(line, &d.job)); err != nil {
		return fmt.Errorf("read the job that `cooperbench run` sends: %w", err)
	}
	working, interrupt := context.WithCancel(ctx)
	defer interrupt()
	go func() {
		_, _ = io.Copy(io.Discard, input)
		interrupt()
	}()
	d.outcome = study.Outcome{StartedAt: now(), Conditions: conditionsOf(d.job.Key.Arm), Sessions: map[envelope.PeerID]string{}}
	d.conclude(working, d.run(working))

	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), StopLimit)
	defer cancel()
	d.report("")
	if rows, err := hubJSON[[]control.Row](stopping, d, "queue", "list"); err == nil {
		d.outcome.Deliveries = rows
	}
	_, _ = d.program(stopping, "ahub", "kill") // what it leaves ends with the sandbox
	d.report("")
	return nil
}

func now() envelope.Millis { return envelope.At(time.Now()) }

func (d *driver) run(ctx context.Context) error {
	if d.job.Models == study.Replay {
		// The models outlast an interruption, or the agents would fail before they are stopped.
		if err := d.startPlayers(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	setup, cancel := context.WithTimeout(ctx, setupLimit)
	defer cancel()
	if err := d.setUp(setup); err != nil {
		return err
	}
	if d.job.Key.Calibration > 0 {
		return ending{end: study.Calibrated}
	}
	return d.work(ctx)
}

func (d *driver) conclude(ctx context.Context, err error) {
	o := &d.outcome
	known, named := errors.AsType[ending](err)
	switch {
	case err == nil:
		o.End = study.Completed
	case named:
		o.End, o.Detail = known.end, known.detail
	case ctx.Err() != nil:
		o.End = study.Interrupted
	case o.AssignedAt == 0:
		o.End, o.Detail = study.SetupError, err.Error()
	default:
		o.End, o.Detail = study.Infrastructure, err.Error()
	}
	if o.EndedAt == 0 {
		o.EndedAt = now()
	}
}

func (d *driver) report(stage string) {
	line, _ := codec.Marshal(Progress{Stage: stage, Outcome: d.outcome}) // it holds only text and numbers
	_, _ = d.out.Write(append(line, '\n'))
}

// program runs one of the sandbox's programs in the fixture, and returns its output.
func (d *driver) program(ctx context.Context, name string, args ...string) ([]byte, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = Tree, d.env, &stderr, time.Second
	stdout, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w: %s", name, args[0], err, strings.TrimSpace(stderr.String()))
	}
	return stdout, nil
}

func hubJSON[T any](ctx context.Context, d *driver, args ...string) (value T, err error) {
	output, err := d.program(ctx, "ahub", append(args, "--json")...)
	if err == nil {
		err = codec.Unmarshal(output, &value)
	}
	return value, err
}

// await polls the hub's status until done says so, or something ends the attempt.
func (d *driver) await(ctx context.Context, done func(control.Status) (bool, error)) error {
	for {
		status, err := hubJSON[control.Status](ctx, d, "status")
		if err == nil {
			err = d.trouble(ctx, status)
		}
		if err != nil {
			return err
		}
		if finished, err := done(status); finished || err != nil {
			return err
		}
		select {
		case <-time.After(pollEvery):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
