package sim

import (
	"fmt"
	"time"

	"ahub/actors/msg"
)

// StartJob implements engine.Host. A job acts some time after it is started, and its result takes
// a little longer. A crash loses both.
func (s *server) StartJob(owner msg.Address, job msg.Job) {
	w := s.world
	took, lane := 100*time.Millisecond+w.upTo(time.Second), ""
	switch job := job.(type) {
	case msg.Snapshot:
		took, lane = w.upTo(20*time.Millisecond), "snapshots of "+string(job.Peer)
	case msg.Observe:
		took, lane = w.upTo(2*time.Millisecond), "observations"
		s.observing++
	case msg.RunCheck:
		lane = "checks"
		w.witness.checkStarted(job)
	}
	if w.mishap() {
		took *= 20
	}
	// The jobs of one lane run one after another.
	acts := max(w.elapsed, s.lanes[lane]) + took
	returns := acts + w.lag()
	if lane != "" {
		s.lanes[lane] = returns
	}
	var result msg.Message
	s.later(acts-w.elapsed, func() { result = s.perform(job) })
	s.later(returns-w.elapsed, func() {
		if lane == "observations" {
			s.observing--
		}
		s.admit(s.engine.JobResult(owner, job, result))
	})
}

func (s *server) perform(job msg.Job) msg.Message {
	w := s.world
	if w.mishap() {
		w.witness.upsets++
		return job.Failed("the simulated job failed")
	}
	switch job := job.(type) {
	case msg.Condense:
		return msg.Condensed{ID: job.ID, Summary: fmt.Sprintf("a summary of %d messages", len(job.Messages))}
	case msg.Triage:
		w.witness.contained("a request for triage", []byte(job.Title+job.Detail))
		return msg.Triaged{Task: job.Task, Answer: oneOf(w.random, "implement", "Test.", "review", "no idea")}
	case msg.Announce:
		w.witness.contained("a desktop notice", []byte(job.Text))
		return msg.Announced{}
	case msg.Snapshot:
		w.witness.checkRunsFor(job.Peer, "a snapshot", job.WorkTree)
		return w.treeAt(job.WorkTree).snapshot(job)
	case msg.Observe:
		return w.treeAt(job.Linked).observe(job)
	case msg.Reinstate:
		return w.treeAt(job.Case.Linked).reinstate(job)
	case msg.Restore:
		result, undone := w.treeAt(job.WorkTree).restore(job)
		w.witness.undid(job.Turn, undone)
		return result
	case msg.RunCheck:
		if w.chance(w.checkFailures) {
			return msg.Checked{Entry: job.Entry, Outcome: "exit status 1", Tail: "FAIL: a test\nwith " + piiText}
		}
		return msg.Checked{Entry: job.Entry, Passed: true}
	default:
		panic(fmt.Sprintf("the simulator cannot run a %T", job))
	}
}
