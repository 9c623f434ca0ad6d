package pi

import (
	"context"
	"sync"

	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/cmd/ahub/internal/client"
	"ahub/protocol/config"
	"ahub/protocol/control"
)

// adapter translates between one Pi and the hub. The extension's calls run concurrently, and
// report under mu, so that the hub hears of changes in the order in which they were made.
type adapter struct {
	session  *launch.Session
	hub      *client.Client
	guard    guard
	maxSteps int

	mu      sync.Mutex
	changed *sync.Cond
	turn    *turn
	mail    mail
	// summaries holds the model requests that belong to no run. Most precede a change of context.
	summaries map[string]bool
}

func newAdapter(session *launch.Session, cfg config.Config) *adapter {
	a := &adapter{
		session: session, hub: session.Hub, maxSteps: cfg.Pi.MaxSteps, summaries: map[string]bool{},
		guard: guard{root: session.Project.WorkTree(), dir: session.Dir, denylist: cfg.Local.Deny},
	}
	a.changed = sync.NewCond(&a.mu)
	return a
}

// locked runs change under mu, and wakes whoever waits for a change.
func (a *adapter) locked(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
	a.changed.Broadcast()
}

// await returns once holds does, under mu, or ctx ends.
func (a *adapter) await(ctx context.Context, holds func() bool) {
	defer context.AfterFunc(ctx, func() { a.locked(func() {}) })()
	a.mu.Lock()
	defer a.mu.Unlock()
	for ctx.Err() == nil && !holds() {
		a.changed.Wait()
	}
}

// followLink tells a restarted hub of the running turn.
func (a *adapter) followLink(ctx context.Context) {
	for _, changed := a.hub.Link(); ; {
		select {
		case <-changed:
			_, changed = a.hub.Link()
			a.locked(a.reportTurn)
		case <-ctx.Done():
			return
		}
	}
}

// close gives back the mail that Pi was never shown.
func (a *adapter) close() { a.locked(func() { a.returnSteers("Pi was closing") }) }

type piSession struct {
	File string `json:"file"` // empty if Pi does not save it
}

func (a *adapter) sessionStarted(started piSession) {
	a.session.RememberSession(started.File)
	a.locked(func() {
		a.endTurn(control.TurnEnded{Ending: control.EndInterrupted})
		a.doubtPrompt("Pi changed its session as the message went in")
		a.hub.Report(control.SessionStarted{})
	})
	a.session.Ready()
}

// contextReplaced follows a compaction, or a move to another branch of the session.
func (a *adapter) contextReplaced(nothing) { a.hub.Report(control.SessionStarted{SameTurn: true}) }

// ask sends command once the hub has stored every report so far, and outlasts the hub's absence.
func ask[R control.Result](ctx context.Context, hub *client.Client, command control.For[R]) (result R, err error) {
	if err := hub.Flush(ctx); err != nil {
		return result, err
	}
	return client.Await(ctx, hub, command)
}
