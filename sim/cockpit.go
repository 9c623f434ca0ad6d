package sim

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"time"

	"ahub/actors/engine"
	"ahub/actors/view"
	"ahub/protocol/cockpit"
	cockpitserver "ahub/protocol/cockpit/server"
	"ahub/protocol/codec"
)

// cockpits is the daemon's side of the cockpit protocol, and those who watch through it.
type cockpits struct {
	world    *World
	random   *rand.Rand // of its own, so that watching a run does not change it
	watchers []*watcher

	// The rest belongs to one run of the hub. hub is nil between runs.
	hub     *cockpitserver.Hub
	mirror  view.Mirror
	board   []byte // as a fresh reading of the store has it
	streams []*stream
}

func (c *cockpits) begin(w *World, setup Setup) {
	c.world, c.random = w, rand.New(rand.NewPCG(setup.Seed, 5))
	for range setup.Cockpits {
		one := &watcher{cockpits: c}
		c.watchers = append(c.watchers, one)
		one.Start()
		c.world.after(c.lag(), one.connect)
	}
}

// mishap is ten times as likely as an agent's, since a run has few frames.
func (c *cockpits) mishap() bool { return c.random.Float64() < min(0.25, 10*c.world.mishapRate) }

func (c *cockpits) lag() time.Duration {
	if c.mishap() {
		return time.Duration(c.random.IntN(3000)) * time.Millisecond
	}
	return time.Millisecond
}

func (c *cockpits) now() time.Time { return c.world.now().Time() }

func (c *cockpits) load() (view.Mirror, cockpit.Snapshot) {
	s := &c.world.server
	mirror := view.Mirror{Budget: s.settings.Config.Budget, Policy: s.settings.Policy()}
	return mirror, must(mirror.Load(s.disk.reader(), s.Now())).Board
}

func (c *cockpits) open() {
	if len(c.watchers) > 0 {
		var board cockpit.Snapshot
		c.mirror, board = c.load()
		c.hub, c.board = cockpitserver.New(board), timeless(board)
	}
}

func (c *cockpits) close() {
	for _, s := range c.streams {
		s.hangUp()
	}
	c.hub, c.streams = nil, nil
}

func (c *cockpits) committed(writes []engine.Write) {
	if c.hub == nil || !slices.ContainsFunc(writes, func(write engine.Write) bool { return view.Mirrored(write.Key) }) {
		return
	}
	c.hub.Publish(c.now(), must(c.mirror.Apply(writes, c.world.now())))
	_, fresh := c.load()
	c.board = timeless(fresh)
	c.streams = slices.DeleteFunc(c.streams, func(s *stream) bool { return s.connection.Closed() })
	for _, s := range c.streams {
		s.sentAll()
	}
}

// timeless encodes a board without what depends on when, and on which connection, it was sent.
func timeless(board cockpit.Snapshot) []byte {
	board.Generation, board.GeneratedAt, board.Governance.GeneratedAt = 0, "", ""
	board.Runs = slices.Clone(board.Runs)
	for i := range board.Runs {
		board.Runs[i].Liveness.AgeMs = nil
	}
	return must(codec.Marshal(board))
}

// lagging reports whether a cockpit lacks the hub's board. Only a later frame shows that a
// last one was lost, so such a socket is given up, as a real one that loses data would be.
func (c *cockpits) lagging() (behind bool) {
	for _, w := range c.watchers {
		if w.Status() == cockpit.Synchronized && bytes.Equal(timeless(*w.Fold.Board()), c.board) {
			continue
		}
		if behind = true; w.stream != nil && w.stream.travelling == 0 && w.stream.upset {
			w.stream.hangUp()
		}
	}
	return behind
}
