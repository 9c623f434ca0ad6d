package sim

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"ahub/actors/engine"
	"ahub/protocol/config"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

// Comparison is what one workload costs scripted agents in each mode.
type Comparison struct {
	Runs          int     `json:"runs"` // in each mode
	Turns         Measure `json:"turns"`
	WastedTurns   Measure `json:"wasted_turns"`
	InjectedBytes Measure `json:"injected_bytes"`
	SettleSeconds Measure `json:"settle_seconds"`
	Approved      Measure `json:"tasks_approved"`
	SilentCohorts Measure `json:"silent_cohorts"`
}

// Measure is one number in both modes.
type Measure struct {
	Advisory Side `json:"advisory"`
	TurnFree Side `json:"turn_free"`
}

// Side is a measure in one mode.
type Side struct {
	Mean  float64 `json:"mean"`
	Lower int     `json:"lower_in"` // the seeds with which it was below the other mode's
}

func (m *Measure) add(run int, advisory, turnFree float64) {
	m.Advisory.add(run, advisory, turnFree)
	m.TurnFree.add(run, turnFree, advisory)
}

func (s *Side) add(run int, own, other float64) {
	if s.Mean += (own - s.Mean) / float64(run); own < other {
		s.Lower++
	}
}

// Compare runs a workload in both modes with each seed, until they or ctx end. A run that breaks
// a property measures nothing, so that is an error.
func Compare(ctx context.Context, workload Scenario, first, last uint64) (c Comparison, err error) {
	system := engine.NewSystem()
	for seed := first; ctx.Err() == nil; seed++ {
		var costs []cost
		for _, mode := range []config.Coordination{config.Advisory, config.TurnFree} {
			run := workload.Reseeded(seed)
			run.Config.Coordination = mode
			spent, violation := measure(system, run)
			if violation != nil {
				return c, fmt.Errorf("seed %d in %s mode broke %w", seed, mode, violation)
			}
			costs = append(costs, spent)
		}
		if c.add(costs[0], costs[1]); seed == last {
			return c, nil
		}
	}
	return c, fmt.Errorf("interrupted after %d seeds", c.Runs)
}

func (c *Comparison) add(advisory, turnFree cost) {
	c.Runs++
	c.Turns.add(c.Runs, advisory.turns, turnFree.turns)
	c.WastedTurns.add(c.Runs, advisory.wasted, turnFree.wasted)
	c.InjectedBytes.add(c.Runs, advisory.injected, turnFree.injected)
	c.SettleSeconds.add(c.Runs, advisory.settleSeconds, turnFree.settleSeconds)
	c.Approved.add(c.Runs, advisory.approved, turnFree.approved)
	c.SilentCohorts.add(c.Runs, advisory.silent, turnFree.silent)
}

// cost is the measures of one run.
type cost struct{ turns, wasted, injected, settleSeconds, approved, silent float64 }

func measure(system *engine.System, workload Scenario) (spent cost, violation *Violation) {
	w := NewWorld(system, workload.Setup)
	began := w.now()
	for i, step := range workload.Steps {
		if w.Apply(step); i == 0 {
			began = w.now()
		}
	}
	w.awaitRest()
	violation = Scenario{}.Play(w).Violation
	spent = costIn(w.witness.events, began.Time())
	for _, a := range w.agents {
		spent.injected += float64(a.bytesRead)
	}
	return spent, violation
}

// awaitRest lets the work end by itself, since the last phase would cut it short.
func (w *World) awaitRest() {
	atWork := func(a *agent) bool { return a.timeLeft() > 0 }
	for limit := w.elapsed + maxTime; w.elapsed < limit && w.Violation() == nil; {
		before := len(w.witness.events)
		if w.Advance(2 * time.Minute); len(w.witness.events) == before && !slices.ContainsFunc(w.agents, atWork) {
			return
		}
	}
}

func costIn(events []byte, began time.Time) (spent cost) {
	fruitless := map[envelope.PeerID]bool{} // its latest turn has moved no task so far
	for line := range bytes.Lines(events) {
		header := decode[event.Header](line)
		switch header.Type {
		case event.TurnStart{}.Type():
			fruitless[decode[event.TurnStart](line).Peer] = true
			spent.turns++
			spent.wasted++
		case event.Cohort{}.Type():
			if e := decode[event.Cohort](line); e.Silent && e.Event == "formed" {
				spent.silent++
			}
		case event.Task{}.Type():
			e := decode[event.Task](line)
			if fruitless[e.By] {
				fruitless[e.By] = false
				spent.wasted--
			}
			if e.State == record.Approved {
				spent.approved++
			}
			fallthrough
		case event.TurnEnd{}.Type():
			spent.settleSeconds = max(spent.settleSeconds, must(time.Parse(event.TimeLayout, header.At)).Sub(began).Seconds())
		}
	}
	return spent
}
