package web

import (
	"context"
	"path/filepath"
	"sync"
	"time"

	"ahub/actors/engine"
	"ahub/actors/view"
	"ahub/protocol/cockpit"
	"ahub/protocol/cockpit/server"
	"ahub/protocol/envelope"
	"ahub/protocol/routing"
)

// agingInterval is how often the board takes in what time alone changes, such as a stale reading.
const agingInterval = 30 * time.Second

// board keeps a cockpit's board in step with the store, from the first time that one is asked for.
type board struct {
	store  *Store
	policy func() *routing.Policy
	notify func(text string)
	wanted chan struct{} // closed once hub is set

	mu      sync.Mutex
	mirror  view.Mirror
	hub     *server.Hub
	commits <-chan []engine.Write // nil if the mirror is to be loaded
	streams map[*stream]bool
}

func newBoard(o Options) *board {
	return &board{
		store: o.Store, policy: o.Policy, notify: o.Notify, wanted: make(chan struct{}), streams: map[*stream]bool{},
		mirror: view.Mirror{Repo: cockpit.Repo{Name: filepath.Base(o.Project.Root)}, Budget: o.Budget},
	}
}

// current runs use on a board that has every commit so far, and so the effect of every answered command.
func (b *board) current(use func(*server.Hub)) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.catchUp(); err != nil {
		return refusal(cockpit.Unavailable, "the board cannot be read: %v", err)
	}
	use(b.hub)
	return nil
}

func (b *board) catchUp() error {
	if b.commits == nil || b.mirror.Policy != b.policy() {
		return b.load()
	}
	for range maxCommitsBehind + 1 { // a busy writer must not keep it here
		select {
		case writes, unbroken := <-b.commits:
			if !unbroken || b.apply(writes) != nil {
				return b.load()
			}
		default:
			return nil
		}
	}
	return nil
}

func (b *board) apply(writes []engine.Write) error {
	now := time.Now()
	update, err := b.mirror.Apply(writes, envelope.At(now))
	if err == nil {
		b.hub.Publish(now, update)
	}
	return err
}

func (b *board) load() (err error) {
	now := time.Now()
	var update server.Update
	b.mirror.Policy = b.policy()
	b.commits, err = b.store.follow(func(r engine.Reader) (err error) {
		update, err = b.mirror.Load(r, envelope.At(now))
		return err
	})
	switch {
	case err != nil:
		b.commits = nil
		for s := range b.streams {
			s.end() // or its client would take an old board for the current one
		}
	case b.hub == nil:
		b.hub = server.New(update.Board)
		close(b.wanted)
	default:
		b.hub.Publish(now, update)
	}
	return err
}

func (b *board) follow(ctx context.Context) {
	select {
	case <-b.wanted:
	case <-ctx.Done():
		return
	}
	for ticks, failing, aged := time.Tick(agingInterval), false, false; ; {
		changed := b.store.Changed()
		err := b.current(func(*server.Hub) {
			if aged {
				_ = b.apply(nil) // with no writes, none is damaged
			}
		})
		if err != nil && !failing {
			b.notify("cockpits are turned away: " + err.Error())
		}
		failing, aged = err != nil, false
		select {
		case <-changed:
		case <-ticks:
			aged = true
		case <-ctx.Done():
			return
		}
	}
}
