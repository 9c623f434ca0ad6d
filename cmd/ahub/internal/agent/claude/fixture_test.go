package claude

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ahub/cmd/ahub/internal/earlyhook"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
)

// recorder is a hub that notes each command in a few words, and has the mail that a test gives it.
type recorder struct {
	mu      sync.Mutex
	heard   []string
	mail    []string
	refusal *control.Error
	// Boundaries are among the words heard only if a test asks for that.
	hearsBoundaries bool
	boundaries      []control.Boundary
	facts           []control.Fact
	times           []event.HookTimes
}

func (r *recorder) Call(_ context.Context, _ envelope.PeerID, _ string, command control.Command) (codec.Raw, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.refusal != nil {
		return nil, r.refusal
	}
	var result control.Result = control.Done{}
	words := command.Op()
	switch command := command.(type) {
	case control.SessionStarted:
		words += fmt.Sprintf(" brief=%t same=%t", command.Brief, command.SameTurn)
		result = control.Briefing{Text: "the briefing"}
	case control.Progress:
		if words = string(command.Stage); command.Hooks.N > 0 {
			r.times = append(r.times, command.Hooks)
			return codec.Marshal(result)
		}
	case control.Boundary:
		if result = r.boundary(command); !r.hearsBoundaries {
			return codec.Marshal(result)
		}
		words = strings.TrimSpace(fmt.Sprint(command.Phase, " ", command.Tool))
	case control.FactReceipt:
		words = fmt.Sprint(command.Fate, " ", command.Fact)
	case control.TurnEnded:
		r.times = append(r.times, command.Hooks)
		words = strings.TrimSpace(fmt.Sprint("ended ", command.Ending, " ", command.Reason))
	case control.Receipt:
		words = fmt.Sprint(command.Outcome, " ", command.Delivery)
	case control.Take:
		words += " " + string(command.Route)
		if len(r.mail) > 0 {
			result = control.Taken{Delivery: &control.Delivery{ID: r.mail[0], Text: framed(r.mail[0])}}
			r.mail = r.mail[1:]
		}
	}
	r.heard = append(r.heard, words)
	return codec.Marshal(result)
}

func (r *recorder) boundary(b control.Boundary) (fact control.Fact) {
	if r.boundaries = append(r.boundaries, b); b.Via != "" && len(r.facts) > 0 {
		fact, r.facts = r.facts[0], r.facts[1:]
	}
	return fact
}

func framed(delivery string) string {
	message := envelope.Envelope{ID: "m", From: "codex", Kind: envelope.KindChat, Body: "hello"}
	return envelope.FrameDelivery(delivery) + "\n\n" + message.Frame()
}

// fixture is one session on a clock of its own, which is an hour behind so that nothing is too
// fresh to act on. Nothing polls by itself: a test calls look.
type fixture struct {
	*recorder
	t       *testing.T
	hooks   *Hooks
	session *session
	mode    earlyhook.Mode
	path    string
	now     time.Time
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{recorder: &recorder{}, t: t, mode: earlyhook.Event, now: time.Now().Add(-time.Hour)}
	f.path = filepath.Join(t.TempDir(), "projects", "repo", "session.jsonl")
	f.hooks = NewHooks(f.recorder)
	f.hooks.started = f.now
	f.hooks.Close()
	f.session = f.hooks.sessionOf(identity{peer: "claude"})
	return f
}

func (f *fixture) tick() time.Time {
	f.now = f.now.Add(time.Second)
	return f.now
}

func (f *fixture) request(p payload) request {
	p.Transcript = f.path
	return request{identity: f.session.identity, payload: p, mode: f.mode, claudePID: os.Getpid(), at: f.tick(), arrived: time.Now(), startup: 2 * time.Millisecond}
}

func (f *fixture) fire(p payload) string {
	return string(f.session.handle(f.t.Context(), f.request(p)).text)
}

// inTurn starts a turn and forgets that the hub heard of it.
func (f *fixture) inTurn() *fixture {
	f.t.Helper()
	f.fire(payload{Event: userPromptSubmit})
	f.expect("turn_started")
	return f
}

func (f *fixture) look() (again bool) { return f.session.look(f.t.Context()) }

// expect checks what the hub has heard since the last call.
func (f *fixture) expect(want ...string) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Equal(f.heard, want) {
		f.t.Fatalf("the hub heard %q, want %q", f.heard, want)
	}
	f.heard = nil
}

func (f *fixture) write(path string, flag int, text string) {
	f.t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		f.t.Fatal(err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o600)
	if err != nil {
		f.t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.WriteString(text); err != nil {
		f.t.Fatal(err)
	}
}

// record appends rows, each given as the fields of a JSON object.
func (f *fixture) record(rows ...string) {
	f.t.Helper()
	for _, fields := range rows {
		f.write(f.path, os.O_APPEND, fmt.Sprintf("{\"timestamp\":%q,%s}\n", f.tick().Format(time.RFC3339Nano), fields))
	}
}

func (f *fixture) setStatus(status string) {
	f.t.Helper()
	f.write(filepath.Join(f.path, fmt.Sprintf("../../../sessions/%d.json", os.Getpid())), os.O_TRUNC,
		fmt.Sprintf(`{"status":%q,"statusUpdatedAt":%d}`, status, f.tick().UnixMilli()))
}

const (
	escapeRow  = `"type":"user","message":{"content":[{"type":"text","text":"[Request interrupted by user for tool use]"}]}`
	answerRow  = `"type":"assistant","message":{"content":[{"type":"text","text":"done"}],"stop_reason":"end_turn"}`
	failureRow = `"type":"assistant","isApiErrorMessage":true,"message":{"content":[{"type":"text","text":"API Error"}]}`
)

func promptRow(delivery string) string {
	return fmt.Sprintf(`"type":"user","message":{"content":%q}`, framed(delivery))
}

func contextRow(delivery string) string {
	return fmt.Sprintf(`"type":"attachment","attachment":{"type":"hook_additional_context","content":[%q]}`, framed(delivery))
}
