package sim

import (
	"strings"
	"testing"
	"time"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

var everyOutcome = []control.Outcome{control.Received, control.Finished, control.Unsent, control.NoTurn, control.Rejected, control.Uncertain}

// handedOver returns a peer that has been handed a message, and has said nothing of it.
func handedOver(t *testing.T, kind record.PeerKind, route record.Route, adjust ...func(*control.Hello)) (*stage, *player, *control.Delivery) {
	t.Helper()
	s := newStage(t)
	p := s.attach("ann", kind, adjust...)
	s.user.say("ann", "work")
	return s, p, p.listen(route).has("work")
}

func (s *stage) wantIntent(id string, state record.RowState, intent record.IntentStatus) {
	s.t.Helper()
	want(s.t, "the intent", s.wantRow(id, state).Intent, intent)
}

// neverRead keeps the witness from counting a delivery that a test disowns on its client's behalf.
func (p *player) neverRead(route record.Route) (d *control.Delivery) {
	p.take(control.Take{Route: route}, func(taken control.Taken) { d = taken.Delivery })
	p.stage.Advance(3 * time.Second)
	return d
}

func TestAReceiptOfAnEarlierAttemptSettlesNothing(t *testing.T) {
	s := newStage(t)
	ann := s.attach("ann", record.KindCodex)
	s.user.say("ann", "work")
	first := ann.neverRead(record.RouteSteer)
	do(ann, control.Receipt{Delivery: first.ID, Outcome: control.Unsent})
	second := ann.listen(record.RouteSteer).has("work")
	for _, outcome := range everyOutcome {
		do(ann, control.Receipt{Delivery: first.ID, Outcome: outcome})
	}
	s.server.admit(engine.Input{To: msg.Peer("ann"), Message: msg.Bounced{Delivery: second.ID, Seq: first.Seq}})
	s.wantIntent(first.ID, record.Failed, record.IntentUnsent)
	s.wantIntent(second.ID, record.Dispatching, record.IntentPending)
}

func TestAReceiptOfAnotherPeerOrSessionSettlesNothing(t *testing.T) {
	s, ann, d := handedOver(t, record.KindCodex, record.RouteSteer)
	bob := s.attach("bob", record.KindCodex)
	for _, outcome := range everyOutcome {
		do(bob, control.Receipt{Delivery: d.ID, Outcome: outcome})
	}
	s.wantIntent(d.ID, record.Dispatching, record.IntentPending)

	ann.end()
	s.settle()
	later := s.attach("ann", record.KindCodex)
	for _, outcome := range everyOutcome {
		if outcome != control.Finished { // which it can read in the client's own record
			do(later, control.Receipt{Delivery: d.ID, Outcome: outcome})
		}
	}
	s.wantIntent(d.ID, record.NeedsReview, record.IntentPending)
}

func TestNoReceiptChangesAnUnknownIntent(t *testing.T) {
	for _, outcome := range everyOutcome {
		t.Run(string(outcome), func(t *testing.T) {
			s, ann, d := handedOver(t, record.KindCodex, record.RouteSteer)
			s.restart()
			s.wantIntent(d.ID, record.NeedsReview, record.IntentUnknown)
			ann.listen(record.RouteInbox).isEmpty()
			refused(ann, control.DeliveryDone{Delivery: d.ID, Generation: d.Generation}, "that generation is not this connection's")
			do(ann, control.Receipt{Delivery: d.ID, Outcome: outcome})
			s.restart()
			want(t, "the intent", do(s.user, control.ShowRow{Row: d.ID}).Intent, record.IntentUnknown)
		})
	}
}

func TestOnlyANegativeReceiptMakesAnIntentUnsent(t *testing.T) {
	s, ann, d := handedOver(t, record.KindCodex, record.RouteSteer)
	s.Advance(time.Hour)
	do(ann, control.Receipt{Delivery: d.ID, Outcome: control.Uncertain})
	ann.cut()
	s.Advance(time.Minute)
	s.wantIntent(d.ID, record.NeedsReview, record.IntentPending)
	do(ann, control.Receipt{Delivery: d.ID, Outcome: control.Unsent})
	s.wantIntent(d.ID, record.Failed, record.IntentUnsent)

	s, ann, d = handedOver(t, record.KindCodex, record.RouteSteer)
	ann.begin("t1", d)
	do(ann, control.Receipt{Delivery: d.ID, Outcome: control.Unsent})
	s.wantIntent(d.ID, record.Accepted, record.IntentSent)
}

func TestASettledRowLeavesNoIntentPending(t *testing.T) {
	s, ann, d := handedOver(t, record.KindCodex, record.RouteSteer)
	do(ann, control.Receipt{Delivery: d.ID, Outcome: control.Uncertain})
	do(s.user, control.Resolve{Row: d.ID, Action: record.ActionDiscard, Reason: "old", Revision: s.wantRow(d.ID, record.NeedsReview).Revision})
	s.wantIntent(d.ID, record.Discarded, record.IntentUnknown)

	s, ann, d = handedOver(t, record.KindClaude, record.RouteWake)
	do(ann, control.Send{ReplyTo: d.Messages[0].ID, Text: "done"})
	s.wantIntent(d.ID, record.Completed, record.IntentSent)
}

func TestAWorkersWriteIsNotRepeatedAfterACrash(t *testing.T) {
	s, worker, d := handedOver(t, record.KindLocal, record.RoutePrompt, onPremises)
	worker.begin("t1", d)
	do(worker, control.Progress{Turn: "t1", Stage: control.ToolStarted, Tool: "write"})
	worker.end()
	s.restart()
	s.wantIntent(d.ID, record.NeedsReview, record.IntentSent)
	box := s.attach("ann", record.KindLocal, onPremises).listen(record.RoutePrompt)
	s.Advance(time.Minute)
	box.isEmpty()
}

func TestACheckCountsOnlyForItsOwnDoneAndRun(t *testing.T) {
	s := newStage(t, withCheck)
	ann := s.attach("ann", record.KindCodex)
	do(ann, control.Propose{Title: "Fix it", Owner: "ann"})
	do(ann, control.Accept{Task: 1})
	do(ann, control.Finish{Task: 1, Summary: "fixed"})
	stored := func() record.Check {
		s.Advance(20 * time.Millisecond)
		return *must(engine.All[record.Task](s.server.disk.reader(), record.LiveTaskPrefix))[0].Check
	}
	check := stored()
	want(t, "the intent", check.Intent.Status, record.IntentPending)
	passed := func(entry int) {
		s.server.admit(engine.Input{To: msg.Task(1), Message: msg.Checked{Entry: entry, Passed: true}})
	}
	passed(check.Entry - 1)
	want(t, "the check after another's result", stored(), check)

	s.server.crash(0)
	s.Advance(time.Minute)
	passed(check.Entry)
	task := s.task(1)
	want(t, "the state", task.State, record.InProgress)
	var events []string
	for _, entry := range task.History[3:] {
		events = append(events, string(entry.Event))
	}
	want(t, "the history", strings.Join(events, ", "), strings.Join([]string{
		string(record.TaskChecking), string(record.TaskCheckLate), string(record.TaskCheckInterrupted), string(record.TaskCheckLate),
	}, ", "))
}

func TestAFailedCommitIsNamedAndReleasesNothing(t *testing.T) {
	for _, point := range []engine.Failpoint{engine.FailBeforeCommit, engine.FailAfterCommit} {
		s := newStage(t)
		ann := s.attach("ann", record.KindCodex)
		s.user.say("ann", "work")
		s.settle()
		must(0, s.server.faults.Set(point, `1*return("error")`))
		var reply engine.Reply
		s.server.serve(ann.socket.caller, control.Take{Route: record.RouteSteer}, control.RequestID{}, func(r engine.Reply) { reply = r })
		s.Advance(5 * time.Second)
		want(t, "the code at "+string(point), reply.Error.Code, control.CodeStorage)
		want(t, "the deliveries that follow", len(ann.listen(record.RouteSteer).has("work").Messages), 1)
	}
}
