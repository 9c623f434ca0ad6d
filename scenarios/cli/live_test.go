package cli_test

import (
	"slices"
	"strings"
	"testing"

	"ahub/protocol/codec"
	"ahub/protocol/config"
	"ahub/scenarios"
	"ahub/scenarios/hubtest"
	"ahub/sim"
)

// raceFree names the shipped scenarios whose outcome depends on no timing and on no agent's choice.
var raceFree = []string{
	"ambiguous-commit", "board-survives-a-restart", "broadcast", "cancelled-offer", "connection-breaks", "crash-at-hand-over",
	"full-queue", "handler-panic", "passing-check", "pause-holds-mail", "pii-task", "queue-survives-a-crash", "rate-limit",
	"recipient-dies", "send-across-a-crash", "task-moves-while-queued", "task-to-approval",
}

func portable(t *testing.T, name string) sim.Scenario {
	t.Helper()
	text, err := scenarios.Files.ReadFile(name + scenarios.Suffix)
	must(t, err)
	scenario, err := sim.Parse(name, text)
	must(t, err)
	scenario, err = scenario.Portable()
	must(t, err)
	return scenario
}

func daemonWith(t *testing.T, cfg config.Config) sim.Daemon {
	t.Helper()
	text, err := codec.Marshal(cfg)
	must(t, err)
	return &hubtest.Daemon{Project: hubtest.New(t, string(text))}
}

// described is equal for two runs only if they were observed to do the same.
func described(outcome sim.Outcome, violation *sim.Violation) string {
	if violation != nil {
		return violation.Error()
	}
	return strings.Join(outcome, "\n")
}

func TestTheDaemonDoesWhatTheSimulatorDoes(t *testing.T) {
	const seeds = 5
	for _, name := range raceFree {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario := portable(t, name)
			outcome, violation := scenario.Simulated()
			if violation != nil {
				t.Fatal(violation)
			}
			simulated := described(outcome, nil)
			for n := range uint64(seeds) {
				if other := described(scenario.Reseeded(scenario.Seed + 1 + n).Simulated()); other != simulated {
					t.Fatalf("the scenario has a race. One seed gives\n%s\n\nand another\n%s", simulated, other)
				}
			}
			if live := described(scenario.Live(daemonWith(t, scenario.Config))); live != simulated {
				t.Fatalf("the simulator gives\n%s\n\nand the daemon\n%s", simulated, live)
			}
		})
	}
}

func TestADaemonThatBehavesOtherwiseHasAnotherOutcome(t *testing.T) {
	t.Parallel()
	scenario := portable(t, "rate-limit")
	stricter := scenario.Config
	stricter.Limits.PairPerMin-- // which breaks no property and no expectation
	simulated, _ := scenario.Simulated()
	live, violation := scenario.Live(daemonWith(t, stricter))
	if violation != nil {
		t.Fatal(violation)
	}
	const sixth = "bob read status chat from ann: token 6"
	equal(t, "the sixth message is read in the simulator", slices.Contains(simulated, sixth), true)
	equal(t, "the sixth message is read from the daemon", slices.Contains(live, sixth), false)
}
