package sim

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"ahub/actors/engine"
	"ahub/protocol/config"
	"ahub/scenarios"
)

func parsed(t *testing.T, text string) Scenario {
	t.Helper()
	scenario, err := Parse("x", []byte(text))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return scenario
}

func shipped(t *testing.T, name string) Scenario {
	t.Helper()
	return parsed(t, string(must(scenarios.Files.ReadFile(name))))
}

func TestASeedsFileGivesTheSameRun(t *testing.T) {
	system := engine.NewSystem()
	for seed := range uint64(300) {
		drawn := Generate(seed)
		read := parsed(t, drawn.String())
		want(t, "the file, read and written again", read.String(), drawn.String())
		if seed < 15 {
			want(t, "the trace", read.Run(system).Trace, drawn.Run(system).Trace)
		}
	}
}

func TestScenariosPassAndEveryMarkAndFailpointIsReached(t *testing.T) {
	reach := Search{First: 1, Last: 100, Workers: 2}.Run(t.Context()).Reach
	search := func(name string, first, last uint64) {
		summary := Search{First: first, Last: last, Workers: 2, Scenario: shipped(t, name).Reseeded}.Run(t.Context())
		if reach.add(summary.Reach); summary.Failures > 0 {
			t.Fatalf("%s: %+v", name, summary.Failed)
		}
	}
	var cohorts []string
	for _, name := range must(fs.Glob(scenarios.Files, "*")) {
		if search(name, 1, 5); shipped(t, name).Config.Coordination == config.TurnFree {
			cohorts = append(cohorts, name)
		}
	}
	for seed := uint64(6); seed < 1000 && len(reach.Missed()) > 0; seed += 10 {
		for _, name := range cohorts {
			search(name, seed, seed+9)
		}
	}
	want(t, "never reached", strings.Join(reach.Missed(), " "), "")
}

func TestASeedVariesOnlyWhatTheFileAllows(t *testing.T) {
	const file = "peer ann claude\nat 5s say ann\nat 9s say ann\nat 20s say ann\n"
	for part, mark := range map[Part]string{Times: "at ", Peers: "peer ", Limits: "config ", Faults: "at |world "} {
		written, changed := parsed(t, file+"vary "+string(part)), false
		for seed := range uint64(10) {
			plain := parsed(t, file).Reseeded(seed).lines()
			for _, line := range without(written.Reseeded(seed).lines(), plain) {
				if changed = true; !regexp.MustCompile("^(" + mark + ")").MatchString(line) {
					t.Errorf("vary %s gave %q", part, line)
				}
			}
		}
		want(t, "a change by vary "+string(part), changed, true)
	}
}

func TestACrashAtEveryPointBreaksNothing(t *testing.T) {
	scenario := shipped(t, "task-to-approval.scenario")
	summary := Search{First: 1, Workers: 2, Scenario: scenario.Reseeded}.CrashingEverywhere().Run(t.Context())
	crashes := 0
	for _, n := range summary.Failpoints {
		crashes += n
	}
	if summary.Runs < 20 || crashes != summary.Runs || summary.Failures > 0 {
		t.Errorf("%d crashes in %+v", crashes, summary)
	}
}

func TestShrinkingKeepsOnlyWhatTheFailureNeeds(t *testing.T) {
	failing := parsed(t, `
		peer ann claude
		peer bob codex
		config {"batch_max": 8}
		at 1s remember bob
		at 2s restart
		at 5s say ann
		at 6s pause bob
		at 7s cut bob
		expect rows failed = 0
		expect read ann = 0`)
	small, violation := Shrink(t.Context(), failing)
	want(t, "the scenario", small.String(), "seed 1\npeer ann claude\nat 5s say ann\nexpect read ann = 0\n")
	want(t, "its failure", *parsed(t, small.String()).Run(engine.NewSystem()).Violation, *violation)
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	want(t, "the scenario",
		parsed(t, "\ufeff# About\r\rPeer Ann CLAUDE  Pace=2S # slow\r\n\tAT 5s Say ANN Important\r\nCONFIG {\"max_hops\": 2,} // few").String(),
		"# About\nseed 1\npeer ann claude pace=2s\nconfig {\"max_hops\": 2}\nat 5s say ann important\n")
}

func TestABadLineIsNamed(t *testing.T) {
	for line, words := range map[string]string{
		"pear bob claude":                      "the nearest is peer, or choose from: seed, peer",
		"peer ann codex":                       "is taken",
		"peer user codex":                      "user",
		"peer bob":                             "kind of peer is missing",
		"peer bob claude headless":             `"headless" cannot be`,
		"peer bob mcp chattiness=NaN":          "no number from 0 to 1",
		"vary":                                 "what varies is missing",
		"seed 1 2":                             "too much",
		`config {"max_hop": 1}`:                "max_hop",
		`config {"queue_cap": 0}`:              "queue_cap",
		"at 5 say ann":                         "like 2.5s",
		"at 5s say bob":                        "choose from: ann",
		"at 5s say ann fyi status":             "keep one",
		"at 5s crash for=1s for=2s":            "twice",
		"at 5s crash for=2h":                   "at most",
		"at 5s failpoint round/handler crash":  "cannot crash",
		"at 5s burst ann ann count=1000000000": "from 0 to 1000",
		"expect read ann > 1":                  ">=",
		"expect tasks done = 1":                "approved",
	} {
		_, err := Parse("x", []byte("peer ann claude\n"+line))
		if err == nil || !strings.HasPrefix(err.Error(), "x, line 2: ") || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v, want %q", line, err, words)
		}
	}
}
