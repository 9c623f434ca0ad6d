package claude

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/transcript"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const (
	initializeID = "initialize"
	drainLimit   = time.Second
)

// stream drives a Claude that speaks stream-json. It starts and ends turns; hooks do the rest.
type stream struct {
	report     func(control.Command)
	approve    func(context.Context, control.AskApproval) control.Decision
	remember   func(session string)
	unattended bool
	observer   *observer
	stdin      io.Writer
	work       sync.WaitGroup

	// Only the listener uses these.
	lastMessage string // the id of the turn's newest
	failure     transcript.Failure
	limits      limitEvent

	mu        sync.Mutex
	busy      bool
	cancelled bool                          // the hub has given up on the running turn, and wants no word of its end
	asking    map[string]context.CancelFunc // withdraws each request that waits for a person
}

func runHeadless(ctx context.Context, session *launch.Session, observer *observer, line []string) error {
	if session.Resumed != "" {
		line = slices.Insert(line, 1, "--resume="+session.Resumed)
	}
	claudeIn, stdin, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	stdout, claudeOut, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdout.Close()
	process, err := session.Start(launch.Command{Args: line, Stdin: claudeIn, Stdout: claudeOut, Stderr: os.Stderr})
	if err := errors.Join(err, claudeIn.Close(), claudeOut.Close()); err != nil {
		return err
	}

	s := &stream{
		report: session.Hub.Report, approve: session.Approve, remember: session.RememberSession, unattended: session.Unattended,
		observer: observer, stdin: stdin, asking: map[string]context.CancelFunc{},
	}
	ctx, end := context.WithCancelCause(ctx)
	s.work.Go(func() {
		s.listen(ctx, stdout, sync.OnceFunc(func() {
			session.Ready()
			s.work.Go(func() { end(s.pump(ctx, session.Hub)) })
		}))
	})
	// If Claude has died already, its exit status says more than this write.
	_ = s.write(streamLine{Type: "control_request", RequestID: initializeID, Request: controlRequest{Subtype: "initialize"}})
	err = process.Wait(ctx)
	end(err)
	_ = stdout.SetReadDeadline(time.Now().Add(drainLimit)) // a process that escaped may hold the other end
	s.work.Wait()
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return err
}

// pump turns each delivery into a prompt, until ctx ends or the hub refuses this session.
func (s *stream) pump(ctx context.Context, hub *client.Client) error {
	for {
		if err := hub.Flush(ctx); err != nil {
			return err
		}
		taken, err := client.Await(ctx, hub, control.Take{Route: record.RoutePrompt})
		switch {
		case err != nil:
			return err
		case taken.Interrupt:
			s.interrupt()
		case taken.Delivery != nil:
			if err := s.prompt(taken.Delivery.Text); err != nil {
				hub.Report(control.Receipt{Delivery: taken.Delivery.ID, Outcome: control.Unsent, Reason: "Claude had exited"})
				return fmt.Errorf("it reads no more input: %w", err)
			}
		}
	}
}

func (s *stream) prompt(text string) error {
	s.mu.Lock()
	s.busy = true
	s.mu.Unlock()
	return s.write(promptLine{Type: "user", Message: promptMessage{Role: "user", Content: text}})
}

func (s *stream) interrupt() {
	s.mu.Lock()
	s.cancelled = s.busy
	s.mu.Unlock()
	_ = s.write(streamLine{Type: "control_request", RequestID: "interrupt", Request: controlRequest{Subtype: "interrupt"}})
}

// write may be called concurrently: a file serialises whole writes.
func (s *stream) write(line any) error {
	data, err := codec.Marshal(line)
	if err == nil {
		_, err = s.stdin.Write(append(data, '\n'))
	}
	return err
}

func (s *stream) listen(ctx context.Context, stdout io.Reader, ready func()) {
	lines := bufio.NewReader(stdout)
	for {
		data, err := lines.ReadBytes('\n')
		var line streamLine
		switch {
		case codec.Unmarshal(data, &line) != nil:
			_, _ = os.Stderr.Write(data) // not protocol, so it is meant for a person
		case line.Type == "control_response" && line.Response.RequestID == initializeID:
			ready()
		default:
			s.heard(ctx, &line)
		}
		if err != nil {
			return
		}
	}
}

func (s *stream) heard(ctx context.Context, line *streamLine) {
	switch {
	case line.Type == "system" && line.Subtype == "init": // it opens every turn
		s.remember(line.Session)
		s.mu.Lock()
		s.busy = true
		s.mu.Unlock()
	case line.Type == "user" && line.Replay:
		for _, id := range envelope.DeliveriesIn(line.Message.Content.Text()) {
			s.report(control.Receipt{Delivery: id, Outcome: control.Received})
		}
	case line.Type == "assistant" && line.Parent == "":
		if s.failure = line.Failure; s.failure == "" {
			s.lastMessage = line.Message.ID
		}
	case line.Type == "rate_limit_event":
		s.limits = line.Limits
		if reading := s.limits.reading(); len(reading.Windows) > 0 {
			s.report(reading)
		}
	case line.Type == "control_request":
		s.asked(ctx, line)
	case line.Type == "control_cancel_request":
		s.withdraw(line.RequestID)
	case line.Type == "result":
		s.turnEnded(line)
	}
}

func (s *stream) turnEnded(result *streamLine) {
	s.observer.finishTurn(s.lastMessage)
	ending := s.failure.Ending()
	s.lastMessage, s.failure = "", ""
	if quota, hard := s.limits.refusal(); hard && ending == control.EndQuota {
		s.report(quota) // before the end, after which the hub would hand more over
	}
	s.mu.Lock()
	cancelled := s.cancelled
	s.busy, s.cancelled = false, false
	s.mu.Unlock()
	switch {
	case cancelled:
	case result.Failed:
		reason := strings.TrimSpace(result.Result + " " + strings.Join(result.Errors, "; "))
		launch.Logf("the turn failed: %s", reason)
		s.report(control.TurnEnded{Ending: ending, Reason: envelope.Clip(reason, envelope.MaxBodyChars)})
	default:
		s.report(control.TurnEnded{Ending: control.EndCompleted, Answer: envelope.Clip(result.Result, envelope.MaxBodyChars)})
	}
}
