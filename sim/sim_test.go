package sim

import (
	"flag"
	"os"
	"testing"
	"time"

	"pgregory.net/rapid"

	"ahub/actors/engine"
	"ahub/persistence/storetest"
)

// TestMain gives rapid a fixed seed, which -rapid.seed overrides.
func TestMain(m *testing.M) {
	must(0, flag.Set("rapid.seed", "1"))
	must(0, flag.Set("rapid.nofailfile", "true"))
	os.Exit(m.Run())
}

func TestDiskPassesTheStoreSuite(t *testing.T) {
	storetest.Run(t, func(*testing.T) engine.Store { return NewDisk() })
}

func TestSweepPassesAndDoesNotDependOnItsWorkers(t *testing.T) {
	sweep := func(first, last uint64, workers int) Summary {
		return Search{First: first, Last: last, Workers: workers}.Run(t.Context())
	}
	alone, shared := sweep(1, 100, 1), sweep(1, 100, 3)
	if alone.Failures > 0 || alone.Runs != 100 {
		t.Errorf("%+v", alone)
	}
	if alone.TraceHash != shared.TraceHash || alone.Steps != shared.Steps {
		t.Errorf("one worker gave %+v and three gave %+v", alone, shared)
	}
	if sweep(2, 2, 1).TraceHash == sweep(1, 1, 1).TraceHash {
		t.Error("two seeds gave one trace")
	}
}

func TestStateMachine(t *testing.T) {
	system := engine.NewSystem()
	rapid.Check(t, func(t *rapid.T) {
		setup := GenerateSetup(rapid.Uint64().Draw(t, "seed"))
		w := NewWorld(system, setup)
		defer w.Close()
		check := func(t *rapid.T) {
			if violation := w.Violation(); violation != nil {
				t.Fatal(violation)
			}
		}
		actions := map[string]func(*rapid.T){"": check}
		agents := rapid.SampledFrom(setup.Agents)
		for _, op := range Ops {
			actions[string(op)] = func(t *rapid.T) {
				w.Apply(Step{
					Op: op, AfterMs: rapid.IntRange(0, 3000).Draw(t, "wait"),
					Peer: agents.Draw(t, "peer").ID, Other: agents.Draw(t, "other").ID,
				}.vary(rapid.IntRange(0, 999).Draw(t, "variant")))
			}
		}
		t.Repeat(actions)
		w.Drain()
		check(t)
	})
}

// A store that acknowledges what it then loses must not go unnoticed.
func TestPropertiesCatchALyingDisk(t *testing.T) {
	scenario := Generate(1)
	w := NewWorld(engine.NewSystem(), scenario.Setup)
	defer w.Close()
	peer := scenario.Agents[0].ID
	w.Apply(Step{AfterMs: 2000, Op: OpPause, Peer: peer})
	w.Advance(2 * time.Second)
	before := w.server.disk.stored.clone()
	w.Apply(Step{Op: OpSay, Peer: peer})
	w.Advance(2 * time.Second)
	w.server.disk.stored = before
	w.Apply(Step{Op: OpCrash, Peer: peer})
	if v := w.Violation(); v == nil || v.Property != NoAckedMessageLost {
		t.Fatalf("got %v", v)
	}
}
