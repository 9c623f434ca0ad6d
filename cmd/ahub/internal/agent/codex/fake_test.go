package codex

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

// fake plays both the app-server and the hub around an adapter. Tests run in a synctest bubble, so
// each step ends with the adapter at rest and time passes only when they sleep.
type fake struct {
	t         *testing.T
	toAdapter chan frame
	toServer  chan frame
	takes     chan control.Taken
	decisions chan control.Decision
	ended     chan error

	mu      sync.Mutex
	reports []control.Command
	link    chan struct{}
	// Boundaries are among the reports only if a test asks for that, which then answers each.
	hearsBoundaries bool
	asked           []func(control.Fact)
}

func (f *fake) read(ctx context.Context) (frame, error) {
	select {
	case next, open := <-f.toAdapter:
		if !open {
			return frame{}, io.EOF
		}
		return next, nil
	case <-ctx.Done():
		return frame{}, ctx.Err()
	}
}

func (f *fake) write(_ context.Context, sent frame) error {
	f.toServer <- sent
	return nil
}

func (f *fake) Report(command control.Command) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, boundary := command.(control.Boundary); !boundary || f.hearsBoundaries {
		f.reports = append(f.reports, command)
	}
}

func (*fake) EnterTranscript(string, time.Time) {}

func (f *fake) Ask(b control.Boundary, then func(control.Fact)) {
	f.Report(b)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.hearsBoundaries {
		f.asked = append(f.asked, then)
	} else {
		go then(control.Fact{})
	}
}

func (f *fake) Approve(ctx context.Context, ask control.AskApproval) control.Decision {
	f.Report(ask)
	select {
	case decision := <-f.decisions:
		return decision
	case <-ctx.Done():
		f.Report(control.WithdrawApproval{})
		return control.Decision{}
	}
}

func (f *fake) Link() (bool, <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return true, f.link
}

func (f *fake) Take(ctx context.Context) (control.Taken, error) {
	select {
	case taken := <-f.takes:
		return taken, nil
	case <-ctx.Done():
		return control.Taken{}, ctx.Err()
	}
}

type mode struct {
	headless, unattended bool
	quotaPoll            time.Duration
}

// play runs script against an adapter that has subscribed to the thread T.
func play(t *testing.T, m mode, script func(f *fake)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fake{
			t: t, toAdapter: make(chan frame), toServer: make(chan frame, 16),
			takes: make(chan control.Taken), ended: make(chan error, 1), link: make(chan struct{}),
			decisions: make(chan control.Decision),
		}
		go func() {
			a := newAdapter(t.Context(), f, f, io.Discard, launch.Flags{Headless: m.headless, Unattended: m.unattended})
			defer a.close()
			if m.headless {
				_, _ = a.openThread(commandLine{}, "/project", m.unattended) // run reports a failure
			}
			a.pollQuota(m.quotaPoll)
			f.ended <- a.run()
		}()
		if m.headless {
			f.answer(f.sent("config/read"), `{}`)
			f.answer(f.sent("thread/start"), `{"thread":{"id":"T"}}`)
		} else {
			f.notify("thread/started", `{"thread":{"id":"T"}}`)
			f.subscribes("T", `{}`)
		}
		f.reported(control.SessionStarted{})
		script(f)
		f.reported()
		if len(f.toServer) > 0 {
			t.Errorf("the adapter also sent %s", <-f.toServer)
		}
	})
}

func (f frame) String() string {
	return fmt.Sprintf("%s %s %s%s %v", []byte(f.ID), f.Method, []byte(f.Params), []byte(f.Result), f.Error)
}

func (f *fake) tell(next frame) {
	f.toAdapter <- next
	synctest.Wait()
}

func (f *fake) notify(method, params string) {
	f.tell(frame{Method: method, Params: codec.Raw(params)})
}

func (f *fake) answer(call frame, result string) {
	f.tell(frame{ID: call.ID, Result: codec.Raw(result)})
}

func (f *fake) refuse(call frame, message string) {
	f.tell(frame{ID: call.ID, Error: &refusal{Code: codeInvalidRequest, Message: message}})
}

// sent returns the adapter's next frame, which must hold each of parts.
func (f *fake) sent(parts ...string) frame {
	f.t.Helper()
	synctest.Wait()
	if len(f.toServer) == 0 {
		f.t.Fatalf("the adapter sent nothing; want %q", parts)
	}
	next := <-f.toServer
	for _, part := range parts {
		if !strings.Contains(next.String(), part) {
			f.t.Fatalf("the adapter sent %s; want %s in it", next, part)
		}
	}
	return next
}

// reported checks all the reports since it was last called.
func (f *fake) reported(want ...control.Command) {
	f.t.Helper()
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !reflect.DeepEqual(f.reports, want) {
		f.t.Fatalf("the adapter reported\n%+v\nwant\n%+v", f.reports, want)
	}
	f.reports = nil
}

// offer answers the adapter's Take, and reports whether it had one out.
func (f *fake) offer(taken control.Taken) bool {
	synctest.Wait()
	select {
	case f.takes <- taken:
		synctest.Wait()
		return true
	default:
		return false
	}
}

func (f *fake) taking() bool { return f.offer(control.Taken{}) }

// prompt hands over the delivery id for a new turn, and returns the call that it becomes.
func (f *fake) prompt(id string) frame {
	f.t.Helper()
	f.offer(control.Taken{Delivery: &control.Delivery{ID: id, Route: record.RoutePrompt, Text: "text of " + id}})
	return f.sent("turn/start", `"text":"text of `+id, `"clientUserMessageId":"`+id)
}

func (f *fake) steer(id, turn string) frame {
	f.t.Helper()
	f.offer(control.Taken{Delivery: &control.Delivery{ID: id, Route: record.RouteSteer, Turn: turn, Text: "text of " + id}})
	return f.sent("turn/steer", `"expectedTurnId":"`+turn, `"clientUserMessageId":"`+id)
}

func (f *fake) subscribes(thread, result string) {
	f.t.Helper()
	f.answer(f.sent("thread/read", thread, `"includeTurns":true`), `{}`)
	f.answer(f.sent("thread/resume", thread), result)
}

func (f *fake) start(turn string) {
	f.t.Helper()
	f.notify("turn/started", fmt.Sprintf(`{"threadId":"T","turn":{"id":%q}}`, turn))
	f.reported(control.TurnStarted{Turn: turn})
}

func (f *fake) complete(turn, status string) {
	f.notify("turn/completed", fmt.Sprintf(`{"threadId":"T","turn":{"id":%q,"status":%q}}`, turn, status))
}

func (f *fake) item(stage, turn, item string) {
	f.notify("item/"+stage, fmt.Sprintf(`{"threadId":"T","turnId":%q,"item":%s}`, turn, item))
}

func (f *fake) echo(turn, delivery string) {
	f.item("completed", turn, fmt.Sprintf(`{"type":"userMessage","clientId":%q}`, delivery))
}

func (f *fake) restartHub() {
	f.mu.Lock()
	close(f.link)
	f.link = make(chan struct{})
	f.mu.Unlock()
}
