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
}

func (s *Scenario) peers() (ids []string) {
	for _, cast := range s.Agents {
		ids = append(ids, string(cast.ID))
	}
	return ids
}

// Reseeded returns the scenario with other timings, choices and mishaps.
func (s Scenario) Reseeded(seed uint64) Scenario {
	s.Seed = seed
	return s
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
	Agents        []Cast
}

// Cast describes one agent.
type Cast struct {
	ID         envelope.PeerID
	Kind       record.PeerKind
	Headless   bool
	Willing    bool    // it declines no task and rejects no review
	PaceMs     int     // the longest that a model call or a tool takes
	Chattiness float64 // the chance that it answers a message
	Flakiness  float64 // how many times the mishap rate it rejects a delivery
}

// Ops lists every op, the ordinary ones as often as they should be drawn.
var Ops = []Op{
	OpSay, OpSay, OpSend, OpSend, OpSend, OpSend, OpBurst, OpAssign, OpAssign, OpPropose, OpPropose, OpCancel,
	OpReassign, OpPII, OpRemember, OpUndo, OpFinish, OpRestore, OpPause, OpResume, OpResume, OpResolve,
	OpCut, OpKill, OpQuit, OpGhost, OpCrash, OpRestart, OpFailpoint, OpFailpoint, OpFillDisk, OpClockJump,
}

var upsets = []Op{OpPII, OpCut, OpKill, OpQuit, OpCrash, OpRestart}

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
		step := Step{AfterMs: random.IntN(pace), Op: oneOf(random, ops...)}.vary(random.IntN(1000))
		step.Peer, step.Other = oneOf(random, scenario.Agents...).ID, oneOf(random, scenario.Agents...).ID
		scenario.Steps = append(scenario.Steps, step)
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
	Seed        uint64
	CrashAt     int
	CrashPoints int    // how many it passed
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
		Steps: w.server.steps, Trace: w.trace.Sum64(), Violation: w.Violation(), Reach: w.reach,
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
