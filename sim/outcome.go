package sim

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ahub/actors/engine"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Outcome is what can be observed of a run, a line for each fact, without ids and times.
type Outcome []string

// Portable returns the scenario as both a simulated and a real hub can play it. Nothing in it waits
// for the hub's own clock or for git, and it expects no marks, which a real hub does not show.
func (s Scenario) Portable() (Scenario, error) {
	if s.MishapRate > 0 || s.CheckFailures > 0 || s.CrashAt > 0 || s.Cockpits > 0 || s.Condenser {
		return s, errors.New("its world exists only in the simulator")
	}
	for _, step := range s.Steps {
		if slices.Contains([]Op{OpGhost, OpFillDisk, OpClockJump, OpQuota}, step.Op) {
			return s, fmt.Errorf("%s exists only in the simulator", step.Op)
		}
	}
	s.Config.BatchMs, s.Config.Snapshots.Enabled, s.Snapshots = 0, false, false
	s.Expect = slices.DeleteFunc(slices.Clone(s.Expect), func(e Expectation) bool { return e.Counter == "mark" })
	return s, nil
}

// Simulated plays a portable scenario in the simulator.
func (s Scenario) Simulated() (Outcome, *Violation) {
	w := s.observed(nil)
	if result := s.Play(w); result.Violation != nil {
		return nil, result.Violation
	}
	remains := Remains{Events: w.witness.events}
	must(0, w.server.disk.reader().Scan("", engine.Ascending, func(key string, value []byte) bool {
		remains.Records = append(remains.Records, engine.Write{Key: key, Value: value})
		return true
	}))
	return s.outcome(w, remains)
}

// Live plays a portable scenario against a real hub, with the simulator's agents and console.
func (s Scenario) Live(daemon Daemon) (Outcome, *Violation) {
	w := s.observed(daemon)
	for _, step := range s.Steps {
		w.Apply(step)
	}
	if w.server.live.drain(); w.Violation() != nil {
		return nil, w.Violation()
	}
	remains := daemon.Remains()
	for _, name := range engine.Failpoints {
		if bytes.Contains(remains.Log, fmt.Appendf(nil, "%v at %s", engine.ErrInjected, name)) {
			w.Fired(name)
		}
	}
	return s.outcome(w, remains)
}

// observed returns a world that keeps its clients' testimony, and whose agents make no races.
func (s Scenario) observed(daemon Daemon) *World {
	w := emptyWorld(engine.NewSystem(), s.Setup)
	w.witness.testimony, w.steady = &Testimony{}, true
	if daemon != nil {
		w.server.live = &live{world: w, daemon: daemon}
	}
	return w.populate(s.Agents)
}

// outcome audits the end of a run, checks the scenario's expectations on it, and describes it.
func (s Scenario) outcome(played *World, remains Remains) (Outcome, *Violation) {
	world := audited(s.Config, remains, *played.witness.testimony)
	world.reach = played.reach
	for _, expectation := range s.Expect {
		expectation.check(world)
	}
	if world.Violation() != nil {
		return nil, world.Violation()
	}
	w := &world.witness
	meta := must(engine.Get[record.Meta](world.server.disk.reader(), record.MetaKey))
	lines := Outcome{fmt.Sprintf("the hub ran %d times, the last after a crash: %t", meta.Run, meta.AfterCrash)}
	for _, cast := range s.Agents {
		lines = append(lines, w.mailOf(cast.ID, played.witness.testimony.Reads)...)
	}
	for _, id := range slices.Sorted(maps.Keys(w.stored)) {
		task := w.stored[id]
		lines = append(lines, fmt.Sprintf("task #%d is %s, with the owner %q and the reviewer %q", id, task.State, task.Owner, task.Reviewer))
	}
	// How many turns an agent takes is its own choice, so their events and empty answers are left out.
	maps.DeleteFunc(w.messages, func(_ string, m *record.Message) bool { return m.Priority == envelope.FYI && w.byToken[m.Body] == "" })
	lines = append(lines, fmt.Sprintf("%d messages", len(w.messages)))
	for _, kind := range []string{"overflow", "undeliverable", "stale", "overlap", "cohort"} {
		lines = append(lines, fmt.Sprintf("%d %s events", counterOf("events").count(world, kind), kind))
	}
	return lines, nil
}

// mailOf tells what a peer read, in order, and how the rows of each of its messages ended.
func (w *witness) mailOf(peer envelope.PeerID, reads []Reading) (lines []string) {
	for _, reading := range reads {
		if reading.Peer == peer {
			for _, m := range sightings(reading.Delivery.Text) {
				lines = append(lines, fmt.Sprintf("%s read %s", peer, gist(w.messages[m.id])))
			}
		}
	}
	var endings []string
	for _, row := range w.rows {
		if row.Peer == peer {
			for _, item := range row.Items {
				endings = append(endings, fmt.Sprintf("%s has a row that is %s (%s) for %s", peer, row.State, cmp.Or(row.Reason, "no reason"), gist(w.messages[item.ID])))
			}
		}
	}
	slices.Sort(endings)
	return append(lines, endings...)
}

// gist keeps a message's first line. In the rest, the hub quotes what agents chose at random.
func gist(m *record.Message) string {
	first, _, _ := strings.Cut(m.Body, "\n")
	return fmt.Sprintf("%s %s from %s: %s", m.Priority, m.Kind, m.From, first)
}
