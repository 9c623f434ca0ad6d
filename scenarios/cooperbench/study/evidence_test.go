package study

import (
	"strings"
	"testing"

	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/scenarios/cooperbench/manifest"
	"ahub/scenarios/cooperbench/native"
)

func TestTheValidityGates(t *testing.T) {
	path := func(at envelope.Millis, peer envelope.PeerID, state string) Timed[event.Capability] {
		return Timed[event.Capability]{at, event.Capability{Peer: peer, State: state}}
	}
	hook := func(command string) func(*Evidence) {
		return func(e *Evidence) { e.Sessions["claude"].Hooks = []native.Hook{{Command: command}} }
	}
	for _, c := range []struct {
		want   string
		change func(*Evidence)
	}{
		{"", hook("exec '/a b/ahub' hook --headless")},
		{"", func(e *Evidence) { e.Events.Capabilities = append(e.Events.Capabilities, path(21, "codex", "lost")) }},
		{"", func(e *Evidence) { e.Events.Cohorts = []Timed[event.Cohort]{{21, event.Cohort{Event: "lifted"}}} }},
		{"claude had a hook that is not the hub's (foreign:lint)", hook("/home/me/lint --secret")},
		{"(foreign:ahub)", hook("exec /bin/ahub hook --headless; lint")},
		{"claude had an MCP server that is not the hub's (notes)", func(e *Evidence) { e.Sessions["claude"].Servers = []string{"agent-hub", "notes"} }},
		{"codex was not verified before", func(e *Evidence) { e.Events.Capabilities[1].At = 11 }},
		{"codex was lost during", func(e *Evidence) { e.Events.Capabilities = append(e.Events.Capabilities, path(15, "codex", "lost")) }},
		{"formed without silence", func(e *Evidence) { e.Events.Cohorts = []Timed[event.Cohort]{{15, event.Cohort{Event: "formed"}}} }},
		{"offered facts", func(e *Evidence) { e.Arm, e.Events.Facts = manifest.Advisory, make([]Timed[event.Fact], 1) }},
	} {
		e := &Evidence{
			Planned:  Planned{Key: Key{Arm: manifest.TurnFree}},
			Record:   &Record{Outcome: Outcome{AssignedAt: 10, EndedAt: 20}},
			Events:   &Events{Capabilities: []Timed[event.Capability]{path(1, "claude", "verified"), path(2, "codex", "verified")}},
			Sessions: map[envelope.PeerID]*native.Session{"claude": {}},
		}
		c.change(e)
		e.checkIsolation()
		e.checkTreatment()
		if got := strings.Join(e.Refusals, "; "); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
