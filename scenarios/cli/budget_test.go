package cli_test

import (
	"strings"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
)

func TestAPeerAtTheGateCheckpointsAndItsTaskMoves(t *testing.T) {
	p := running(t)
	ann, bob := p.Connect("ann"), p.Connect("bob")
	contains(t, ann.Refused("hub_checkpoint", args{"summary": "early"}), "not waiting for a checkpoint")
	ann.Call("hub_task_propose", args{"title": "Parse flags", "owner": "ann"})
	p.Run("budget", "set", "ann", "95%", "--resets-in", "2h")
	contains(t, ann.Call("hub_inbox", nil), "hub_checkpoint")
	ann.Call("hub_checkpoint", args{"summary": "the lexer is done"})
	contains(t, bob.Call("hub_inbox", nil), "Parse flags", "the lexer is done")

	p.Crash()
	p.Up()
	awaitState(t, p, "ann", record.Paused)
	contains(t, p.Run("budget"), "paused", "95%")
	contains(t, p.Refused("resume", "ann"), "ahub budget resume ann")
	p.Run("pause", "ann")
	p.Run("budget", "resume", "ann")
	equal(t, "a pause of one's own", p.Peer("ann").State, record.Paused)
	p.Run("resume", "ann")
	p.Run("budget", "set", "ann", "0.99", "--resets-in", "2h")
	contains(t, ann.Call("hub_inbox", nil), "pause is over", "stay there: #1")
	equal(t, "the owner", p.Board()[0].Owner, "bob")
}

func TestACheckpointForATaskThatLeftAndCameBackIsRefused(t *testing.T) {
	p := running(t)
	ann, bob := p.Connect("ann"), p.Connect("bob")
	ann.Call("hub_task_propose", args{"title": "Parse flags", "owner": "ann"})
	p.Run("budget", "set", "ann", "0.95")
	p.Run("task", "assign", "1", "bob")
	p.Run("task", "assign", "1", "ann")
	contains(t, ann.Refused("hub_checkpoint", args{"summary": "outdated"}), "have left you")
	offer := bob.Call("hub_inbox", nil)
	contains(t, offer, "left no checkpoint")
	lacks(t, offer, "outdated")
}

func TestOnlyUrgentWorkLeavesWhenTheResetIsNear(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, `{"budget": {"checkpoint_timeout_s": 0}}`).Up()
	ann, _ := p.Connect("ann"), p.Connect("bob")
	p.Run("task", "propose", "Can wait", "--owner", "ann")
	p.Run("task", "propose", "Cannot", "--owner", "ann", "--urgent")
	p.Run("budget", "set", "ann", "0.95", "--resets-in", "10m")
	awaitState(t, p, "ann", record.Paused)
	equal(t, "the owners", p.Board()[0].Owner+" "+p.Board()[1].Owner, "ann bob")
	p.Run("budget", "set", "ann", "0.85", "--resets-in", "10m")
	equal(t, "just below the gate", p.Peer("ann").State, record.Paused)
	p.Run("budget", "set", "ann", "0.5", "--resets-in", "10m")
	mail := ann.Call("hub_inbox", nil)
	contains(t, mail, "pause is over", "You own task #1")
	lacks(t, mail, "nearly used")
}

func TestReviewsLeaveAPausedPeerAndRoutingFollowsHeadroom(t *testing.T) {
	p := running(t)
	ann, _, cy := p.Connect("ann"), p.Connect("bob"), p.Connect("cy")
	ann.Call("hub_task_propose", args{"title": "Parse flags", "owner": "ann"})
	contains(t, ann.Call("hub_task_done", args{"id": 1, "summary": "done"}), "reviewer bob")
	p.Run("budget", "set", "bob", "1")
	awaitState(t, p, "bob", record.Paused)
	contains(t, cy.Call("hub_inbox", nil), "Review task #1")

	p.Run("budget", "set", "ann", "0.2", "--resets-in", "4h")
	p.Run("budget", "set", "cy", "0.6", "--resets-in", "1h")
	contains(t, p.Run("route", "explain", "--class", "implement"), "owner: cy", "quota of ann: 20%")
}

func TestWorkersRaceForABudgetsLastUnit(t *testing.T) {
	p := running(t)
	p.Write("b.json", "\ufeff{\r\n// shared\r\n\"ID\": \"run:1\", \"kind\": \"Run\", \"peers\": [\"Pi\", \"@local\"], \"limits\": {\"modelCalls\": 1,},}")
	contains(t, p.Run("budget", "execution", "configure", "b.json"), "model_calls 0 of 1")
	pi, local := attachAs(t, p, "pi", record.KindPi), attachAs(t, p, "local", record.KindLocal)
	pi.send(control.Admit{Unit: record.ModelCalls})
	local.send(control.Admit{Unit: record.ModelCalls})
	equal(t, "the refusals", resultOf[control.Admission](pi).Refusal+resultOf[control.Admission](local).Refusal, "the execution budget run:1 is exhausted: model_calls")

	p.Crash()
	p.Up()
	contains(t, p.Run("status"), "run:1 is exhausted")
	p.Write("b.json", `{"id": "run:1", "kind": "run", "peers": ["pi"], "limits": {"model_calls": 5, "tokens": 100}}`)
	contains(t, p.Run("budget", "execution", "configure", "b.json"), "model_calls 1 of 5")
	pi = attachAs(t, p, "pi", record.KindPi)
	contains(t, do(pi, control.Admit{Unit: record.ModelCalls}).Refusal, "unknown_usage")
	p.Run("budget", "execution", "disable", "run:1")
	equal(t, "the refusal", do(pi, control.Admit{Unit: record.ModelCalls}).Refusal, "")
}

func TestABadBudgetIsRefusedWithItsCause(t *testing.T) {
	p := running(t)
	p.Connect("ann")
	p.Write("b.json", `{"id": "a", "kind": "run", "peers": ["pi"], "limits": {"tool_calls": 1}}`)
	p.Run("budget", "execution", "configure", "b.json")
	for file, cause := range map[string]string{
		`{"id": "b", "kind": "run", "peers": ["pi"], "limits": {"model_cals": 1}}`:               "nearest known key is model_calls",
		`{"id": "b", "kind": "run", "peers": ["pi"], "limits": {"model_calls": -1}}`:             "line 1: limits.model_calls is -1",
		`{"id": "b", "kind": "run", "peers": ["ann"], "limits": {"model_calls": 1}}`:             "does not ask before its calls",
		`{"id": "b", "kind": "run", "peers": ["codex"], "limits": {"model_calls": 1}}`:           "no Pi or local worker",
		`{"id": "b", "kind": "task", "peers": ["pi"], "limits": {"model_calls": 1}}`:             "needs a taskId",
		`{"id": "a", "kind": "task", "taskId": 1, "peers": ["pi"], "limits": {"tool_calls": 1}}`: "cannot change",
		``: "needs an id",
	} {
		p.Write("b.json", file)
		contains(t, p.Refused("budget", "execution", "configure", "b.json"), cause)
	}
}

func TestUsageIsCountedOnceAndFillsAnACPAgentsWindow(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, `{"budget": {"kimi_tokens_5h": 1000}}`).Up()
	spend := func(a *adapter, id string) {
		do(a, control.ReportUsage{Usage: event.Usage{Peer: envelope.User, Source: "acp", ID: id, TotalTokens: new(int64(460))}})
	}
	spend(attachAs(t, p, "kimi", record.KindACP), "first")
	p.Crash()
	p.Up()
	kimi := attachAs(t, p, "kimi", record.KindACP)
	spend(kimi, "first")
	equal(t, "the state after a repeat", p.Peer("kimi").State, record.Idle)
	spend(kimi, "second")
	equal(t, "the state at 92%", p.Peer("kimi").State, record.Paused)
	equal(t, "the usage events", strings.Count(p.Run("export"), `"type":"usage","peer":"kimi"`), 2)
}
