package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"ahub/protocol/event"
	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

// mail reads an agent's inbox until it is empty, and returns all of its text.
func mail(agent *hubtest.Agent) string {
	var all strings.Builder
	for text := agent.Call(tool.Inbox, nil); text != emptyInbox; text = agent.Call(tool.Inbox, nil) {
		all.WriteString(text + "\n")
	}
	return all.String()
}

func eventsOf[E event.Event](t *testing.T, p *hubtest.Project) (events []E) {
	t.Helper()
	var wanted E
	for line := range strings.Lines(p.Run("export")) {
		if decode[event.Header](t, line).Type == wanted.Type() {
			events = append(events, decode[E](t, line))
		}
	}
	return events
}

func claim(agent *hubtest.Agent, peer string, paths ...string) string {
	return agent.Call(tool.TaskPropose, args{"title": "work of " + peer, "owner": peer, "plan": args{"paths": paths}})
}

func TestNoticeAboutAFinishedTaskIsDropped(t *testing.T) {
	const notice = "ann has finished task #1"
	for _, c := range []struct {
		name, config string
		crashAfter   int // dones
	}{
		{name: "plain"},
		{name: "killed between the dones", crashAfter: 1},
		{name: "killed before the inbox", crashAfter: 2},
		{name: "deliver", config: `{"experiments": {"stale_notices": "deliver"}}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := hubtest.New(t, c.config).Up()
			ann, bob, cy := p.Connect("ann"), p.Connect("bob"), p.Connect("cy")
			claim(ann, "ann", "src/a.go")
			claim(bob, "bob", "src/a.go")
			claim(cy, "cy", "src")
			for i, owner := range []*hubtest.Agent{ann, bob} {
				owner.Call(tool.TaskDone, args{"id": i + 1, "summary": "renamed Parse"})
				if c.crashAfter == i+1 {
					p.Crash()
					p.Up()
				}
			}
			got := mail(bob)
			equal(t, "cy's copies", strings.Count(mail(cy), notice), 1)
			stale := eventsOf[event.Stale](t, p)
			if c.config != "" {
				contains(t, got, notice, "renamed Parse")
				equal(t, "stale events", len(stale), 0)
				contains(t, p.Run("logs"), `experiments.stale_notices is "deliver"`)
				return
			}
			lacks(t, got, notice)
			equal(t, "stale events", len(stale), 1)
			equal(t, "event", fmt.Sprintf("%s #%d", stale[0].Peer, stale[0].Task), "bob #2")
			equal(t, "row", awaitRow(t, p, "bob", record.Discarded).Reason, "stale: task #2 is no longer open for bob")
			equal(t, "log lines", strings.Count(p.Run("logs"), " STALE "), 1)
		})
	}
}

func TestOverlapByGlobDirectoryAndSymbol(t *testing.T) {
	p := running(t)
	ann, bob := p.Connect("ann"), p.Connect("bob")
	claim(ann, "ann", "src/**")
	lacks(t, claim(bob, "bob", "src2/a.go"), "Overlaps")
	contains(t, claim(bob, "bob", "./src/a.go"), "in_progress", "Overlaps task #1 (owner ann) on: src/a.go", "Nothing is enforced")
	lacks(t, p.Run("task", "accept", "2", "--symbol", "Parse", "--signature", "Parse(a, b string)", "--insertion-point", "the end"), "Overlaps")
	contains(t, p.Run("task", "show", "2"), "Parse(a, b string)", "the end")
	contains(t, ann.Call(tool.TaskAccept, args{"id": 1, "plan": args{"symbols": "Parse"}}), "Overlaps task #2 (owner bob) on: Parse")
	equal(t, "overlap events", len(eventsOf[event.Overlap](t, p)), 2)

	equal(t, "an overlap wakes nobody", mail(bob), "")
	p.Run("say", "@bob", "hello")
	contains(t, mail(bob), "Task #1 (owner ann) overlaps your task #2")
}

func TestCheckPathNamesTheHolders(t *testing.T) {
	p := running(t)
	claim(p.Connect("ann"), "ann", "src/new")
	p.Write("src/old.go", "")
	inside := p.Command("check-path", "new/file.go")
	inside.Dir += "/src"
	matches(t, p.Wait(inside).Stdout, `^#1 +in_progress +ann +claimed +work of ann$`)
	contains(t, p.Run("check-path", "src/old.go"), "No other owner")
	equal(t, "own task", p.Run("check-path", p.Dir+"/src/new/file.go", "--peer", "Ann", "--json"), "[]\n")
}
