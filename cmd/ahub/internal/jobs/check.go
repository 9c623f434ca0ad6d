package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"ahub/actors/msg"
	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/cmd/ahub/internal/locate"
)

const (
	tailLines = 40
	tailChars = 4000
	// tailBytes holds more than tailChars of any text.
	tailBytes = 8 * tailChars
	// drainLimit bounds the wait for output, whose pipe a process that escaped may hold open.
	drainLimit = time.Second
)

// check runs its command under a keeper, which ends all that the command started, even if the hub is killed.
func (r *Runner) check(ctx context.Context, job msg.RunCheck) msg.Message {
	if ctx.Err() != nil {
		return job.Failed(context.Cause(ctx).Error())
	}
	if _, err := r.Tree(ctx, job.WorkTree); err != nil {
		return job.Failed(fmt.Sprintf("it could not start: %v; attach the task's owner to this project, or assign the task anew", err))
	}
	process, output, err := r.startShell(cmp.Or(job.WorkTree, r.root), job.Command)
	if err != nil {
		return job.Failed("it could not start: " + err.Error())
	}
	defer output.Close()
	var end tail
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(&end, output)
	}()

	result := msg.Checked{Entry: job.Entry}
	select {
	case <-process.Done():
		err := process.Wait(ctx)
		result.Passed, result.Outcome = err == nil, cmp.Or(err, error(launch.ExitStatus(0))).Error()
	case <-time.After(job.Timeout):
		result.Outcome = fmt.Sprintf("timed out after %v", job.Timeout)
	case <-ctx.Done():
		result.Interrupted, result.Outcome = true, context.Cause(ctx).Error()
	}
	process.End()
	_ = output.SetReadDeadline(time.Now().Add(drainLimit))
	<-drained
	result.Tail = end.String()
	return result
}

func (r *Runner) startShell(dir, command string) (*launch.Process, *os.File, error) {
	binary, binaryErr := os.Executable()
	shell, shellErr := exec.LookPath("sh")
	if err := errors.Join(binaryErr, shellErr); err != nil {
		return nil, nil, err
	}
	output, input, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer input.Close()
	env := []string{"PWD=" + dir, locate.EnvProject + "=" + r.root} // by which the hub knows the keeper as its own
	process, err := launch.Start(binary, dir, env, launch.Command{Args: []string{shell, "-c", command}, Stdout: input, Stderr: input})
	if err != nil {
		return nil, nil, errors.Join(err, output.Close())
	}
	return process, output, nil
}

// tail keeps the end of what is written to it.
type tail struct{ kept []byte }

func (t *tail) Write(data []byte) (int, error) {
	t.kept = append(t.kept, data...)
	if extra := len(t.kept) - tailBytes; extra > 0 {
		t.kept = t.kept[:copy(t.kept, t.kept[extra:])]
	}
	return len(data), nil
}

// String prefers whole lines: half of one might no longer match the PII pattern that the whole does.
func (t *tail) String() string {
	lines := strings.Split(strings.TrimRight(string(t.kept), "\r\n"), "\n")
	text := []rune(strings.Join(lines[max(0, len(lines)-tailLines):], "\n"))
	if len(text) <= tailChars {
		return string(text)
	}
	end := string(text[len(text)-tailChars:])
	if _, whole, found := strings.Cut(end, "\n"); found {
		return whole
	}
	return end
}
