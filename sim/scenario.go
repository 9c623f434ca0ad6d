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
	About string
	Setup
	Steps  []Step
	Expect []Expectation
	Vary   []Part // what Reseeded may change
}

func (s *Scenario) peers() (ids []string) {
	for _, cast := range s.Agents {
		ids = append(ids, string(cast.ID))
	}
	return ids
}

// CrashingAt returns the scenario with a crash at one crash point, and without expectations.
func (s Scenario) CrashingAt(point int) Scenario {
	s.CrashAt, s.Expect = point, nil
	return s
}

// Setup is what a run starts from. Seed decides all that the steps leave open.
type Setup struct {
	Seed          uint64
	Config        config.Config
	Condenser     bool
	Snapshots     bool
	CheckFailures float64 // the chance that a check fails
	MishapRate    float64
	CrashAt       int // if not zero, the hub dies at this one of the crash points that it passes
	Cockpits      int
	Agents        []Cast
}

// Cast describes one agent.
type Cast struct {
	ID         envelope.PeerID
	Kind       record.PeerKind
	Headless   bool
	Linked     bool // it works in the linked worktree
	Willing    bool // it declines no task and rejects no review
	Negotiates bool // it writes to the other owner when an overlap notice asks for that
	Lengths    Lengths
	PaceMs     int     // the longest that a model call or a tool takes
	Chattiness float64 // the chance that it answers a message
	Flakiness  float64 // how many times the mishap rate it rejects a delivery
}

func (c *Cast) hubRun() bool { return c.Kind == record.KindACP || c.Kind.Worker() }

// Ops lists every op, the ordinary ones as often as they should be drawn.
var Ops = []Op{
	OpSay, OpSay, OpSend, OpSend, OpSend, OpSend, OpBurst, OpAssign, OpAssign, OpPropose, OpPropose, OpCancel,
	OpReassign, OpPII, OpRemember, OpUndo, OpFinish, OpRestore, OpPause, OpResume, OpResume, OpResolve, OpQuota, OpBudget, OpDispatch,
	OpCut, OpKill, OpQuit, OpGhost, OpCrash, OpRestart, OpUpgrade, OpFailpoint, OpFailpoint, OpFillDisk, OpClockJump,
}

var upsets = []Op{OpPII, OpCut, OpKill, OpQuit, OpCrash, OpRestart, OpUpgrade}

// Generate returns the scenario of a seed: its own mix of peers, limits, workload and faults.
// Most are short, since those try more mixes in the same time; one in eight is long.
func Generate(seed uint64) Scenario {
	random := rand.New(rand.NewPCG(seed, 4))
	if random.IntN(8) == 0 {
		return GenerateSteps(seed, 40+random.IntN(100))
	}
	return GenerateSteps(seed, 8+random.IntN(32))
}

// GenerateSteps is Generate with a given number of steps.
func GenerateSteps(seed uint64, steps int) Scenario {
	random := rand.New(rand.NewPCG(seed, 0))
	scenario := Scenario{Setup: GenerateSetup(seed)}
	if trees := rand.New(rand.NewPCG(seed, 5)); trees.IntN(8) == 0 {
		for i := range scenario.Agents {
			scenario.Agents[i].Linked = trees.IntN(2) == 0
		}
	}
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
	for range steps {
		scenario.Steps = append(scenario.Steps, scenario.drawStep(random, ops, pace))
	}
	return scenario
}

func (s *Setup) drawStep(random *rand.Rand, ops []Op, withinMs int) Step {
	step := Step{AfterMs: random.IntN(withinMs), Op: oneOf(random, ops...)}.vary(random.IntN(1000))
	step.Peer, step.Other = oneOf(random, s.Agents...).ID, oneOf(random, s.Agents...).ID
	return step
}

func (c *Cast) drawManners(random *rand.Rand) {
	c.PaceMs, c.Chattiness, c.Flakiness = oneOf(random, 50, 500, 3000), oneOf(random, 0, 0.2, 0.5), oneOf(random, 1.0, 1, 8)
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
	if random.IntN(3) == 0 {
		kinds = append(slices.Clone(kinds), record.KindPi, record.KindLocal, record.KindLocal, oneOf(random, record.KindACP, record.KindPi))
	}
	c.Approvals.TimeoutS, c.Budget.CheckpointTimeoutS = 30, oneOf(random, 2, 90)
	c.Budget.WaitMaxMin = oneOf[float64](random, 0, 0, 30)
	for n := range oneOf(random, 2, 2, 3, 3, 3, 4, 4, 2+random.IntN(7)) {
		kind := oneOf(random, kinds...)
		cast := Cast{ID: envelope.PeerID(fmt.Sprintf("%s-%d", kind, n+1)), Kind: kind, Headless: kind == record.KindCodex && random.IntN(2) == 0}
		cast.drawManners(random)
		setup.Agents = append(setup.Agents, cast)
	}
	if random.IntN(16) == 0 { // each costs a fresh reading of the store for every commit
		setup.Cockpits = 1 + random.IntN(2)
	}
	return setup
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// Result is the outcome of a run.
type Result struct {
	Seed        uint64
	CrashAt     int
	CrashPoints int    // how many it passed
	Inputs      uint64 // requests, timers and job results that the hub admitted
	Steps       uint64 // handler calls of the actors
	Trace       uint64 // a hash of every commit and reply, with its time
	Violation   *Violation
	Reach       Reach
}

// Play runs the scenario's steps in w, and then the last phase.
func (s Scenario) Play(w *World) Result {
	for _, step := range s.Steps {
		w.Apply(step)
	}
	w.Drain()
	for _, expectation := range s.Expect {
		expectation.check(w)
	}
	w.Close()
	return Result{
		Seed: s.Seed, CrashAt: s.CrashAt, CrashPoints: w.crashPoints,
		Inputs: w.server.inputs, Steps: w.server.steps, Trace: w.trace.Sum64(), Violation: w.Violation(), Reach: w.reach,
	}
}

// Tell is Run that also returns what happened.
func (s Scenario) Tell() (result Result, moments []Moment) {
	w := NewWorld(engine.NewSystem(), s.Setup)
	w.Narrate = func(m Moment) { moments = append(moments, m) }
	result = s.Play(w)
	return result, moments
}

// Run plays the scenario in a world of its own.
func (s Scenario) Run(system *engine.System) Result { return s.Play(NewWorld(system, s.Setup)) }
