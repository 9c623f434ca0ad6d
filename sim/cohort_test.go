package sim

import (
	"strings"
	"testing"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

var toB = control.Send{To: []envelope.PeerID{"b"}, Text: "hello"}

func TestAnAdvisoryCohortIsRecordedAndNeverSilent(t *testing.T) {
	s := newStage(t)
	a, b := s.verified("a"), s.verified("b")
	a.claim(shared)
	contains(t, b.claim(shared).Text, "with hub_send")
	want(t, "cohort events", s.events(`"event":"formed","silent":false,"tasks":[2,1]`), 1)
	do(a, toB)
	a.add(1, "mine;")
	b.seesNothing()
}

func TestACohortThatFormsUnverifiedNeverTurnsSilent(t *testing.T) {
	s := newStage(t, turnFree)
	a, b := s.verified("a"), s.attach("b", record.KindMCP)
	a.claim(shared)
	b.claim(shared)
	b.readBack(b.boundary())
	s.verified("c").claim(shared)
	want(t, "silent", s.cohort().Silent, false)
	do(a, toB)
}

func TestSilenceHoldsBackOnlyMembersChatAndCostsNothing(t *testing.T) {
	s, a, b := pair(t)
	c := s.attach("c", record.KindMCP)
	for range 20 {
		refused(a, toB, "not delivered to b: you share a silent cohort")
	}
	contains(t, do(a, control.Send{Text: "to all"}).String(), "sent to: c", "not delivered to b")
	want(t, "quiet events", s.events(`"type":"quiet"`), 21)
	c.listen(record.RouteInbox).has("to all")
	s.user.say("b", "from the console")
	do(s.user, control.Propose{Title: "from the hub", Owner: "b"})
	b.listen(record.RouteInbox).lacks("to all").has("from the console", "from the hub")
}

func TestAHeldBackAnswerIsToldAtTheNextDelivery(t *testing.T) {
	s := newStage(t, turnFree)
	a, b := s.verified("a"), s.verified("b")
	b.say("a", "[IMPORTANT] question")
	a.begin("t", a.listen(record.RoutePrompt).has("question"))
	a.claim(shared)
	b.claim(shared)
	do(a, control.Finish{Task: 1, Summary: "done"})
	do(a, control.TurnEnded{Turn: "t", Ending: control.EndCompleted, Answer: "a late answer"})
	s.user.say("a", "anything")
	a.listen(record.RouteInbox).has("Your last answer was not sent", "silent cohort")
}

func TestASilentCohortsTextsNameThePlansAndSayNotToMessage(t *testing.T) {
	s, a, b := pair(t)
	do(a, control.Accept{Task: 1, Plan: record.Plan{Symbols: []string{"ParseFlags"}}})
	contains(t, do(b, control.Accept{Task: 2}).Text, "ParseFlags", "Do not message", "!hub_send")
	contains(t, do(b, control.CheckPath{Path: shared}).Text, "Do not message", "!hub_send")
	contains(t, do(s.attach("c", record.KindMCP), control.CheckPath{Path: shared}).Text, "hub_send")
}

func TestAMemberSettlesAtItsTurnsEndForGood(t *testing.T) {
	s, a, b := pair(t)
	a.done(1)
	do(s.user, control.Pause{Peer: "a", Paused: true})
	refused(a, toB, "silent cohort")
	a.endTurn()
	do(a, control.TurnStarted{})
	do(b, control.Review{Task: 1, Verdict: "changes_requested"})
	do(a, toB)
}

func TestACohortIsOverWhenAllHaveSettled(t *testing.T) {
	s, a, b := pair(t)
	a.endTurn()
	a.done(1) // between turns, so it settles at once
	b.isAskedToIntegrate(2)
	b.done(2)
	s.cohort()
	b.endTurn()
	do(b, control.Review{Task: 1, Verdict: "changes_requested"})
	want(t, "live cohorts", len(do(s.user, control.ListCohorts{}).Cohorts), 0)
	want(t, "the reopened task's done", a.done(1).State, record.InReview)
}

func TestEachWayToLiftTellsTheMembersAtWorkWhatWasHeld(t *testing.T) {
	for why, lift := range map[string]func(*stage, *player){
		"c has no verified context path": func(s *stage, _ *player) { s.attach("c", record.KindMCP).claim(shared) },
		"the context path of b was lost": func(_ *stage, b *player) { do(b, control.SessionStarted{}) },
		"a PII task is open":             func(s *stage, _ *player) { do(s.user, control.Cancel{Task: s.openPII()}) },
		"the hub restarted":              func(s *stage, _ *player) { s.restart() },
	} {
		s, a, b := pair(t)
		a.done(1)
		want(t, "held", len(s.cohort().Held), 1)
		lift(s, b)
		text := b.listen(record.RouteInbox).has("is lifted, since "+why, "a has finished task #1").Text
		want(t, "notices", strings.Count(text, "has finished"), 1)
		b.readBack(b.boundary())
		want(t, "silent afterwards", s.cohort().Silent, false)
		want(t, "a done after the lift", b.done(2).State, record.InReview)
	}
}

func TestTwoCohortsMergeWithWhatTheyHold(t *testing.T) {
	s, a, b := pair(t)
	c, d := s.verified("c"), s.verified("d")
	c.claim("docs/d.md")
	d.claim("docs/d.md")
	a.done(1)
	c.done(3)
	do(d, control.Accept{Task: 4, Plan: record.Plan{Paths: []string{shared}}})
	merged := s.cohort()
	want(t, "members, held notices and silence", [3]int{len(merged.Members), len(merged.Held), int(merged.ID)}, [3]int{4, 2, 1})
	refused(b, control.Send{To: []envelope.PeerID{"d"}, Text: "hello"}, "silent cohort")
}

func TestAVerifiedEditFormsACohort(t *testing.T) {
	s := newStage(t, turnFree)
	a, b := s.verified("a"), s.verified("b")
	a.claim(shared)
	b.claim("docs/d.md")
	b.add(1, "not in its plan;")
	want(t, "silent", s.cohort().Silent, true)
}

func TestTheLastToFinishIntegratesAndAQuickDoneIsARetry(t *testing.T) {
	s, a, b := pair(t)
	do(a, control.Accept{Task: 1, Plan: record.Plan{Signatures: []string{"func Parse() error"}}})
	a.add(1, "by a;")
	a.done(1)
	a.endTurn()
	b.isAskedToIntegrate(2, shared, "func Parse() error", "summary of 1", "+by a;")
	contains(t, do(b, control.Finish{Task: 2, Summary: "again"}).Text, "integration requested (1 of 3)")
	contains(t, b.boundary().Text, "+by a;") // not acknowledged by the retry
	want(t, "the state", b.done(2).State, record.InReview)
	want(t, "the history", s.history(), "integration requested, integrated, done")
	want(t, "acknowledgements by done", s.events(`"via":"done","ms"`), 2)
	b.listen(record.RouteInbox).lacks("has finished")
}

func TestWhatAsksForIntegrationAgain(t *testing.T) {
	for what, change := range map[string]func(s *stage, a, b *player){
		"its own edit":    func(_ *stage, _, b *player) { b.add(2, "by b;") },
		"a shell's write": func(s *stage, _, _ *player) { s.shell("a", shared, "gone\n") },
		"a new member": func(s *stage, _, _ *player) {
			c := s.verified("c")
			do(s.user, control.Finish{Task: c.claim(shared).ID, Summary: "by the console"})
		},
		"a reopened review": func(s *stage, _, b *player) {
			do(b, control.Review{Task: 1, Verdict: "changes_requested"})
			do(s.user, control.Finish{Task: 1, Summary: "by the console"})
		},
	} {
		t.Run(what, func(t *testing.T) {
			s, a, b := pair(t)
			a.done(1)
			a.endTurn()
			b.isAskedToIntegrate(2)
			change(s, a, b)
			b.isAskedToIntegrate(2)
			want(t, "the state", b.done(2).State, record.InReview)
		})
	}
}

func TestANewOwnerMustFinishAndIntegrateItself(t *testing.T) {
	s, a, b := pair(t)
	c := s.verified("c")
	a.done(1)
	a.endTurn()
	b.isAskedToIntegrate(2)
	do(s.user, control.Assign{Task: 2, Peer: "c"})
	c.isAskedToIntegrate(2, "(1 of 3)")
}

func TestTheTargetHoldsEditedFilesButNoReadsOrLaterWork(t *testing.T) {
	s := newStage(t, turnFree)
	a, b := s.verified("a"), s.verified("b")
	for _, p := range []*player{a, b} {
		do(p, control.Propose{Title: s.witness.newToken(), Owner: p.hello.Peer, Plan: record.Plan{Symbols: []string{"Parse"}}})
	}
	a.add(1, "by a;")
	a.done(1)
	b.isAskedToIntegrate(2)
	s.shell("a", shared, s.text(shared)+"more;\n")
	b.isAskedToIntegrate(2, "(2 of 3)")
	a.readFile("src/b.go", true)
	s.shell("a", "src/b.go", "outside the named paths\n")
	a.edit("src/c.go", "base 3.1;", "settled, so new work;")
	s.shell("b", shared, s.text(shared)) // the same bytes
	want(t, "the state", b.done(2).State, record.InReview)
}

func TestThreeRequestsEndUnresolvedWhileAnotherOwnerRuns(t *testing.T) {
	s, a, b := pair(t, withCheck)
	a.done(1)
	for range 3 {
		b.isAskedToIntegrate(2, "a may still be changing files")
	}
	contains(t, b.done(2).Text, "unresolved")
	s.shell("a", shared, "changed under the check\n")
	s.Advance(2 * time.Second)
	contains(t, s.history(), "integration unresolved, done (checking), check passed, done", "!integrated")
}

func TestAnOwnersOwnOtherTaskDoesNotCountAsRunning(t *testing.T) {
	s, a, b := pair(t)
	b.claim(shared)
	a.done(1)
	a.endTurn()
	b.done(3)
	b.isAskedToIntegrate(2, "!may still be")
	b.done(2)
	contains(t, s.history(), "integrated")
}

func TestTheIntegratorsCheckCountsOnlyForItsTarget(t *testing.T) {
	s, a, b := pair(t, withCheck)
	a.done(1)
	a.endTurn()
	b.isAskedToIntegrate(2)
	b.done(2)
	s.shell("a", shared, "changed under the check\n")
	b.isAskedToIntegrate(2)
	contains(t, s.history(), "integrated, done (checking), check finished late")

	b.done(2)
	do(b, control.Review{Task: 1, Verdict: "changes_requested"})
	s.shell("a", shared, "changed again\n")
	a.isAskedToIntegrate(1)
	want(t, "the earlier finisher", s.task(2).State, record.InReview)
}

func TestAFailedCheckWithdrawsTheIntent(t *testing.T) {
	s, a, b := pair(t, withCheck, func(setup *Setup) { setup.CheckFailures = 1 })
	a.done(1)
	contains(t, b.done(2).Text, "!integration")
	want(t, "the intent of the first", s.cohort().Members[1].Intent, false)
}

func TestAConsoleDoneIsAnIntentAndGetsTheHeldNotices(t *testing.T) {
	s, a, b := pair(t)
	s.verified("c").claim(shared)
	var console string
	s.Narrate = func(m Moment) { console += m.Text + "\n" }
	a.done(1)
	a.endTurn()
	want(t, "the console's done", do(s.user, control.Finish{Task: 3, Summary: "x"}).State, record.InReview)
	contains(t, console, "held from c, whose task the console finished: a has finished task #1")
	b.isAskedToIntegrate(2)
}

func TestARestartLeavesAnOpenRequestUnresolvedAndOneNotice(t *testing.T) {
	s, a, b := pair(t)
	a.done(1)
	b.isAskedToIntegrate(2)
	s.restart()
	s.restart()
	want(t, "the history", s.history(), "integration requested, integration unresolved")
	want(t, "notices", strings.Count(b.listen(record.RouteInbox).has().Text, "has finished task #1"), 1)
}

func TestANewSessionIsProbedOnceAndAssignmentWaitsABoundedTime(t *testing.T) {
	s := newStage(t, turnFree)
	codex := s.attach("codex", record.KindCodex)
	var assigned int
	propose := func() {
		ask(s.user.link, control.Propose{Title: s.witness.newToken()}, func(control.TaskResult, *control.Error) { assigned++ })
		s.Advance(time.Second)
	}
	propose()
	want(t, "assigned before the probe", assigned, 0)
	codex.begin("t", codex.listen(record.RouteSteer).has("only checks"))
	codex.sees("checks that context reaches you")
	s.Advance(time.Second)
	want(t, "assigned after it", assigned, 1)
	want(t, "turns", s.events(`"type":"turn_start"`), 1)

	s.attach("mute", record.KindClaude)
	propose()
	s.Advance(10 * time.Second)
	want(t, "assigned though the probe is never read back", assigned, 2)
}

func TestAnEditBetweenADoneAndSettlingIsInTheTarget(t *testing.T) {
	s, a, b := pair(t)
	a.done(1)
	a.overwrite("late.go", "after the done;\n")
	a.endTurn()
	b.isAskedToIntegrate(2, "late.go")
	s.shell("", "late.go", "changed again;\n")
	b.isAskedToIntegrate(2, "the files changed")
}

func TestAMemberThatGoesOfflineInItsTurnLiftsTheSilence(t *testing.T) {
	for seed := range uint64(20) {
		s, a, _ := pair(t, func(setup *Setup) { setup.Seed = seed })
		a.done(1)
		a.end()
		s.settle()
		want(t, "silent", s.cohort().Silent, false)
	}
}

func TestAnUnverifiedEditOfAnUnnamedFileIsInTheTarget(t *testing.T) {
	s, a, b := pair(t)
	a.beginTool("src/b.go")
	s.shell("a", "src/b.go", "a formatter ran too\n")
	a.endTool(replacement("src/b.go", "base 2.1;", "edited;"))
	a.done(1)
	a.endTurn()
	b.isAskedToIntegrate(2)
	s.shell("a", "src/b.go", "changed again\n")
	b.isAskedToIntegrate(2, "the files changed")
}
