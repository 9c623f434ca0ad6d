package sim

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ahub/actors/engine"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

func TestOrdinaryMailWaitsForABatch(t *testing.T) {
	s := newStage(t, noLimits)
	sender, codex := s.attach("a", record.KindMCP), s.attach("codex", record.KindCodex)
	box := codex.listen(record.RouteSteer)
	sender.say("codex", "one")
	s.Advance(1500 * time.Millisecond)
	box.isEmpty()
	s.skew -= time.Hour // a clock that is set back must not hold it up
	s.Advance(600 * time.Millisecond)
	codex.begin("t1", box.has("You are the peer", "one"))
	do(codex, control.TurnEnded{Turn: "t1", Ending: control.EndCompleted})

	box = codex.listen(record.RouteSteer)
	for _, text := range []string{"two", "three", "four"} {
		box.isEmpty()
		sender.say("codex", text)
	}
	s.settle()
	box.lacks("You are the peer").has("two", "three", "four")
}

func TestAnIgnoredPushStaysPendingAndInboxReturnsIt(t *testing.T) {
	s := newStage(t)
	claude := s.attach("claude", record.KindClaude)
	box := claude.listen(record.RouteWake)
	s.user.say("claude", "hello")
	s.Advance(11 * time.Second)
	pushed := box.has("hello")
	status := s.status("claude")
	want(t, "the state", status.State, record.Idle)
	want(t, "unconfirmed", status.Unconfirmed, 1)
	want(t, "accepted", status.LiveAccepted, 0)
	want(t, "the delivery that hub_inbox returns", claude.listen(record.RouteInbox).has("hello").ID, pushed.ID)
}

func TestARecipientThatDiesLeavesTheRowForReviewAndBlocksNothing(t *testing.T) {
	s := newStage(t)
	first := s.attach("a", record.KindMCP)
	s.user.say("a", "secret plan")
	lost := first.listen(record.RouteInbox).has("secret plan")
	first.end()
	s.settle()
	s.wantRow(lost.ID, record.NeedsReview)
	if sent := s.user.say("a", "next"); !strings.Contains(sent.String(), "queued for a: it is offline") {
		t.Errorf("the sender was told %q", sent)
	}
	s.attach("a", record.KindMCP).listen(record.RouteInbox).lacks("secret plan").has(lost.ID, "from user", "next")
}

func TestACrashLeavesAnUnknownIntentThatLaterEvidenceDoesNotChange(t *testing.T) {
	s := newStage(t)
	codex := s.attach("codex", record.KindCodex)
	s.user.say("codex", "work")
	d := codex.listen(record.RouteSteer).has("work")
	s.restart()
	want(t, "the reason", s.wantRow(d.ID, record.NeedsReview).Reason, "daemon stopped during delivery")
	want(t, "crashed", do(s.user, control.GetStatus{}).Crashed, true)
	codex.begin("t1", d)
	do(codex, control.TurnEnded{Turn: "t1", Ending: control.EndCompleted})
	want(t, "the intent", s.wantRow(d.ID, record.Completed).Intent, record.IntentUnknown)
}

func TestADeliveryThatNeverLeftTheHubIsQueuedAgain(t *testing.T) {
	s := newStage(t)
	a := s.attach("a", record.KindMCP)
	s.user.say("a", "hello")
	must(0, s.server.faults.Set(engine.FailBeforeHandOver, `1*return("crash")`))
	box := a.listen(record.RouteInbox)
	s.Advance(5 * time.Second)
	want(t, "the run", s.server.run, 2)
	box.has("hello")
	want(t, "rows for review", s.status("a").NeedsReview, 0)
}

func TestASendRetriedAcrossACrashAndASleepIsOneMessage(t *testing.T) {
	s := newStage(t, noLimits)
	a, b := s.attach("a", record.KindMCP), s.attach("b", record.KindMCP)
	a.say("b", "before")
	must(0, s.server.faults.Set(engine.FailAfterCommit, `1*return("crash")`))
	var sent control.Sent
	ask(a.link, control.Send{To: []envelope.PeerID{"b"}, Text: "once"}, func(r control.Sent, _ *control.Error) { sent = r })
	s.settle()
	want(t, "the id before the retry", sent.ID, "")
	s.skew += 8 * time.Hour
	s.user.say("a", "another change comes first")
	s.Advance(5 * time.Second)
	want(t, "the messages delivered", len(b.listen(record.RouteInbox).has(sent.ID, "once").Messages), 2)
	want(t, "its events", s.events(sent.ID), 1)
}

func TestEscapeSettlesAndTheNextMessageStillWakes(t *testing.T) {
	s := newStage(t)
	claude := s.attach("claude", record.KindClaude)
	s.user.say("claude", "first")
	d := claude.listen(record.RouteWake).has("first")
	claude.begin("", d)
	do(claude, control.TurnEnded{Ending: control.EndInterrupted})
	want(t, "the reason", s.wantRow(d.ID, record.Completed).Reason, "a person interrupted the turn")
	s.user.say("claude", "second")
	claude.listen(record.RouteWake).has("second")
}

func TestAFreshContextIsBriefedAgainWithItsTasks(t *testing.T) {
	s := newStage(t)
	codex := s.attach("codex", record.KindCodex)
	do(codex, control.Propose{Title: "Fix the parser", Owner: "codex"})
	if text := do(codex, control.SessionStarted{Brief: true}).Text; !strings.Contains(text, "Fix the parser") {
		t.Fatalf("the briefing is %q", text)
	}
	do(codex, control.SessionStarted{})
	s.user.say("codex", "go on")
	codex.listen(record.RouteSteer).has("hub_send", "You own task #1", "go on")
}

func TestOnlyASilentHeadlessTurnIsCancelled(t *testing.T) {
	s := newStage(t)
	worker, terminal := s.attach("worker", record.KindCodex, headless), s.attach("terminal", record.KindCodex)
	asker, other := s.attach("asker", record.KindMCP), s.attach("other", record.KindMCP)
	asker.say("worker", "[IMPORTANT] question")
	d := worker.listen(record.RoutePrompt).has("question")
	worker.begin("t1", d)
	do(terminal, control.TurnStarted{Turn: "t1"})
	orders := worker.listen(record.RoutePrompt)

	do(worker, control.Progress{Turn: "t1", Stage: control.ToolStarted, Tool: "test"})
	s.Advance(20 * time.Minute)
	do(worker, control.Progress{Turn: "t1", Stage: control.ToolEnded, Tool: "test"})
	s.skew += 8 * time.Hour
	s.Advance(299 * time.Second)
	want(t, "cancelled after a long tool and a night's sleep", orders.Interrupt, false)
	s.Advance(80 * time.Second)
	want(t, "cancelled after silence", orders.Interrupt, true)
	s.wantRow(d.ID, record.NeedsReview)
	if status := s.status("terminal"); status.State != record.Busy || !status.Quiet {
		t.Errorf("the turn in a terminal should only be flagged: %+v", status)
	}

	other.say("worker", "[IMPORTANT] another question")
	next := worker.listen(record.RoutePrompt).has("another question")
	do(worker, control.TurnEnded{Turn: "t1", Ending: control.EndCompleted, Answer: "late answer"})
	worker.begin("t2", next)
	do(worker, control.TurnEnded{Turn: "t2", Ending: control.EndCompleted, Answer: "fresh answer"})
	other.listen(record.RouteInbox).lacks("late answer").has("fresh answer")
	asker.listen(record.RouteInbox).isEmpty()
}

func TestMailReachesABusyPeerAtItsNextBoundary(t *testing.T) {
	s := newStage(t)
	claude, codex := s.attach("claude", record.KindClaude), s.attach("codex", record.KindCodex)
	do(claude, control.Progress{Stage: control.ToolStarted, Tool: "1"})
	do(codex, control.TurnStarted{Turn: "t1"})
	waiter, steers := claude.listen(record.RouteWake), codex.listen(record.RouteSteer)
	s.user.say("claude", "stop that")
	s.user.say("codex", "[STATUS] no hurry")
	s.Advance(time.Minute)
	waiter.isEmpty()
	steers.isEmpty()
	claude.listen(record.RouteBoundary).has("stop that")
	do(codex, control.Progress{Turn: "t1", Stage: control.ToolEnded})
	s.settle()
	want(t, "the route", steers.has("no hurry").Route, record.RouteSteer)
}

func TestARefusedSteerCorrectsTheStateAndStartsATurn(t *testing.T) {
	s := newStage(t)
	codex := s.attach("codex", record.KindCodex)
	do(codex, control.TurnStarted{Turn: "unended"})
	s.user.say("codex", "urgent")
	var steer control.Taken
	codex.take(control.Take{Route: record.RouteSteer}, func(taken control.Taken) { steer = taken })
	s.settle()
	want(t, "the turn to steer", steer.Delivery.Turn, "unended")
	do(codex, control.Receipt{Delivery: steer.Delivery.ID, Outcome: control.NoTurn})
	want(t, "the route", codex.listen(record.RouteSteer).has("urgent").Route, record.RoutePrompt)
}

func TestAThirdRejectionIsUndeliverableAndMovesTheTask(t *testing.T) {
	s := newStage(t)
	codex, other := s.attach("codex", record.KindCodex), s.attach("other", record.KindMCP)
	do(s.user, control.Propose{Title: "work", Owner: "codex"})
	for attempt := range 3 {
		var taken control.Taken
		codex.take(control.Take{Route: record.RouteSteer}, func(got control.Taken) { taken = got })
		s.settle()
		want(t, "resting", taken.Delivery == nil, attempt > 0)
		s.Advance(time.Second)
		do(codex, control.Receipt{Delivery: taken.Delivery.ID, Outcome: control.Rejected, Reason: "no"})
	}
	want(t, "undeliverable events", s.events(`"type":"undeliverable"`), 1)
	other.listen(record.RouteInbox).has("Task #1", "undeliverable to codex")
}

func TestWorkWakesAPeerThatIdledAnHourOrStartsLate(t *testing.T) {
	s := newStage(t)
	idler, late := s.attach("idler", record.KindCodex), s.attach("late", record.KindCodex)
	box := idler.listen(record.RouteSteer)
	s.Advance(time.Hour)
	do(s.user, control.Propose{Title: "one", Owner: "idler"})
	do(s.user, control.Propose{Title: "two", Owner: "late"})
	s.Advance(10 * time.Second)
	box.has("Task #1")
	late.listen(record.RouteSteer).has("Task #2")
	want(t, "turns", s.events(`"type":"turn_start"`), 2)
}

func TestAMessageDoesNotAnswerAnOpenPrompt(t *testing.T) {
	s := newStage(t)
	claude := s.attach("claude", record.KindClaude)
	do(claude, control.TurnStarted{})
	do(claude, control.Progress{Stage: control.PromptOpened, Prompt: "Bash"})
	waiter := claude.listen(record.RouteWake)
	s.user.say("claude", "yes")
	s.Advance(time.Hour)
	waiter.isEmpty()
	want(t, "what it waits at", s.status("claude").Waiting, "Bash")
}

func TestAgentsThatAnswerEverythingStopAtTheHopCap(t *testing.T) {
	s := newStage(t, noLimits)
	peers := []*player{s.attach("a", record.KindCodex), s.attach("b", record.KindCodex)}
	peers[1].say("a", "[IMPORTANT] ping")
	for hop := range 9 {
		p, turn := peers[hop%2], fmt.Sprint("t", hop)
		p.begin(turn, p.listen(record.RouteSteer).has())
		if hop == 8 {
			refused(p, control.Send{To: []envelope.PeerID{"b"}, Text: "by tool"}, "hop cap of 8")
		}
		do(p, control.TurnEnded{Turn: turn, Ending: control.EndCompleted, Answer: "[IMPORTANT] pong"})
	}
	peers[1].listen(record.RouteInbox).isEmpty()
	s.user.say("a", "anything")
	peers[0].listen(record.RouteSteer).has("Your last answer was not sent", "hop cap of 8")
}

func TestALongQueueIsReadInBoundedDeliveries(t *testing.T) {
	s := newStage(t, noLimits)
	a, b := s.attach("a", record.KindMCP), s.attach("b", record.KindMCP)
	for range 200 {
		a.say("b", strings.Repeat("x", envelope.MaxBodyChars))
	}
	refused(a, control.Send{To: []envelope.PeerID{"b"}, Text: "one more"}, "queue is full")
	want(t, "overflow events", s.events(`"type":"overflow"`), 1)
	do(s.user, control.Propose{Title: "never refused", Owner: "b"})
	d := b.listen(record.RouteInbox).has("never refused", "198 more queued; call hub_inbox")
	want(t, "within bounds", len(d.Text) < 25_000, true)
}

func TestLimitsRefuseAtNoCostAndShowInStatus(t *testing.T) {
	s := newStage(t)
	a := s.attach("a", record.KindMCP)
	s.attach("b", record.KindMCP)
	s.attach("c", record.KindMCP)
	to := []envelope.PeerID{"b"}
	a.say("b", "same  text")
	refused(a, control.Send{To: to, Text: "same text"}, "repeat_window_s")
	for n := range 5 {
		a.say("b", fmt.Sprint(n))
	}
	for range 20 {
		refused(a, control.Send{To: to, Text: "over"}, "pair_per_min (6) is reached; wait 10 s")
	}
	want(t, "the limit in status", s.status("a").Limit != nil, true)
	a.say("c", "another pair")
	a.say("b", "[FYI] exempt")
	s.Advance(10 * time.Second)
	a.say("b", "over")
}

func TestAPauseHoldsMailAcrossARestart(t *testing.T) {
	s := newStage(t)
	codex := s.attach("codex", record.KindCodex)
	do(s.user, control.Pause{Peer: "codex", Paused: true})
	box := codex.listen(record.RouteSteer)
	s.user.say("codex", "later")
	s.restart()
	box.isEmpty()
	do(s.user, control.Pause{Peer: "codex"})
	s.settle()
	box.has("later")
}

func TestResolutionsAreFencedAndRepeatable(t *testing.T) {
	s := newStage(t)
	a := s.attach("a", record.KindMCP)
	s.user.say("a", "hello")
	d := a.listen(record.RouteInbox).has()
	retry := control.Resolve{Row: d.ID, Revision: s.wantRow(d.ID, record.Dispatching).Revision, Action: record.ActionRetry, Reason: "unread"}
	refused(s.user, retry, "may be working on it")
	a.end()
	do(s.user, control.Pause{Peer: "a", Paused: true})
	s.settle()
	commits := s.witness.commits
	refused(s.user, retry, "stale revision")
	want(t, "commits after a refusal", s.witness.commits, commits)

	retry.Revision = s.wantRow(d.ID, record.NeedsReview).Revision
	first := do(s.user, retry)
	want(t, "the same resolution again", do(s.user, retry), first)
	want(t, "the new row", first.Retry, d.ID+":retry:1")
	want(t, "queued", s.status("a").Queued, 1)
	want(t, "paused", s.status("a").Paused, true)
	retry.Action = record.ActionDiscard
	refused(s.user, retry, "resolved differently")
}

func TestAnImportantMessageOvertakesADigestInTheMaking(t *testing.T) {
	s := newStage(t, noLimits, func(setup *Setup) { setup.Condenser = true })
	a, codex := s.attach("a", record.KindMCP), s.attach("codex", record.KindCodex)
	fill := func() {
		for n := range 6 {
			a.say("codex", fmt.Sprint("detail ", n))
		}
	}
	fill()
	box := codex.listen(record.RoutePrompt)
	box.isEmpty()
	s.user.say("codex", "stop")
	s.settle()
	codex.begin("t1", box.has("stop", "detail 0", "detail 5"))
	fill()
	do(codex, control.TurnEnded{Turn: "t1", Ending: control.EndCompleted})
	box = codex.listen(record.RoutePrompt)
	s.Advance(2 * time.Second)
	box.lacks("detail").has(`from "digest"`, "a summary of 6 messages")
}

func TestAFullDiskRefusesChangesAndTheHubRecovers(t *testing.T) {
	s := newStage(t)
	a := s.attach("a", record.KindMCP)
	s.server.disk.full = true
	a.end()
	var refusal *control.Error
	s.server.serve(s.user.socket.caller, control.Send{Text: "lost?"}, control.RequestID{}, func(r engine.Reply) { refusal = r.Error })
	s.Advance(time.Second)
	want(t, "the refusal names the cause", strings.Contains(refusal.Message, "disk is full"), true)
	s.server.disk.full = false
	s.Advance(time.Second)
	want(t, "a peer that left meanwhile", s.status("a").State, record.Offline)
	want(t, "the run", do(s.user, control.GetStatus{}).Run, 1)
}

func TestAPanicChangesNothingAndIsNoRestart(t *testing.T) {
	s := newStage(t)
	codex := s.attach("codex", record.KindCodex)
	s.user.say("codex", "work")
	d := codex.listen(record.RouteSteer).has()
	codex.begin("t1", d)
	must(0, s.server.faults.Set(engine.FailHandler, `1*off->1*return("error")`))
	var refusal *control.Error
	s.server.serve(s.user.socket.caller, control.Propose{Title: "half made"}, control.RequestID{}, func(r engine.Reply) { refusal = r.Error })
	want(t, "the code", refusal.Code, control.CodeInternal)
	want(t, "the next task", do(s.user, control.Propose{Title: "whole"}).ID, 1)
	s.wantRow(d.ID, record.Accepted)
	want(t, "the state", s.status("codex").State, record.Busy)
}

func TestAnOvertakenHelloIsRefusedAfterAReload(t *testing.T) {
	s := newStage(t)
	codex := s.attach("codex", record.KindCodex)
	late := codex.hello
	codex.cut()
	s.Advance(time.Second)
	must(0, s.server.faults.Set(engine.FailHandler, `1*return("error")`))
	do(s.user, control.Propose{Title: "reloads the actors"})
	code := control.Code("none")
	s.server.dial(func() {}).hello(late, func(r engine.Reply) {
		if r.Error != nil {
			code = r.Error.Code
		}
	})
	s.settle()
	want(t, "the refusal", code, control.CodeStale)
}

func TestHistoryIsBoundedAndKeepsWhatIsStillOwed(t *testing.T) {
	s := newStage(t, noLimits)
	a, b := s.attach("a", record.KindMCP), s.attach("b", record.KindMCP)
	s.user.say("a", "waits for ever")
	for n := range 2100 {
		a.say("b", fmt.Sprint(n))
		do(b, control.Receipt{Delivery: b.listen(record.RouteInbox).has().ID, Outcome: control.Finished})
		if n == 2070 {
			s.restart()
		}
	}
	stored := s.server.disk.reader()
	want(t, "settled rows", len(must(engine.All[record.Row](stored, record.SettledRowPrefix))), 2048)
	want(t, "messages", len(must(engine.All[record.Message](stored, record.MessagePrefix))), 2049)
	a.listen(record.RouteInbox).has("waits for ever")
}

func TestALiveSessionIsNeverDisplaced(t *testing.T) {
	s := newStage(t)
	s.attach("claude", record.KindClaude)
	want(t, "a second session is welcomed", s.attach("claude", record.KindClaude).welcomed, false)
	s.attach("claude", record.KindClaude, func(hello *control.Hello) { hello.Rename = true })
	want(t, "claude-2", s.status("claude-2").State, record.Idle)
}
