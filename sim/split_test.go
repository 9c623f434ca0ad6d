package sim

import (
	"strings"
	"testing"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

func (s *stage) handOut(owner envelope.PeerID, paths ...string) envelope.TaskID {
	s.t.Helper()
	return do(s.user, control.Propose{Title: s.witness.newToken(), Owner: owner, Refs: record.Refs{Paths: paths}}).ID
}

// timedTask has p accept a task after ten seconds, and call done after work.
func (p *player) timedTask(work time.Duration) envelope.TaskID {
	p.stage.t.Helper()
	id := p.stage.handOut(p.hello.Peer)
	p.stage.Advance(10 * time.Second)
	do(p, control.Accept{Task: id})
	p.stage.Advance(work)
	do(p, control.Finish{Task: id, Summary: "done"})
	return id
}

// measuredPair returns two peers with five measured tasks each, those of a with 100 s of work.
func measuredPair(t *testing.T, workOfB time.Duration) (s *stage, a, b *player) {
	t.Helper()
	s = newStage(t)
	a, b = s.attach("a", record.KindMCP), s.attach("b", record.KindMCP)
	for range 5 {
		a.timedTask(100 * time.Second)
		b.timedTask(workOfB)
	}
	s.Advance(time.Minute)
	return s, a, b
}

func (s *stage) splits() (splits []event.Split) {
	s.settle()
	for line := range strings.Lines(string(s.witness.events)) {
		if strings.Contains(line, `"type":"split"`) {
			splits = append(splits, event.Split{})
			must(0, codec.Unmarshal([]byte(line), &splits[len(splits)-1]))
		}
	}
	return splits
}

// wantSplitTrace requires words in the explanation of a task.
func (s *stage) wantSplitTrace(id envelope.TaskID, words ...string) {
	s.t.Helper()
	trace := strings.Join(do(s.user, control.Explain{Task: id}).Trace, "\n")
	for _, word := range words {
		if !strings.Contains(trace, word) {
			s.t.Fatalf("%q is missing in:\n%s", word, trace)
		}
	}
}

// overlapping hands b and then a a task in one file, and returns that of a.
func (s *stage) overlapping() envelope.TaskID {
	s.handOut("b", "x.go")
	return s.handOut("a", "x.go")
}

func TestASplitPredictionChangesNoOwner(t *testing.T) {
	for workOfB, verdict := range map[time.Duration]event.SplitVerdict{120 * time.Second: event.SplitSooner, 400 * time.Second: event.SingleSooner} {
		s, _, _ := measuredPair(t, workOfB)
		s.handOut("a", "x.go")
		routed := s.handOut("", "x.go")
		splits := s.splits()
		want(t, "split events", len(splits), 1)
		want(t, "the task", splits[0].Task, routed)
		want(t, "the verdict", splits[0].Verdict, verdict)
		want(t, "the best alone", splits[0].Single, "a")
		want(t, "its seconds", int(splits[0].SingleS), 210)
		want(t, "the seconds of a split", int(splits[0].SplitS), 10+int(workOfB.Seconds()))
		want(t, "the routed owner", s.task(routed).Owner, "b")
		s.wantSplitTrace(routed, splits[0].Trace...)
	}
}

func TestASplitIsPredictedOnlyWhenACohortFormsOrChanges(t *testing.T) {
	s := newStage(t)
	a, _, _ := s.attach("a", record.KindMCP), s.attach("b", record.KindMCP), s.attach("c", record.KindMCP)
	s.handOut("b", "x.go")
	id := s.handOut("a", "y.go")
	want(t, "splits without an overlap", len(s.splits()), 0)
	do(a, control.Accept{Task: id, Plan: record.Plan{Paths: []string{"x.go"}}})
	want(t, "splits once a plan overlaps", len(s.splits()), 1)
	do(a, control.Accept{Task: id, Plan: record.Plan{Paths: []string{"x.go", "z.go"}}})
	want(t, "splits after a plan that changes no cohort", len(s.splits()), 1)
	do(s.user, control.Assign{Task: id, Peer: "c"})
	want(t, "splits after a new owner", len(s.splits()), 2)
	a.claim("x.go")
	want(t, "splits after a third task joined", len(s.splits()), 3)
}

func TestASplitNeedsBothPeersFreeForIt(t *testing.T) {
	s, a, b := measuredPair(t, 100*time.Second)
	do(a, control.TurnStarted{Turn: "earlier"})
	s.settle()
	id := s.overlapping()
	want(t, "the reason", s.splits()[0].Reason, "a is busy")
	do(a, control.TurnEnded{Turn: "earlier", Ending: control.EndCompleted})
	do(a, control.TurnStarted{Turn: "taking"})
	s.wantSplitTrace(id, "a: busy", "verdict: split")
	extra := s.handOut("a")
	s.wantSplitTrace(id, "since a has other open work")
	do(s.user, control.Cancel{Task: extra})
	s.wantSplitTrace(id, "verdict: split")
	do(b, control.Accept{Task: id - 1})
	s.wantSplitTrace(id, "since b has other open work")
}

func TestWhatASplitPredictionObserves(t *testing.T) {
	const unchanged, failedUnmeasured = "5 observed, 5 measured, 0 failed", "6 observed, 5 measured, 1 failed"
	const unmeasured = "6 observed, 5 measured, 0 failed"
	for name, test := range map[string]struct {
		play func(s *stage, a *player)
		want string
	}{
		"a claim": {func(_ *stage, a *player) { do(a, control.Finish{Task: a.claim().ID, Summary: "done"}) }, unchanged},
		"another class": {func(s *stage, a *player) {
			do(a, control.Finish{Task: do(s.user, control.Propose{Title: "t", Owner: "a", Class: record.ClassTest}).ID, Summary: "done"})
		}, unchanged},
		"a cancelled task":         {func(s *stage, _ *player) { do(s.user, control.Cancel{Task: s.handOut("a")}) }, unchanged},
		"a done without an accept": {func(s *stage, a *player) { do(a, control.Finish{Task: s.handOut("a"), Summary: "done"}) }, unmeasured},
		"a done by the console": {func(s *stage, a *player) {
			do(s.user, control.Finish{Task: do(a, control.Accept{Task: s.handOut("a")}).ID, Summary: "done"})
		}, unmeasured},
		"a decline":     {func(s *stage, a *player) { do(a, control.Decline{Task: s.handOut("a")}) }, failedUnmeasured},
		"an escalation": {func(s *stage, _ *player) { do(s.user, control.Escalate{Task: s.handOut("a")}) }, failedUnmeasured},
		"a release": {func(s *stage, a *player) {
			s.handOut("a")
			a.end()
			s.Advance(time.Hour)
			s.attach("a", record.KindMCP)
		}, failedUnmeasured},
		"a rejection": {func(s *stage, a *player) {
			do(s.user, control.Review{Task: a.timedTask(time.Second), Verdict: "changes_requested"})
		}, "6 observed, 6 measured, 1 failed"},
		"many tasks": {func(_ *stage, a *player) {
			for range 60 {
				a.timedTask(time.Second)
			}
		}, "50 observed, 50 measured, 0 failed\n  a: median orientation 10"},
		"a restart": {func(s *stage, _ *player) { s.restart() }, "0 observed"},
	} {
		t.Run(name, func(t *testing.T) {
			s, a, _ := measuredPair(t, 100*time.Second)
			test.play(s, a)
			s.wantSplitTrace(s.overlapping(), "other open, "+test.want)
			if first := s.splits()[0].Trace[1]; !strings.HasPrefix(first, "a: ") || !strings.Contains(first, strings.Split(test.want, "\n")[0]) {
				t.Fatalf("the event says %q, want %q", first, test.want)
			}
		})
	}
}

func TestATaskIsNeverItsOwnObservation(t *testing.T) {
	s, _, b := measuredPair(t, 100*time.Second)
	s.handOut("b", "x.go")
	id := do(b, control.Decline{Task: s.handOut("b", "x.go")}).ID
	s.wantSplitTrace(id, "b: idle, 0 other open, 5 observed, 5 measured, 0 failed")
	s.wantSplitTrace(id-1, "b: idle, 0 other open, 6 observed, 5 measured, 1 failed")
}

func TestAFailedCheckIsAFailureAndNotWork(t *testing.T) {
	s := newStage(t, func(setup *Setup) { setup.Config.Checks.Implement = "make test" })
	a, _ := s.attach("a", record.KindMCP), s.attach("b", record.KindMCP)
	s.checkFailures = 1
	id := a.timedTask(7 * time.Second)
	s.Advance(time.Minute)
	do(a, control.Finish{Task: id, Summary: "again"})
	s.wantSplitTrace(s.overlapping(), "1 observed, 1 measured, 1 failed", "median work 7")
}

func TestAnUnresolvedIntegrationIsAFailureAndNotWork(t *testing.T) {
	s := newStage(t, func(setup *Setup) { setup.Config.Coordination = config.TurnFree })
	a, b := s.attach("a", record.KindCodex), s.attach("b", record.KindCodex)
	for _, p := range []*player{a, b} {
		probe := do(p, control.Boundary{Phase: control.TurnBegins, Via: control.ViaSteer})
		do(p, control.FactReceipt{Fact: probe.ID, Fate: control.FactReadBack})
	}
	id := s.overlapping()
	do(b, control.TurnStarted{Turn: "endless"})
	do(b, control.Finish{Task: id - 1, Summary: "done"})
	do(a, control.Accept{Task: id})
	for _, answer := range []string{"1 of 3", "2 of 3", "3 of 3", "unresolved"} {
		s.Advance(7 * time.Second)
		if text := do(a, control.Finish{Task: id, Summary: "done"}).Text; !strings.Contains(text, answer) {
			t.Fatalf("the done was answered %q, want %q", text, answer)
		}
	}
	s.wantSplitTrace(s.overlapping(), "a: idle, 0 other open, 1 observed, 1 measured, 1 failed", "median work 7")
}
