package cli_test

import (
	"strings"
	"testing"

	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

// The canary matches no pattern, so only the task's being PII keeps it in.
const canary, residentNumber = "zq7canary", "900101-1234567"

// exposed returns all that the hub lets out without `ahub task show`.
func exposed(t *testing.T, p *hubtest.Project, agents ...*hubtest.Agent) string {
	t.Helper()
	p.Run("say", "[STATUS] this brings the prefaces along")
	texts := []string{p.Run("export"), p.Run("logs"), p.Read(".agenthub/state/hub.log"), p.Read(".agenthub/state/events.jsonl")}
	listings := [][]string{
		{"board"},
		{"board", "--ready"},
		{"status"},
		{"queue", "list", "--all"},
		{"recall"},
		{"recall", canary, "task"},
		{"route", "explain", "2"},
		{"check-path", "src/a.go"},
	}
	for _, row := range p.Queue() {
		listings = append(listings, []string{"queue", "show", row.ID})
	}
	for _, listing := range listings {
		texts = append(texts, p.Try(listing...).Stdout, p.Try(append(listing, "--json")...).Stdout)
	}
	for _, agent := range agents {
		texts = append(texts, mail(agent), agent.Call(tool.TaskList, nil), agent.Call(tool.Recall, args{"query": canary}))
		for _, id := range []int{2, 3} {
			texts = append(texts, agent.Call(tool.TaskShow, args{"id": id}), agent.Refused(tool.TaskAccept, args{"id": id}))
		}
	}
	shell := p.Command("task", "show", "2")
	shell.Env = append(shell.Env, "AGENTHUB_PEER_ID=ann")
	inShell := p.Wait(shell).Stdout
	contains(t, inShell, "[pii]")
	return strings.Join(append(texts, inShell), "\n")
}

func TestCanaryInAPIITaskGetsNowhere(t *testing.T) {
	p := running(t)
	tails := []*hubtest.Background{p.Start(p.Command("tail")), p.Start(p.Command("tail", "--json"))}
	ann, namedLocal := p.Connect("ann"), p.Connect("local")
	claim(ann, "ann", "src")
	paths := []string{"src/a.go", "src/" + canary}
	results := ann.Call(tool.TaskPropose, args{
		"title": "Fix " + canary, "detail": canary + " " + residentNumber, "refs": args{"paths": paths, "branch": canary},
		"plan": args{"paths": paths, "symbols": canary, "signatures": canary, "insertion_points": canary},
	})
	contains(t, results, "task #2: proposed, owner none, reviewer user")
	results += ann.Call(tool.TaskPropose, args{"title": canary, "plan": args{"symbols": residentNumber}})
	results += ann.Refused(tool.TaskPropose, args{"title": canary + " " + residentNumber, "owner": "local"})
	results += ann.Refused(tool.Remember, args{"text": canary, "task": 2})
	results += ann.Refused(tool.Remember, args{"text": canary + " " + residentNumber})
	results += ann.Refused(tool.TaskAccept, args{"id": 1, "plan": args{"symbols": residentNumber}})
	contains(t, p.Refused("task", "assign", "2", "ann"), "PII")
	results += exposed(t, p, ann, namedLocal)

	p.Run("task", "accept", "2", "--path", paths[1])
	p.Run("task", "done", "2", "summary", canary, "--path", canary)
	p.Run("review", "2", "changes_requested", "note", canary, "--unmet", canary)
	p.Run("task", "done", "2", "again", canary)
	results += exposed(t, p, ann, namedLocal)
	p.Run("review", "2", "approved", canary)
	p.Run("task", "cancel", "3", "reason", canary)
	p.Crash()
	p.Up()
	awaitState(t, p, "ann", "idle")
	tails = append(tails, p.Start(p.Command("tail")))
	results += exposed(t, p, ann, namedLocal)
	p.Run("say", "the last word")
	for _, tail := range tails {
		tail.Await("the last word")
		results += tail.Output()
	}
	for line := range strings.Lines(results) {
		lacks(t, line, canary)
		lacks(t, line, residentNumber)
	}
	contains(t, p.Run("task", "show", "2"), "Fix "+canary, "summary "+canary, "note "+canary)
	contains(t, p.Run("task", "show", "3"), "reason "+canary)
}

func TestMatchingTextOfAnOrdinaryTaskIsLeftOutOfNotices(t *testing.T) {
	p := running(t)
	ann, bob := p.Connect("ann"), p.Connect("bob")
	claim(bob, "bob", "data")
	ann.Call(tool.TaskPropose, args{"title": "Tidy", "owner": "ann", "refs": args{"paths": "data/" + residentNumber}})
	ann.Call(tool.TaskDone, args{"id": 2, "summary": "moved " + residentNumber + "\nall is well"})
	got := mail(bob)
	contains(t, got, "ann has finished task #2", "Review task #2", "all is well")
	lacks(t, got+p.Run("export")+p.Run("logs")+p.Run("recall", "moved", "well"), residentNumber)
}

func TestMatchingTextOfAnOrdinaryTaskIsLeftOutOfAnAgentsListings(t *testing.T) {
	p := running(t)
	ann, bob := p.Connect("ann"), p.Connect("bob")
	refs := args{"paths": []string{"data/" + residentNumber, "plain.go"}, "branch": residentNumber}
	ann.Call(tool.TaskPropose, args{"title": "Tidy", "owner": "ann", "refs": refs})
	ann.Call(tool.TaskDone, args{"id": 1, "summary": "moved " + residentNumber + "\nall is well"})
	p.Run("review", "1", "changes_requested", "missed", residentNumber)
	got := bob.Call(tool.TaskList, nil) + bob.Call(tool.TaskShow, args{"id": 1})
	contains(t, got, "plain.go", "all is well")
	lacks(t, got, residentNumber)
	contains(t, p.Run("task", "show", "1"), "data/"+residentNumber, "moved "+residentNumber, "missed "+residentNumber)
}

func TestALaterPatternWithholdsEarlierTitlesAndNotes(t *testing.T) {
	p := running(t)
	ann := &hooked{Agent: p.Connect("ann"), t: t, p: p, name: "ann"}
	ann.Call(tool.TaskPropose, args{"title": "Call " + canary, "owner": "ann", "refs": args{"paths": "a.go"}})
	ann.Call(tool.Remember, args{"text": canary + " prefers mornings"})
	p.Write(".agenthub/routing.toml", "[signals]\npii_patterns = ['"+canary+"']\n")
	for _, got := range []string{
		ann.Call(tool.TaskList, nil), ann.Call(tool.Recall, args{"query": "mornings"}),
		p.Run("check-path", "a.go"), ann.fire("SessionStart", `,"source":"clear"`),
	} {
		contains(t, got, "withheld")
		lacks(t, got, canary)
	}
}

func TestAFinishedPIITaskTakesNoNotes(t *testing.T) {
	p := running(t)
	p.Run("task", "propose", "Fix", residentNumber)
	p.Run("task", "cancel", "1")
	contains(t, p.Refused("remember", "--task", "1", canary), "holds PII")
	contains(t, p.Run("recall"), "No notes")
}
