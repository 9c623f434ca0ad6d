package usage_test

import (
	_ "embed"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"ahub/protocol/observation/tree/treetest"
	"ahub/protocol/observation/usage"
	"ahub/protocol/shape"
	"ahub/protocol/shape/shapetest"
)

func TestMain(m *testing.M) { treetest.Main(m) }

//go:embed testdata/envelope.json
var sample string

var wrapped = `{"schemaVersion":2,"generatedAt":"@10:00","account":` + sample + `,"providers":{"schemaVersion":1,"generatedAt":"@09:00",
	"meters":[],"prices":[],"history":[],"coverage":{"githubBilling":"not-configured","openRouter":"not-configured","openCode":"not-configured"}}}`

func edited(tb testing.TB, document string) func(edits ...string) string {
	tb.Helper()
	return func(edits ...string) string { return treetest.Edit(tb, document, edits...) }
}

func raw(path string) string { return gjson.Get(sample, path).Raw }

func TestBothVersionsAreStrict(t *testing.T) {
	shapetest.Strict(t, []byte(edited(t, sample)()), usage.Read)
	shapetest.Strict(t, []byte(edited(t, wrapped)()), usage.ReadWrapper)
	for _, text := range []string{sample, wrapped} {
		document := shapetest.RoundTrip(t, []byte(edited(t, text)()), usage.ReadDocument)
		if len(document.Account.Sessions) != 2 || (document.Wrapper != nil) != (text == wrapped) {
			t.Errorf("read as %+v", document)
		}
		if written, err := usage.WriteDocument(document); err != nil || strings.Contains(string(written), `"providers"`) != (text == wrapped) {
			t.Errorf("written as %s, %v", written, err)
		}
	}
	if _, err := usage.Read([]byte(edited(t, wrapped)())); err == nil {
		t.Error("the envelope's reader takes a wrapper")
	}
}

func TestRulesOfQuotas(t *testing.T) {
	foreignAccount := strings.Replace(raw("quota.0.accountRef"), "codex", "claude", 1)
	treetest.Require(t, usage.Read, shape.Invalid, edited(t, sample), treetest.Refusals{
		{"quota[2]: must be the only one", "quota.2=" + raw("quota.1")},
		{"quota[0].accountRef: must name the vendor", "quota.0.accountRef=" + foreignAccount},
		{"observedBy: must name the vendor", "quota.0.observedBy=" + raw("sessions.1.sessionRef")},
		{"observedBy: must match", "quota.0.observedBy=" + raw("quota.0.accountRef")},
		{"observedBy: must be other than null", `quota.0.source="account-poll"`},
		{"observedAt: must be other than null", "quota.0.observedAt=null"},
		{"observedAt: must be other than null", `quota.1.observedAt="@01:00"`},
		{"quota[0].observedAt: must not be after", `quota.0.observedAt="@10:01"`},
		{"quota[0].reason", `quota.0.reason="timeout"`},
		{"exactly when the source is", `quota.1.availability="partial"`},
		{"exactly when the source is", `quota.0.availability="unavailable"`, `quota.0.reason="timeout"`},
		{"must have no usedPercent", "quota.1.usedPercent=0"},
		{"must have no usedPercent", `quota.1.resetsAt="@01:00"`},
		{"must have usedPercent and", "quota.0.usedPercent=null"},
		{"must have usedPercent and", "quota.0.resetsAt=null"},
		{"unattributed[0].accountRef", "unattributed.0.accountRef=" + foreignAccount},
		{"to: must be after from", `unattributed.0.to="@06:00"`},
		{"to: must not be after", `unattributed.0.to="@10:01"`},
		{"usedPercentDelta", "unattributed.0.usedPercentDelta=0"},
		{"usedPercentDelta", "unattributed.0.usedPercentDelta=101"},
		{"kind: must be present", "unattributed.0.kind="},
		{"coverage[1]: must be the only one", `coverage.1.vendor="codex"`},
		{"coverage: must have at least", "coverage.1="},
		{"through: must not be before", `coverage.0.from="@10:01"`},
		{"through: must not be after", `coverage.0.through="@10:01"`},
		{"coverage[1].reason", "coverage.1.reason=null"},
	})
}

func TestRulesOfSessions(t *testing.T) {
	treetest.Require(t, usage.Read, shape.Invalid, edited(t, sample), treetest.Refusals{
		{"sessions[2]: must be the only one", "sessions.2=" + raw("sessions.0")},
		{"sessionRef: must name the vendor", "sessions.0.sessionRef=" + raw("sessions.1.sessionRef")},
		{"observedAt: must not be before", "sessions.0.endedAt=null", `sessions.0.startedAt="@05:01"`},
		{"endedAt", `sessions.0.endedAt="@00:59"`},
		{"endedAt", `sessions.0.endedAt="@05:01"`},
		{"sessions[0].observedAt: must not be after", `sessions.0.observedAt="@10:01"`},
		{"inputIncludesCached", "sessions.0.inputIncludesCached=false"},
		{"inputIncludesCached", "sessions.1.inputIncludesCached=true"},
		{"reasoning", "sessions.1.tokens.reasoning=8"},
		{"cached", "sessions.0.tokens.cached=91"},
		{"processed total", "sessions.0.tokens.output=null"},
		{"processed total", "sessions.1.tokens.cacheWrite=null"},
		{"processed total", "sessions.1.tokens.cached=9007199254740991"},
		{"must all be null", `sessions.0.availability="unavailable"`, `sessions.0.reason="no-reading"`},
		{"sessions[0].reason", `sessions.0.availability="partial"`},
		{"cwdLabel", `sessions.0.cwdLabel="/home/ada"`},
	})
}

func TestProcessedCountsCachedInputOnce(t *testing.T) {
	sessions := shapetest.RoundTrip(t, []byte(edited(t, sample)("sessions.1.tokens.cached=300")), usage.Read).Sessions
	for i, want := range []int64{90 + 7, 90 + 300 + 20 + 7} {
		if got, known := sessions[i].Processed(); got != want || !known {
			t.Errorf("%s processed %d, want %d", sessions[i].Vendor, got, want)
		}
	}
}

func TestRulesOfTheWrapper(t *testing.T) {
	treetest.Require(t, usage.ReadDocument, shape.Invalid, edited(t, wrapped), treetest.Refusals{
		{"account.generatedAt", `generatedAt="@09:30"`},
		{"providers.generatedAt", `providers.generatedAt="@10:01"`},
		{"providers.meters", "providers.meters=[{}]"},
		{"account.coverage", "account.coverage=[]"},
		{"schemaVersion", "schemaVersion=3"},
	})
}

func TestLimits(t *testing.T) {
	treetest.Require(t, usage.ReadDocument, shape.Invalid, edited(t, sample), treetest.Refusals{
		{fmt.Sprint("quota: must have at most ", usage.MaxQuotas), "quota=" + treetest.List(raw("quota.1"), usage.MaxQuotas+1)},
		{fmt.Sprint("sessions: must have at most ", usage.MaxSessions), "sessions=" + treetest.List(raw("sessions.1"), usage.MaxSessions+1)},
		{fmt.Sprint("unattributed: must have at most ", usage.MaxGaps), "unattributed=" + treetest.List(raw("unattributed.0"), usage.MaxGaps+1)},
	})
	if _, err := usage.ReadDocument(make([]byte, usage.MaxBytes+1)); err == nil || !strings.Contains(err.Error(), string(shape.Oversized)) {
		t.Errorf("too many bytes give %v", err)
	}
}

func TestAnyDocumentComesBack(t *testing.T) {
	base := []byte(edited(t, wrapped)())
	rapid.Check(t, func(t *rapid.T) {
		document := shapetest.RoundTrip(t, base, usage.ReadDocument)
		e := &document.Account
		count := rapid.Ptr(rapid.Int64Range(0, shape.MaxInt), true)
		for _, id := range rapid.SliceOfDistinct(rapid.StringMatching(`[\w-]{42}x`), rapid.ID).Draw(t, "sessions") {
			s := e.Sessions[rapid.IntRange(0, 1).Draw(t, "vendor")]
			s.SessionRef, s.EndedAt = usage.SessionRef(fmt.Sprintf("sref:v1:%s:%s", s.Vendor, id)), nil
			s.StartedAt = shape.InstantOf(time.UnixMilli(rapid.Int64Range(0, s.ObservedAt.Time().UnixMilli()).Draw(t, "started")))
			s.Tokens = usage.Tokens{Input: count.Draw(t, "input"), CacheWrite: count.Draw(t, "written"), Output: count.Draw(t, "output"), Cached: new(int64(0))}
			if _, known := s.Processed(); !known {
				s.Availability, s.Reason = usage.Partial, new(usage.Cause(rapid.SampledFrom(usage.Cause("").Rule().OneOf).Draw(t, "cause")))
			}
			e.Sessions = append(e.Sessions, s)
		}
		for i, percent := range rapid.SliceOfN(rapid.Float64Range(1e-9, 100), 0, 9).Draw(t, "readings") {
			quota := e.Quota[0]
			quota.LimitID, quota.UsedPercent = new(shape.Ident(fmt.Sprint(i))), &percent
			e.Quota, e.Unattributed = append(e.Quota, quota), append(e.Unattributed, quota.Meter().Gap(*quota.ObservedAt, e.GeneratedAt, percent))
		}
		if rapid.Bool().Draw(t, "bare") {
			document.Wrapper = nil
		}
		treetest.RequireComesBack(t, document, usage.ReadDocument)
	})
}

func FuzzRead(f *testing.F) {
	shapetest.Fuzz(f, usage.ReadDocument,
		shapetest.RoundTrip(f, []byte(edited(f, sample)()), usage.ReadDocument), shapetest.RoundTrip(f, []byte(edited(f, wrapped)()), usage.ReadDocument))
}
