package run_test

import (
	_ "embed"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"ahub/protocol/observation/run"
	"ahub/protocol/observation/tree/treetest"
	"ahub/protocol/shape"
	"ahub/protocol/shape/shapetest"
)

func TestMain(m *testing.M) { treetest.Main(m) }

//go:embed testdata/observation.json
var sample string

func edited(tb testing.TB) func(edits ...string) string {
	tb.Helper()
	return func(edits ...string) string { return treetest.Edit(tb, sample, edits...) }
}

const withheld = `coverage={"status":"incomplete","reason":"source-changed"}`

func TestAnObservationIsStrict(t *testing.T) {
	shapetest.Strict(t, []byte(edited(t)()), run.Read)
	shapetest.Strict(t, []byte(edited(t)(withheld, "run=null", "verification=null")), run.Read)
}

func TestRules(t *testing.T) {
	treetest.Require(t, run.Read, shape.Invalid, edited(t), treetest.Refusals{
		{"run.run: must be other than null", "run=null"},
		{"run.verification: must be other than null", "verification=null"},
		{"run.run: must be other than null", withheld, "verification=null"},
		{"run.verification: must be other than null", withheld, "run=null"},
		{"reason: must be other than null", `coverage.reason="source-missing"`},
		{"reasons of its status", withheld, `coverage.status="unavailable"`},
		{"reasons of its status", withheld, `coverage.reason="scope-mismatch"`},
		{"verifiedAt", `verification.verifiedAt="@10:01"`},
		{"lastObservedAt: must not be before", `run.lastObservedAt="@01:59"`},
		{"provider.observedAt", `run.identity.provider.observedAt="@01:59"`},
		{"model.observedAt", `run.identity.model.observedAt="@12:01"`},
		{"effort.observedAt", `run.identity.effort.observedAt="@12:01"`},
		{"usage.observedAt", `run.usage.observedAt="@12:01"`},
		{"execution.observedAt: must be from", `run.execution.observedAt="@12:01"`},
		{"execution.observedAt: must be other than null", `run.execution.status="unknown"`},
		{"must have a count", `run.usage={"observedAt":"@04:00"}`},
		{"inputTokens", "run.usage.inputTokens=null"},
		{"inputTokens", "run.usage.inputTokens=9007199254740992"},
		{"effort: must be present", "run.identity.effort="},
		{"model.value", `run.identity.model.value="` + strings.Repeat("m", 201) + `"`},
		{"capturedAt", `capturedAt="2027-01-02T03:10:00Z"`},
		{"repo.name", `binding.repo.name="."`},
		{"repo.owner", `binding.repo.owner="acme-"`},
	})
}

func TestTheTopKeysComeBeforeTheVersionAndThatBeforeTheRest(t *testing.T) {
	treetest.Require(t, run.Read, shape.UnsupportedSchema, edited(t), treetest.Refusals{
		{"schema", "schema=2", `run.source="other"`, "run.extra=1"},
		{"protocol", "protocol=null"},
	})
	treetest.Require(t, run.Read, shape.Invalid, edited(t), treetest.Refusals{
		{"", "schema=2", "extra=1"},
		{"", "schema=2", "run=", "Run=null"},
		{"schema", "schema="},
	})
}

func TestTooManyBytesAreNotRead(t *testing.T) {
	treetest.Require(t, run.Read, shape.Oversized, edited(t), treetest.Refusals{{"bytes", `schema="` + strings.Repeat("2", run.MaxBytes) + `"`}})
}

func TestAnyObservationComesBack(t *testing.T) {
	base := shapetest.RoundTrip(t, []byte(edited(t)()), run.Read)
	rapid.Check(t, func(t *rapid.T) {
		first := rapid.Int64Range(0, 1e14).Draw(t, "first")
		last := rapid.Int64Range(first, 1e14).Draw(t, "last")
		instant := func(from, to int64) shape.Instant {
			return shape.InstantOf(time.UnixMilli(rapid.Int64Range(from, to).Draw(t, "ms")))
		}
		leaf := rapid.Ptr(rapid.Custom(func(t *rapid.T) run.Leaf {
			return run.Leaf{Value: rapid.StringMatching(`[\w.:/-]{1,200}`).Draw(t, "name"), ObservedAt: instant(last, last)}
		}), true)
		count := rapid.Ptr(rapid.Int64Range(0, shape.MaxInt), true)
		o, r := base, *base.Run
		o.Binding.Revision = shape.Ident(rapid.StringMatching(`[a-zA-Z0-9][\w.:-]{0,127}`).Draw(t, "revision"))
		o.Run, r.FirstObservedAt, r.LastObservedAt = &r, instant(first, first), instant(last, last)
		r.Identity = run.Identity{Provider: leaf.Draw(t, "provider"), Model: leaf.Draw(t, "model"), Effort: leaf.Draw(t, "effort")}
		r.Usage = &run.Usage{ObservedAt: instant(first, last), InputTokens: count.Draw(t, "input"), CacheReadTokens: count.Draw(t, "cached")}
		if r.Usage.InputTokens == nil && r.Usage.CacheReadTokens == nil {
			r.Usage = nil
		}
		r.Execution = rapid.SampledFrom([]run.Execution{{Status: run.Unknown}, {Status: run.Complete, ObservedAt: new(instant(first, last))}}).Draw(t, "execution")
		if rapid.Bool().Draw(t, "withheld") {
			o.Coverage, o.Run, o.Verification = run.Reason(rapid.SampledFrom(run.Reason("").Rule().OneOf).Draw(t, "reason")).Coverage(), nil, nil
		}
		treetest.RequireComesBack(t, o, run.Read)
	})
}

func FuzzRead(f *testing.F) {
	shapetest.Fuzz(f, run.Read, shapetest.RoundTrip(f, []byte(edited(f)()), run.Read))
}
