package sim

import (
	"math/rand/v2"
	"slices"
)

// Part is something of a written scenario that its seed may change.
type Part string

// The parts. Without any, a seed picks only latencies, the agents' choices and the mishaps.
const (
	Times  Part = "times"  // each wait before a step, from none to twice as long
	Peers  Part = "peers"  // each peer's pace, chattiness and flakiness
	Limits Part = "limits" // the queue's, the batch's, the hops' and the watchdog's
	Faults Part = "faults" // the mishap rate, and fault steps among the written ones
)

var parts = []Part{Times, Peers, Limits, Faults}

// Reseeded returns the run of the scenario that a seed picks. It has nothing left to vary.
func (s Scenario) Reseeded(seed uint64) Scenario {
	vary := s.Vary
	if s.Seed, s.Vary = seed, nil; len(vary) == 0 {
		return s
	}
	random, drawn := rand.New(rand.NewPCG(seed, 3)), GenerateSetup(seed)
	s.Steps, s.Agents = slices.Clone(s.Steps), slices.Clone(s.Agents)
	if slices.Contains(vary, Times) {
		for i := range s.Steps {
			s.Steps[i].AfterMs = random.IntN(2*s.Steps[i].AfterMs + 1)
		}
	}
	if slices.Contains(vary, Peers) {
		for i := range s.Agents {
			s.Agents[i].drawManners(random)
		}
	}
	if c, d := &s.Config, drawn.Config; slices.Contains(vary, Limits) {
		c.WatchdogMs, c.BatchMs, c.BatchMax, c.QueueCap, c.MaxHops, c.Limits = d.WatchdogMs, d.BatchMs, d.BatchMax, d.QueueCap, d.MaxHops, d.Limits
	}
	if slices.Contains(vary, Faults) {
		s.MishapRate, s.Steps = drawn.MishapRate, s.withFaults(random)
	}
	return s
}

var faultOps = slices.DeleteFunc(slices.Clone(Ops), func(op Op) bool { return !op.Form().Fault })

// withFaults puts a fault before about every fourth step, and keeps the time of each.
func (s Scenario) withFaults(random *rand.Rand) (steps []Step) {
	room := MaxSteps - len(s.Steps)
	for _, step := range s.Steps {
		if random.IntN(4) == 0 && room > 0 {
			fault := s.drawStep(random, faultOps, step.AfterMs+1)
			steps, step.AfterMs, room = append(steps, fault), step.AfterMs-fault.AfterMs, room-1
		}
		steps = append(steps, step)
	}
	return steps
}
