// Package sim runs the hub's own actors on one goroutine, under a seeded scheduler and a virtual
// clock, among simulated agents and faults. It checks properties from what the agents, the console
// and the store can observe. One seed gives one run, in any process.
package sim

import (
	"encoding/binary"
	"math/rand/v2"
	"time"

	"github.com/cespare/xxhash/v2"

	"ahub/actors/engine"
	"ahub/actors/hub"
	"ahub/actors/msg"
	"ahub/protocol/envelope"
	"ahub/protocol/routing"
)

// World is one simulated run.
type World struct {
	clock
	random        *rand.Rand
	trace         xxhash.Digest
	server        server
	console       console
	cockpits      cockpits
	agents        []*agent
	witness       witness
	tree, linked  tree
	reach         Reach
	checkFailures float64
	// mishapRate is the chance of each small fault of an agent or a link. The last phase has none.
	mishapRate           float64
	draining             bool
	steady               bool // agents leave the files alone, and a task whose check runs
	crashAt, crashPoints int
	// Narrate, if set, hears what happens.
	Narrate func(Moment)
}

// NewWorld starts a hub and its agents. Runs that follow each other may share a system.
func NewWorld(system *engine.System, setup Setup) *World {
	return emptyWorld(system, setup).populate(setup.Agents)
}

func emptyWorld(system *engine.System, setup Setup) *World {
	w := &World{random: rand.New(rand.NewPCG(setup.Seed, 1)), mishapRate: setup.MishapRate, checkFailures: setup.CheckFailures}
	w.tree, w.linked, w.reach, w.crashAt = newTree(projectDir), newTree(linkedDir), newReach(), setup.CrashAt
	policy := routing.Default()
	w.trace.Reset()
	w.witness = newWitness(w)
	w.cockpits.begin(w, setup)
	w.server = newServer(w, system, hub.Settings{
		Config: setup.Config, Condenser: setup.Condenser, Snapshots: setup.Snapshots, Root: projectDir, Policy: func() *routing.Policy { return policy },
	})
	return w
}

func (w *World) populate(casts []Cast) *World {
	w.server.guard(w.server.start)
	w.console = newConsole(w)
	for _, cast := range casts {
		a := newAgent(w, cast)
		w.agents = append(w.agents, a)
		a.launch()
	}
	return w
}

// Advance lets d pass, or less if a property fails.
func (w *World) Advance(d time.Duration) {
	for limit := w.elapsed + d; w.witness.violation == nil; {
		due := w.next(limit)
		if due == nil {
			return
		}
		w.server.guard(due)
	}
}

// Violation returns the first property that failed, or nil.
func (w *World) Violation() *Violation { return w.witness.violation }

// Close ends the actors, so that the system can be used again.
func (w *World) Close() { w.server.halt() }

// mix adds something that happened to the trace hash.
func (w *World) mix(n uint64, data []byte) {
	var head [16]byte
	binary.LittleEndian.PutUint64(head[:], uint64(w.elapsed))
	binary.LittleEndian.PutUint64(head[8:], n)
	_, _ = w.trace.Write(head[:])
	_, _ = w.trace.Write(data)
}

func (w *World) chance(p float64) bool { return w.random.Float64() < p }

func (w *World) mishap() bool { return w.chance(w.mishapRate) }

// upTo returns a whole number of milliseconds from zero to limit.
func (w *World) upTo(limit time.Duration) time.Duration {
	return time.Duration(w.random.Int64N(limit.Milliseconds()+1)) * time.Millisecond
}

// lag returns how long a socket or a disk takes: little, and after a mishap much.
func (w *World) lag() time.Duration {
	if w.mishap() {
		return w.upTo(400 * time.Millisecond)
	}
	return w.upTo(3 * time.Millisecond)
}

func (w *World) agent(id envelope.PeerID) *agent {
	for _, a := range w.agents {
		if a.ID == id {
			return a
		}
	}
	return nil
}

// Passing implements engine.Watcher, as do Marked and Fired. A handler stores nothing, so a
// crash in it equals one before its commit.
func (w *World) Passing(name engine.Failpoint) {
	if name == engine.FailHandler {
		return
	}
	if w.crashPoints++; w.crashPoints == w.crashAt {
		w.Fired(name)
		panic(errCrash)
	}
}

// Marked counts a rare branch.
func (w *World) Marked(mark msg.Mark) { w.reach.Marks[mark]++ }

// Fired counts an injected error or crash.
func (w *World) Fired(name engine.Failpoint) {
	w.reach.Failpoints[name]++
	w.narratef(Faulted, hubLane, "", "%s fires", name)
}
