package sim

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"
)

// Timings is the peers and the work of a real hub, as its events tell them.
type Timings struct {
	Lines   int      // how far the file was read; a hub may add more
	LeftOut []string // what a person should know is missing
	setup   Setup
	steps   []timedStep
}

type timedStep struct {
	at time.Duration
	Step
}

// UnderFaults returns the recorded work with the faults that a seed picks.
func (t *Timings) UnderFaults(seed uint64) Scenario {
	random := rand.New(rand.NewPCG(seed, 3))
	steps, end := slices.Clone(t.steps), t.steps[len(t.steps)-1].at
	for range 1 + random.IntN(4+len(steps)/4) {
		// Most of a recording is idle, so a fault follows a step: at once, or in the work that it starts.
		within := oneOf(random, 20, 2000, 60_000)
		at := min(oneOf(random, t.steps...).at+time.Duration(random.IntN(within))*time.Millisecond, end)
		fault := Step{Op: oneOf(random, faultOps...), Peer: oneOf(random, t.setup.Agents...).ID}.vary(random.IntN(1000))
		steps = append(steps, timedStep{at, fault})
	}
	scenario := t.scenario(steps).Reseeded(seed)
	scenario.MishapRate = oneOf(random, 0, 0.01, 0.05)
	return scenario
}

// Workload returns the recorded work for Compare. What agents write to each other depends on the
// mode, so they negotiate in place of the recorded messages.
func (t *Timings) Workload() Scenario {
	scenario := t.scenario(slices.DeleteFunc(slices.Clone(t.steps), func(s timedStep) bool { return s.Op == OpSend }))
	for i := range scenario.Agents {
		scenario.Agents[i].Negotiates = true
	}
	return scenario
}

func (t *Timings) scenario(steps []timedStep) Scenario {
	scenario := Scenario{Setup: t.setup}
	scenario.Agents = slices.Clone(t.setup.Agents)
	slices.SortStableFunc(steps, func(a, b timedStep) int { return cmp.Compare(a.at, b.at) })
	var now time.Duration
	for _, step := range steps {
		step.AfterMs, now = int((step.at - now).Milliseconds()), step.at
		scenario.Steps = append(scenario.Steps, step.Step)
	}
	return scenario
}
