package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
	"ahub/sim"
)

func TestARealHubsEventsRunUnderFaultsAndAsAFile(t *testing.T) {
	tm := holding(t)
	tm.bob.hub(tool.Review, args{"id": 1, "verdict": "approved"})
	tm.Connect("cy")
	tm.Run("say", "@cy", "hello")
	hubtest.Eventually(t, "ann's turn is in the events", func() bool { return strings.Contains(tm.Run("export"), `"type":"turn_end"`) })
	events := tm.Run("export") + "\n"
	tm.Write("my events.jsonl", events)
	recorded := func(words ...string) []string { return append(words, "--timings", "my events.jsonl") }

	found := hubtest.JSON[sim.Summary](tm.Project, recorded("sim", "run", "--seeds", "1..10")...)
	equal(t, "runs", found.Runs, 10)
	file := tm.Run(recorded("sim", "replay", "--seed", "3", "--print")...)
	matches(t, file, `^peer ann claude willing turns=\S+ .*work=\S+\npeer bob claude .*review=\S+\npeer cy mcp`)
	matches(t, file, `^at \S+ (cut|kill|quit|ghost|crash|restart|failpoint|fill-disk|clock) `)
	contains(t, file, `"turn-free"`, "assign ann docs/d.md", "assign bob docs/d.md", "say cy")
	tm.Write("recorded.scenario", file)
	replayed := tm.Run("sim", "replay", "recorded.scenario")
	equal(t, "the run of the events", tm.Run(recorded("sim", "replay", "--seed", "3")...), replayed)
	contains(t, tm.Refused(recorded("sim", "shrink", "--seed", "3")...), "seed 3 passes")
	equal(t, "tasks approved", hubtest.JSON[sim.Comparison](tm.Project, recorded("sim", "compare", "--seeds", "1..3")...).Approved.TurnFree.Mean, 2)

	tm.Write("my events.jsonl", events+events)
	lines := fmt.Sprint(strings.Count(events, "\n"))
	equal(t, "the run of a file that has grown", tm.Run(recorded("sim", "replay", "--seed", "3", "--lines", lines)...), replayed)
	contains(t, tm.Refused(recorded("sim", "run", "rate-limit")...), "leave out the scenario")
	contains(t, tm.Refused("sim", "run", "--timings", "none.jsonl"), "ahub export")
}

func TestAComparisonSaysThatItIsSimulated(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	matches(t, p.Run("sim", "compare", "--seeds", "1..2"), `^Simulated with scripted agents(.*\n)+wasted turns(.*\n)+tasks approved +6.0 +6.0`)
	contains(t, p.Run("sim", "compare", "--seeds", "1..2", "--json"), `"simulated": true`)
	contains(t, p.Try("sim", "compare", "broadcast", "--seed", "1").Stderr, "no cohort was silent")
}
