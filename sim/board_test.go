package sim

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ahub/actors/engine"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

func (p *player) claim(paths ...string) control.TaskResult {
	p.stage.t.Helper()
	return do(p, control.Propose{Title: p.stage.witness.newToken(), Owner: p.hello.Peer, Refs: record.Refs{Paths: paths}})
}

func (s *stage) task(id envelope.TaskID) control.Task { return do(s.user, control.ShowTask{Task: id}) }

func TestAStaleNoticeIsDroppedAfterARestartUnlessTheExperimentDeliversIt(t *testing.T) {
	for _, fate := range []config.StaleNotices{config.DropStale, config.DeliverStale} {
		s := newStage(t, func(setup *Setup) { setup.Config.Experiments.StaleNotices = fate })
		a, b, c := s.attach("a", record.KindMCP), s.attach("b", record.KindMCP), s.attach("c", record.KindMCP)
		a.claim("src/**")
		if text := b.claim("src/a.go").Text; !strings.Contains(text, "Overlaps task #1 (owner a) on: src/a.go") {
			t.Fatalf("the claim was answered %q", text)
		}
		c.claim("src/c.go")
		do(a, control.Finish{Task: 1, Summary: "renamed it\nand more"})
		do(b, control.Finish{Task: 2, Summary: "done"})
		s.restart()
		if box := b.listen(record.RouteInbox); fate == config.DropStale {
			box.lacks("has finished task #1")
			want(t, "stale events", s.events(`"type":"stale"`), 1)
		} else {
			box.has("has finished task #1")
		}
		c.listen(record.RouteInbox).lacks("and more").has("a has finished task #1", "Summary: renamed it")
	}
}

func TestHundredsOfStaleNoticesDoNotHoldUpTheInbox(t *testing.T) {
	s := newStage(t, func(setup *Setup) { setup.Config.QueueCap = 1000 })
	a, b := s.attach("a", record.KindMCP), s.attach("b", record.KindMCP)
	b.claim("src")
	for range 450 {
		done := do(a, control.Propose{Title: s.witness.newToken(), Owner: "a", Class: record.ClassReview, Refs: record.Refs{Paths: []string{"src"}}})
		do(a, control.Finish{Task: done.ID, Summary: "done"})
	}
	do(b, control.Finish{Task: 1, Summary: "done"})
	s.user.say("b", "[STATUS] behind them all")
	box := b.listen(record.RouteInbox)
	s.settle()
	box.lacks("has finished").has("behind them all")
	want(t, "stale events", s.events(`"type":"stale"`), 450)
}

func TestReadyTasksWaitForFreePeersAndThenForAny(t *testing.T) {
	s := newStage(t)
	for range 3 {
		do(s.user, control.Propose{Title: s.witness.newToken()})
	}
	do(s.user, control.Propose{Title: "last", After: []envelope.TaskID{1}})
	refused(s.user, control.Finish{Task: 4, Summary: "x"}, "waits for the approval of #1")
	a := s.attach("a", record.KindMCP)
	s.attach("b", record.KindMCP)
	want(t, "the owners", fmt.Sprint(s.task(1).Owner, ",", s.task(2).Owner, ",", s.task(3).Owner), "a,b,")
	s.Advance(time.Minute)
	want(t, "the third owner", s.task(3).Owner, "a")
	do(a, control.Finish{Task: 1, Summary: "done"})
	want(t, "the dependant's owner in review", s.task(4).Owner, "")
	do(s.user, control.Review{Task: 1, Verdict: "approved"})
	want(t, "the dependant has an owner", s.task(4).Owner != "", true)
}

func TestReleaseCountsOnlyWakingTimeWithAnotherPeerAttached(t *testing.T) {
	s := newStage(t)
	a := s.attach("a", record.KindMCP)
	a.claim()
	a.end()
	s.Advance(2 * time.Hour)
	b := s.attach("b", record.KindMCP)
	s.skew += 8 * time.Hour
	s.Advance(29 * time.Minute)
	want(t, "the owner", s.task(1).Owner, "a")
	s.Advance(5 * time.Minute)
	b.listen(record.RouteInbox).has("Task #1", "a had it")
	s.attach("a", record.KindMCP).listen(record.RouteInbox).has("was released to b")
}

func TestTwoRejectionsEscalateAndDemote(t *testing.T) {
	s := newStage(t)
	a, b := s.attach("a", record.KindMCP), s.attach("b", record.KindMCP)
	a.claim()
	for _, note := range []string{"no tests", "still none"} {
		do(a, control.Finish{Task: 1, Summary: "done"})
		do(b, control.Review{Task: 1, Verdict: "changes_requested", Note: note})
	}
	want(t, "the pair", fmt.Sprint(s.task(1).Owner, ",", s.task(1).Reviewer), "b,a")
	b.listen(record.RouteInbox).has("is offered to you", "no tests", "still none")
	a.listen(record.RouteInbox).has("stop working on it")
	want(t, "the next owner, though it has more to do", do(s.user, control.Explain{}).Owner, "b")
	s.skew += 24 * time.Hour
	want(t, "the next owner a day later", do(s.user, control.Explain{}).Owner, "a")
}

func TestAReviewerWhoseApprovalsFailIsPassedOver(t *testing.T) {
	s := newStage(t, func(setup *Setup) { setup.Config.Review = config.Review{Adaptive: true, MinReviews: 1} })
	a, b, c := s.attach("a", record.KindMCP), s.attach("b", record.KindMCP), s.attach("c", record.KindMCP)
	finish := func(path string, reviewer *player, verdict string) {
		task := a.claim(path)
		want(t, "the reviewer", task.Reviewer, reviewer.hello.Peer)
		do(a, control.Finish{Task: task.ID, Summary: "done"})
		do(reviewer, control.Review{Task: task.ID, Verdict: verdict})
	}
	do(s.user, control.Pause{Peer: "b", Paused: true})
	finish("y.go", c, "approved")
	do(s.user, control.Pause{Peer: "b"})
	finish("x.go", b, "approved")
	finish("x.go", b, "changes_requested")
	s.restart()
	finish("z.go", c, "approved")
}

func TestACheckThatNeverStartedOrWasCutShortGoesBackToItsOwner(t *testing.T) {
	s := newStage(t, func(setup *Setup) { setup.Config.Checks.Implement = "make test" })
	a := s.attach("a", record.KindMCP)
	a.claim()
	must(0, s.server.faults.Set(engine.FailAfterCommit, `1*return("error")`))
	do(a, control.Finish{Task: 1, Summary: "done"})
	a.listen(record.RouteInbox).has("its check was interrupted")
	do(a, control.Finish{Task: 1, Summary: "done"})
	refused(a, control.Finish{Task: 1, Summary: "done"}, "still running")
	s.server.crash(0)
	s.Advance(time.Second)
	a.listen(record.RouteInbox).has("the hub stopped while it ran")
	do(a, control.Finish{Task: 1, Summary: "done"})
	s.Advance(2 * time.Second)
	want(t, "the state", s.task(1).State, record.Approved)
}

func TestOverlappingTurnsShareOnlyWhatNoToolAccountsFor(t *testing.T) {
	s := newStage(t, func(setup *Setup) { setup.Snapshots = true })
	a, b := s.attach("a", record.KindCodex), s.attach("b", record.KindCodex)
	for _, p := range []*player{a, b} {
		p.claim()
		do(p, control.TurnStarted{Turn: "t"})
	}
	s.settle()
	s.tree.write(write{path: "src/a.go", by: "a", watched: true}, "by a\n")
	s.tree.write(write{path: "src/c.go", by: "b", watched: true}, "by b\n")
	do(a, control.Progress{Turn: "t", Stage: control.ToolEnded, Wrote: []string{"/project/src/a.go"}})
	for _, p := range []*player{a, b} {
		do(p, control.TurnEnded{Turn: "t", Ending: control.EndCompleted})
	}
	s.settle()
	want(t, "who has changed a.go", do(s.user, control.CheckPath{Path: "src/a.go"}).Holders[0].Owner, "a")
	want(t, "holders of c.go", len(do(s.user, control.CheckPath{Path: "src/c.go"}).Holders), 0)
	b.listen(record.RouteInbox).lacks("a.go").has("Possible edit conflict: src/c.go")
	refused(s.user, control.Undo{Turn: "a#1.1", Apply: true}, "somebody else was at work")
}
