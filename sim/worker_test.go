package sim

import (
	"testing"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

func onPremises(hello *control.Hello) { hello.Headless, hello.OnPremises = true, true }

func (s *stage) read(peer envelope.PeerID, window record.WindowID, used float64, resetsIn time.Duration) control.QuotaState {
	do(s.user, control.ReportQuota{Peer: peer, Windows: []record.Window{{ID: window, Used: used, ResetsAt: s.now().Add(resetsIn)}}})
	return do(s.user, control.ListBudgets{}).Quotas[0].State
}

func TestAnotherWindowsReadingLeavesAWeeklyPauseAlone(t *testing.T) {
	s := newStage(t)
	s.attach("ann", record.KindCodex)
	want(t, "the state", s.read("ann", record.Week, 0.97, 72*time.Hour), control.QuotaPaused)
	s.Advance(time.Hour)
	want(t, "the state after a low 5h reading", s.read("ann", record.FiveHours, 0.1, time.Hour), control.QuotaPaused)
	s.read("ann", record.FiveHours, 0.95, time.Hour)
	s.Advance(2 * time.Hour)
	want(t, "the state after the 5h reset", s.status("ann").State, record.Paused)
	want(t, "the state after a low weekly reading", s.read("ann", record.Week, 0.1, 72*time.Hour), control.QuotaOpen)
}

func TestAnOverrideHoldsOnlyForItsOwnWindow(t *testing.T) {
	s := newStage(t)
	s.attach("ann", record.KindCodex)
	s.witness.overridden["ann"] = true
	s.read("ann", record.FiveHours, 0.95, time.Hour)
	do(s.user, control.ResumeQuota{Peer: "ann"})
	want(t, "the state at a fuller 5h reading", s.read("ann", record.FiveHours, 0.99, time.Hour), control.QuotaOverridden)
	want(t, "the state at a full week", s.read("ann", record.Week, 0.99, 72*time.Hour), control.QuotaPaused)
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
