package sim

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"ahub/actors/engine"
	"ahub/protocol/config"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Scenario is a run as plain data.
type Scenario struct {
	Setup
	Steps []Step
}

// Setup is what a run starts from. Seed decides all that the steps leave open.
type Setup struct {
	Seed          uint64
	Config        config.Config
	Condenser     bool
	Snapshots     bool
	CheckFailures float64 // the chance that a check fails
	MishapRate    float64
	Agents        []Cast
}

// Cast describes one agent.
type Cast struct {
	ID         envelope.PeerID
	Kind       record.PeerKind
	Headless   bool
	PaceMs     int     // the longest that a model call or a tool takes
	Chattiness float64 // the chance that it answers a message
	Flakiness  float64 // how many times the mishap rate it rejects a delivery
}

// Op is something that people or the machine do to a hub.
type Op string

// The ops. Each is legal in any state, so any list of steps is a scenario.
const (
	OpSay       Op = "say"       // the console writes to Peer
	OpSend      Op = "send"      // Peer writes to Other, or to all if that is itself
	OpBurst     Op = "burst"     // Peer writes to Other many times
	OpAssign    Op = "assign"    // the console proposes a task for Peer
	OpPropose   Op = "propose"   // Peer proposes a task for Other, or claims it
	OpCancel    Op = "cancel"    // the console cancels a task
	OpReassign  Op = "reassign"  // the console gives a task to Peer, or escalates it
	OpPII       Op = "pii"       // the console proposes a task with PII, or moves one on
	OpRemember  Op = "remember"  // Peer saves a note
	OpFinish    Op = "finish"    // the console reports a task done
	OpRestore   Op = "restore"   // the console restores a lost edit
	OpUndo      Op = "undo"      // the console undoes a turn of Peer
	OpPause     Op = "pause"     // the console pauses Peer
	OpResume    Op = "resume"    // the console resumes Peer
	OpResolve   Op = "resolve"   // the console resolves a row of Peer
	OpCut       Op = "cut"       // Peer's connection breaks
	OpKill      Op = "kill"      // Peer's processes die, and are started again later
	OpQuit      Op = "quit"      // Peer exits in good order, and is started again later
	OpGhost     Op = "ghost"     // a replaced session of Peer speaks up
	OpCrash     Op = "crash"     // the hub is killed
	OpRestart   Op = "restart"   // the hub is stopped and started
	OpFailpoint Op = "failpoint" // a failpoint is armed
	OpFillDisk  Op = "fill-disk" // the disk is full for a while
	OpClockJump Op = "clock"     // the machine sleeps, or its clock is set back
)

// Ops lists every op, the ordinary ones as often as they should be drawn.
var Ops = []Op{
	OpSay, OpSay, OpSend, OpSend, OpSend, OpSend, OpBurst, OpAssign, OpAssign, OpPropose, OpPropose, OpCancel,
	OpReassign, OpPII, OpRemember, OpUndo, OpFinish, OpRestore, OpPause, OpResume, OpResume, OpResolve,
	OpCut, OpKill, OpQuit, OpGhost, OpCrash, OpRestart, OpFailpoint, OpFailpoint, OpFillDisk, OpClockJump,
}

var upsets = []Op{OpPII, OpCut, OpKill, OpQuit, OpCrash, OpRestart}

// Step is an op and the wait before it.
type Step struct {
	AfterMs     int
	Op          Op
	Peer, Other envelope.PeerID
	N           int // picks among the op's variants
}

// Generate returns the scenario of a seed: its own mix of peers, limits, workload and faults.
func Generate(seed uint64) Scenario {
	random := rand.New(rand.NewPCG(seed, 0))
	scenario := Scenario{Setup: GenerateSetup(seed)}
	pace := oneOf(random, 20, 300, 1500)
	// Leaving some ops out lets the others reach states that the full mix would break up.
	var ops []Op
	calm := random.IntN(2) == 0
	for _, op := range Ops {
		// Every upset lifts a silent cohort, so half the runs have few.
		kept := 0.8
		if calm && slices.Contains(upsets, op) {
			kept = 0.15
		}
		if random.Float64() < kept || op == OpSend {
			ops = append(ops, op)
		}
	}
	for range 20 + random.IntN(60) {
		scenario.Steps = append(scenario.Steps, Step{
			AfterMs: random.IntN(pace), Op: oneOf(random, ops...), N: random.IntN(1000),
			Peer: oneOf(random, scenario.Agents...).ID, Other: oneOf(random, scenario.Agents...).ID,
		})
	}
	return scenario
}

// GenerateSetup returns the setup of a seed.
func GenerateSetup(seed uint64) Setup {
	random := rand.New(rand.NewPCG(seed, 2))
	setup := Setup{Seed: seed, Config: config.Default(), Condenser: random.IntN(3) == 0, MishapRate: oneOf(random, 0, 0.01, 0.05, 0.1)}
	c := &setup.Config
	c.WatchdogMs, c.BatchMs, c.BatchMax = oneOf[int64](random, 5000, 20_000), oneOf[int64](random, 0, 500, 2000), oneOf(random, 1, 3, 8)
	c.QueueCap, c.MaxHops, c.Inference.DigestMinItems = oneOf(random, 4, 200), oneOf(random, 2, 8), 2
	if random.IntN(2) == 0 {
		c.Limits = config.Limits{}
	}
	setup.Snapshots, setup.CheckFailures = random.IntN(4) > 0, 0.3
	c.Checks.Implement, c.Tasks.ReleaseAfterMin, c.Snapshots.Keep = oneOf(random, "", "", "make test"), oneOf(random, 0, 0.05, 30), oneOf(random, 2, 20)
	if random.IntN(10) == 0 {
		c.Experiments.StaleNotices = config.DeliverStale
	}
	kinds := []record.PeerKind{record.KindClaude, record.KindCodex, record.KindMCP}
	if random.IntN(2) == 0 {
		c.Coordination, kinds = config.TurnFree, kinds[:oneOf(random, 2, 2, 2, 3)]
	}
	for n := range oneOf(random, 2, 2, 3, 3, 3, 4, 4, 2+random.IntN(7)) {
		kind := oneOf(random, kinds...)
		setup.Agents = append(setup.Agents, Cast{
			ID: envelope.PeerID(fmt.Sprintf("%s-%d", kind, n+1)), Kind: kind, Headless: kind == record.KindCodex && random.IntN(2) == 0,
			PaceMs: oneOf(random, 50, 500, 3000), Chattiness: oneOf(random, 0, 0.2, 0.5), Flakiness: oneOf(random, 1.0, 1, 8),
		})
	}
	return setup
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// Result is the outcome of a run.
type Result struct {
	Steps     uint64 // handler calls of the actors
	Trace     uint64 // a hash of every commit and reply, with its time
	Violation *Violation
	Reach     Reach
}

// Play runs the scenario's steps in w, and then the last phase.
func (s Scenario) Play(w *World) Result {
	for _, step := range s.Steps {
		w.Apply(step)
	}
	w.Drain()
	w.Close()
	return Result{Steps: w.server.steps, Trace: w.trace.Sum64(), Violation: w.Violation(), Reach: w.reach}
}

// Run plays the scenario in a world of its own.
func (s Scenario) Run(system *engine.System) Result { return s.Play(NewWorld(system, s.Setup)) }
