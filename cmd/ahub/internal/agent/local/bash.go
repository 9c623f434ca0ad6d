package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/cmd/ahub/internal/sandbox"
	"ahub/protocol/envelope"
)

const (
	maxCommandChars = 4000
	defaultTimeoutS = 120
	maxTimeoutS     = 600
	// drainLimit bounds the wait for output, whose pipe a process that escaped may hold open.
	drainLimit = time.Second
)

type bashArgs struct {
	Command  string `json:"command"`
	TimeoutS uint32 `json:"timeout_s"`
}

func (b *toolbox) bash(args bashArgs) (action, error) {
	if strings.TrimSpace(args.Command) == "" || utf8.RuneCountInString(args.Command) > maxCommandChars {
		return action{}, fmt.Errorf("command must have 1 to %d characters; write a longer one to a script", maxCommandChars)
	}
	if args.TimeoutS > maxTimeoutS {
		return action{}, fmt.Errorf("timeout_s is %d at most", maxTimeoutS)
	}
	return action{payload: args.Command, run: func(ctx context.Context) (outcome, error) {
		output, status, err := b.execute(ctx, sandbox.Files, cmp.Or(args.TimeoutS, defaultTimeoutS), "bash", "-c", "--", args.Command)
		return commandOutcome(output, status), err
	}}, nil
}

func commandOutcome(output, status string) outcome {
	return outcome{text: fmt.Sprintf("%s\n(%s)", envelope.Clip(strings.TrimRight(output, "\n"), maxOutputChars), status)}
}

// execute returns the start of what a command printed, and how it ended. Nothing that it started outlives it.
func (b *toolbox) execute(ctx context.Context, access sandbox.Access, timeoutS uint32, args ...string) (output, status string, err error) {
	err = b.sandbox.Run(ctx, access, args, func(line []string) (err error) {
		output, status, err = b.capture(ctx, timeoutS, line)
		return err
	})
	return output, status, err
}

func (b *toolbox) capture(ctx context.Context, timeoutS uint32, line []string) (output, status string, err error) {
	printed, prints, err := os.Pipe()
	if err != nil {
		return "", "", err
	}
	defer printed.Close()
	process, err := launch.Start(b.session.Binary, b.session.Project.WorkTree(), nil, launch.Command{Args: line, Stdout: prints, Stderr: prints})
	if err = errors.Join(err, prints.Close()); err != nil {
		return "", "", err
	}
	head := make(chan []byte, 1)
	go func() {
		kept, _ := io.ReadAll(io.LimitReader(printed, utf8.UTFMax*(maxOutputChars+1)))
		_, _ = io.Copy(io.Discard, printed)
		head <- kept
	}()
	ctx, cancel := context.WithTimeout(ctx, time.Duration(timeoutS)*time.Second)
	defer cancel()
	status = cmp.Or(process.Wait(ctx), error(launch.ExitStatus(0))).Error()
	if ctx.Err() != nil {
		status = fmt.Sprintf("stopped after %d s", timeoutS)
	}
	_ = printed.SetReadDeadline(time.Now().Add(drainLimit))
	return strings.ToValidUTF8(string(<-head), "\uFFFD"), status, nil
}
