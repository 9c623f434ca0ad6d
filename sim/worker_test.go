package sim

import (
	"testing"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

func onPremises(hello *control.Hello) { hello.Headless, hello.OnPremises = true, true }

func (s *stage) annReads(window record.WindowID, used float64, resetsIn time.Duration) control.QuotaState {
	do(s.user, control.ReportQuota{Peer: "ann", Windows: []record.Window{{ID: window, Used: used, ResetsAt: s.now().Add(resetsIn)}}})
	return do(s.user, control.ListBudgets{}).Quotas[0].State
}

func TestAnotherWindowsReadingLeavesAWeeklyPauseAlone(t *testing.T) {
	s := newStage(t)
	s.attach("ann", record.KindCodex)
	want(t, "the state", s.annReads(record.Week, 0.97, 72*time.Hour), control.QuotaPaused)
	s.Advance(time.Hour)
	want(t, "the state after a low 5h reading", s.annReads(record.FiveHours, 0.1, time.Hour), control.QuotaPaused)
	s.annReads(record.FiveHours, 0.95, time.Hour)
	s.Advance(2 * time.Hour)
	want(t, "the state after the 5h reset", s.status("ann").State, record.Paused)
	want(t, "the state after a low weekly reading", s.annReads(record.Week, 0.1, 72*time.Hour), control.QuotaOpen)
}

func TestAnOverrideHoldsOnlyForItsOwnWindow(t *testing.T) {
	s := newStage(t)
	s.attach("ann", record.KindCodex)
	s.witness.overridden["ann"] = true
	s.annReads(record.FiveHours, 0.95, time.Hour)
	do(s.user, control.ResumeQuota{Peer: "ann"})
	want(t, "the state at a fuller 5h reading", s.annReads(record.FiveHours, 0.99, time.Hour), control.QuotaOverridden)
	want(t, "the state at a full week", s.annReads(record.Week, 0.99, 72*time.Hour), control.QuotaPaused)
}

func TestRoutingPassesOverAWorkerThatCannotWork(t *testing.T) {
	s := newStage(t)
	s.attach("ann", record.KindCodex)
	worker := s.attach("local", record.KindLocal, onPremises)
	owner := func() envelope.PeerID { return do(s.user, control.Propose{Title: s.witness.newToken()}).Owner }
	want(t, "the first owner", owner(), "local")

	do(s.user, control.ConfigureBudget{BudgetTerms: record.BudgetTerms{
		ID: "none", Kind: record.RunBudget, Peers: []envelope.PeerID{"local"}, Limits: map[record.Unit]int64{record.ModelCalls: 0},
	}})
	want(t, "the owner while the budget is exhausted", owner(), "ann")
	do(s.user, control.DisableBudget{ID: "none"})
	want(t, "the owner without the budget", owner(), "local")

	worker.begin("t1", worker.listen(record.RoutePrompt).has())
	do(worker, control.Progress{Turn: "t1", Stage: control.PromptOpened, Prompt: "its endpoint"})
	want(t, "the owner while the endpoint is down", owner(), "ann")
}

func TestEachPIITaskHasTurnsOfItsOwn(t *testing.T) {
	s := newStage(t)
	worker := s.attach("local", record.KindLocal, onPremises)
	do(s.user, control.Propose{Title: "first", Detail: piiText})
	do(s.user, control.Propose{Title: "second", Detail: piiText})
	worker.begin("t1", worker.listen(record.RoutePrompt).lacks("second").has("first"))
	worker.listen(record.RouteBoundary).isEmpty()
	want(t, "the other task's title", do(worker, control.ShowTask{Task: 2}).Title, "[pii]")
	do(worker, control.Finish{Task: 1, Summary: "done"})
	do(worker, control.TurnEnded{Turn: "t1", Ending: control.EndCompleted})

	worker.begin("t2", worker.listen(record.RoutePrompt).has("second"))
	do(s.user, control.Review{Task: 1, Verdict: "changes_requested", Note: "again"})
	do(worker, control.TurnEnded{Turn: "t2", Ending: control.EndCompleted})
	worker.listen(record.RoutePrompt).has("again", "first", piiText)
}

func TestACockpitCanOnlyDenyWhatAPIITurnAsks(t *testing.T) {
	s := newStage(t)
	worker := s.attach("local", record.KindLocal, onPremises)
	do(s.user, control.Propose{Title: "first", Detail: piiText})
	worker.begin("t1", worker.listen(record.RoutePrompt).has())
	worker.report(control.AskApproval{Key: "1", Tool: "bash", Payload: "ls"})
	s.Advance(20 * time.Millisecond)
	id := do(s.user, control.ListApprovals{}).Approvals[0].ID
	refused(s.user, control.Settle{ID: id, Allow: true}, "ahub permit "+id)
	want(t, "the verdict", do(s.user, control.Settle{ID: id, Key: "k"}).Choice, record.RejectOnce)
	refused(s.user, control.Settle{ID: "another", Key: "k"}, "that key")
}

func TestADispatchsPromptFollowsItsTask(t *testing.T) {
	s := newStage(t)
	ann, bob := s.attach("ann", record.KindCodex), s.attach("bob", record.KindCodex)
	do(ann, control.Propose{Title: "work", Owner: "ann"})
	dispatch := control.Dispatch{Task: 1, Lane: record.ClassReview, Prompt: "start with the parser", Key: "k"}
	want(t, "another lane for begun work", do(s.user, dispatch).Reason, "lane-mismatch")
	dispatch.Lane = record.ClassImplement
	want(t, "the peer", do(s.user, dispatch).Peer, "ann")
	do(s.user, control.Assign{Task: 1, Peer: "bob"})
	bob.listen(record.RoutePrompt).has("offered to you", dispatch.Prompt)
	ann.listen(record.RoutePrompt).lacks(dispatch.Prompt)
}
