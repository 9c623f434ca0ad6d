package codex

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/cmd/ahub/internal/build"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/tool"
)

// answerLimit is how long app-server may take over a call before its outcome counts as unknown.
const answerLimit = 30 * time.Second

// hub is the peer's connection to the hub.
type hub interface {
	Report(command control.Command)
	// Ask is Report for a boundary. then runs on another goroutine, with an empty fact on a refusal.
	Ask(b control.Boundary, then func(control.Fact))
	// Approve waits for a person's decision, or until ctx ends.
	Approve(ctx context.Context, ask control.AskApproval) control.Decision
	EnterTranscript(path string, since time.Time)
	Link() (connected bool, changed <-chan struct{})
	// Take waits for what to do next, after every report so far has been stored.
	Take(ctx context.Context) (control.Taken, error)
}

// adapter translates between one app-server and the hub. One goroutine runs all of its methods,
// and takes responses and notifications in the order of the wire, so reports have that order too.
type adapter struct {
	hub        hub
	wire       wire
	log        io.Writer
	unattended bool
	// followsTerminal makes the peer's thread whichever one the terminal UI shows.
	followsTerminal bool

	lifetime   context.Context //nolint:containedctx // ends the loop and its goroutines, not a request
	end        context.CancelCauseFunc
	background sync.WaitGroup
	events     chan func()
	lastCall   int
	calls      map[string]func(result, error)

	threads   threads
	turn      *runningTurn
	lastEnded turn
	prompts   []prompt // those that wait at the terminal
	approvals approvals
	meters    map[string]*meter // by thread
	mail      mail
	offers    map[string]*offer // by the fact's id
}

func newAdapter(ctx context.Context, hub hub, wire wire, log io.Writer, flags launch.Flags) *adapter {
	a := &adapter{
		hub: hub, wire: wire, log: log, unattended: flags.Unattended, followsTerminal: !flags.Headless,
		events: make(chan func()), calls: map[string]func(result, error){}, offers: map[string]*offer{},
		threads:   threads{seen: map[string]bool{}, ownGoal: map[string]bool{}},
		approvals: approvals{withdraw: map[string]context.CancelFunc{}, patches: map[itemKey][]fileChange{}},
		meters:    map[string]*meter{},
	}
	a.lifetime, a.end = context.WithCancelCause(ctx)
	a.background.Go(a.readWire)
	_, changed := hub.Link()
	a.background.Go(func() { a.watchLink(changed) })
	return a
}

// greet opens the conversation with app-server.
func (a *adapter) greet() error {
	var hello initialize
	hello.ClientInfo.Name, hello.ClientInfo.Version = tool.Server, build.Version()
	hello.Capabilities.ExperimentalAPI = true // for resumeThread.NewestTurns
	_, err := a.await(hello)
	a.send(frame{Method: "initialized"})
	return err
}

// run translates until the adapter's context ends or something breaks, and returns which.
func (a *adapter) run() error {
	for {
		a.takeIfReady()
		if err := a.step(); err != nil {
			return err
		}
	}
}

func (a *adapter) close() {
	a.end(nil)
	a.background.Wait()
}

func (a *adapter) step() error {
	select {
	case event := <-a.events:
		event()
		return nil
	case <-a.lifetime.Done():
		return context.Cause(a.lifetime)
	}
}

// post runs event on the adapter's goroutine. Only other goroutines may call it.
func (a *adapter) post(event func()) {
	select {
	case a.events <- event:
	case <-a.lifetime.Done():
	}
}

func (a *adapter) after(delay time.Duration, event func()) {
	time.AfterFunc(delay, func() { a.post(event) })
}

func (a *adapter) readWire() {
	for {
		f, err := a.wire.read(a.lifetime)
		if err != nil {
			a.post(func() { a.lose(err) })
			return
		}
		a.post(func() { a.receive(f) })
	}
}

func (a *adapter) logf(format string, args ...any) {
	_, _ = fmt.Fprintln(a.log, "ahub:", envelope.Printable(fmt.Sprintf(format, args...)))
}

func (a *adapter) lose(cause error) { a.end(fmt.Errorf("lost Codex's app-server: %w", cause)) }

func (a *adapter) watchLink(changed <-chan struct{}) {
	for {
		select {
		case <-changed:
			_, changed = a.hub.Link()
			a.post(a.relinked)
		case <-a.lifetime.Done():
			return
		}
	}
}

// relinked starts the Take over, so that a restarted hub hears of the running turn before it hands
// anything over.
func (a *adapter) relinked() {
	a.reportTurnAgain()
	a.dropTake()
}

func (a *adapter) receive(f frame) {
	if f.Method == "" {
		a.answered(f)
		return
	}
	if f.ID != nil {
		a.asked(f)
		return
	}
	var n notice
	// A method that is new to the adapter may use a name differently; it is then no sign of anything.
	if codec.Unmarshal(f.Params, &n) != nil {
		return
	}
	a.watchThreads(f.Method, n)
	a.watchUsage(f.Method, n)
	a.watchPatches(f.Method, n)
	switch {
	case f.Method == "serverRequest/resolved":
		a.resolved(n.RequestID)
	case f.Method == "account/rateLimits/updated":
		a.reportQuota(n.Limits)
	case n.ThreadID != "" && n.ThreadID == a.threads.current:
		a.watchTurn(f.Method, n)
	}
}

func (a *adapter) send(f frame) {
	ctx, cancel := context.WithTimeout(a.lifetime, answerLimit)
	defer cancel()
	if err := a.wire.write(ctx, f); err != nil {
		a.lose(err)
	}
}

// call sends a request. then runs whenever the response comes, however late.
func (a *adapter) call(params request, then func(result, error)) {
	a.lastCall++
	id := strconv.Itoa(a.lastCall)
	a.calls[id] = then
	a.send(frame{ID: codec.Raw(id), Method: params.method(), Params: a.encode(params)})
}

func (a *adapter) encode(value any) codec.Raw {
	raw, err := codec.Marshal(value)
	if err != nil {
		a.end(err)
	}
	return raw
}

func (a *adapter) answered(f frame) {
	then, expected := a.calls[string(f.ID)]
	if !expected {
		return
	}
	delete(a.calls, string(f.ID))
	var r result
	if f.Error != nil {
		then(r, f.Error)
		return
	}
	err := codec.Unmarshal(f.Result, &r)
	then(r, err)
}

// await is call for the steps of starting up. It handles other events while it waits.
func (a *adapter) await(params request) (result, error) {
	var answer *result
	var failure error
	a.call(params, func(r result, err error) { answer, failure = &r, err })
	a.after(startLimit, func() { failure = errors.New("no answer") })
	for answer == nil && failure == nil {
		if err := a.step(); err != nil {
			return result{}, err
		}
	}
	if failure != nil {
		return result{}, fmt.Errorf("%s: %w", params.method(), failure)
	}
	return *answer, nil
}
