package cli_test

import (
	"testing"

	"ahub/scenarios/hubtest"
	"ahub/sim"
)

func TestAWrongExpectationFailsShrinksAndIsDrawn(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	p.Write("my first.scenario", "# <script>alert(1)</script>\npeer ann claude\npeer bob mcp\nat 1s remember bob\nat 5s say ann\nexpect read ann = 2\n")
	found := p.Try("sim", "run", "my first.scenario")
	equal(t, "the exit status", found.Status, 1)
	contains(t, found.Stdout, "seed 1 broke expectation in build", "the count is 1", "ahub sim shrink 'my first.scenario' --seed 1")

	small := p.Run("sim", "shrink", "my first.scenario", "--seed", "1")
	contains(t, small, "at 5s say ann")
	lacks(t, small, "bob")
	p.Write("small.scenario", small)
	contains(t, p.Try("sim", "replay", "small.scenario", "-v").Stdout, "ann reads", "broke expectation")

	equal(t, "the exit status", p.Try("sim", "replay", "my first.scenario", "--html", "run.html").Status, 1)
	contains(t, p.Read("run.html"), `id="violation"`, "ann reads", "&lt;script&gt;")
	lacks(t, p.Read("run.html"), "<script>")
	contains(t, p.Refused("sim", "replay", "small.scenario", "--html", "small.scenario"), "would overwrite")
}

func TestShardsShareASearch(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	search := func(flags ...string) sim.Summary {
		return hubtest.JSON[sim.Summary](p, append([]string{"sim", "run", "--seeds", "1..5"}, flags...)...)
	}
	whole, odd, even := search(), search("--shard", "1/2"), search("--shard", "2/2", "--jobs", "3")
	equal(t, "the runs of one shard", odd.Runs, 3)
	equal(t, "the steps of both", odd.Steps+even.Steps, whole.Steps)
	contains(t, p.Refused("sim", "run", "--shard", "3/2"), "no shard")
	contains(t, p.Run("sim", "run", "rate-limit", "--for", "50ms"), " 0 failures")
}

func TestASearchCanStopAtItsFirstFailure(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	p.Write("never.scenario", "peer ann mcp\nexpect read ann = 1\n")
	contains(t, p.Try("sim", "run", "never.scenario", "--seeds", "7..900", "--fail-fast").Stdout, "seed 7 broke", "\n1 runs, 1 failures")
}

func TestTheSimulatorListsWhatItHas(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	contains(t, p.Run("sim", "list"), "send-across-a-crash", "kill PEER [for=TIME]", "no-fact-lost", "commit/after", "bus/hop-cap")
	contains(t, p.Refused("sim", "replay", "no-such"), "ahub sim list")
	contains(t, p.Refused("sim", "shrink", "rate-limit"), "nothing to shrink")
}

func TestASearchTakesSeveralScenariosOrALength(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	p.Write("never.scenario", "peer ann mcp\nexpect read ann = 1\n")
	contains(t, p.Try("sim", "run", "hop-cap", "never.scenario", "--seeds", "1..2").Stdout, "sim shrink never.scenario --seed 2", "\n4 runs, 2 failures")
	contains(t, p.Refused("sim", "run", "hop-cap", "no-such"), "no-such")
	inputs := func(steps string) uint64 {
		return hubtest.JSON[sim.Summary](p, "sim", "run", "--seed", "3", "--steps", steps).Inputs
	}
	equal(t, "a longer run", inputs("60") > inputs("2"), true)
	contains(t, p.Refused("sim", "run", "hop-cap", "--steps", "5"), "leave out --steps")
	contains(t, p.Refused("sim", "run", "--steps", "10001"), "at most 10000")
}
