package governance_test

import (
	_ "embed"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"ahub/protocol/observation/governance"
	"ahub/protocol/observation/tree/treetest"
	"ahub/protocol/shape"
	"ahub/protocol/shape/shapetest"
)

func TestMain(m *testing.M) { treetest.Main(m) }

//go:embed testdata/snapshot.json
var sample string

const (
	unconfigured = `={"status":"not-configured"}`
	timedOut     = `={"status":"failed","reason":"timeout"}`
	emptyLog     = `sources.admissions={"status":"read","records":0,"empty":true,"provenance":"p","collectedAt":"@10:00","dropped":[]}`
)

var (
	withoutSpend = []string{"sources.spend" + unconfigured, "state.regimes.1.providers=[]", `state.regimes.1.note="unread"`}
	unavailable  = []string{
		`availability="unavailable"`, "observedAt=null", "validUntil=null", "provenance=null", "state=null", "complete=false", "admissions=[]",
		`unavailableReason="not-configured"`, "sources.usage" + unconfigured, "sources.spend" + unconfigured, "sources.capacity" + unconfigured,
		"sources.admissions" + unconfigured,
	}
)

func edited(tb testing.TB, first ...string) func(edits ...string) string {
	tb.Helper()
	return func(edits ...string) string { return treetest.Edit(tb, sample, slices.Concat(first, edits)...) }
}

func TestASnapshotIsStrict(t *testing.T) {
	shapetest.Strict(t, []byte(edited(t)()), governance.Read)
	shapetest.Strict(t, []byte(edited(t, unavailable...)()), governance.Read)
}

func TestWhatIsAllowed(t *testing.T) {
	for _, document := range []string{
		edited(t)("complete=false"),
		edited(t)("transportAvailability=", "sources.transportAvailability="),
		edited(t)("transportAvailability=null", "sources.transportAvailability"+unconfigured),
		edited(t)("transportAvailability.openCodeProviderPools=", "transportAvailability.transports.3="),
		edited(t)(`observedAt="2027-01-02T04:10:00+01:00"`, `validUntil="2027-01-02T03:11:00.0Z"`),
		edited(t)(`evaluatedAt="@11:00"`, `sources.transportAvailability.freshness="stale"`),
		edited(t)(`evaluatedAt="@11:01"`, `sources.transportAvailability.freshness="stale"`, `sources.capacity.freshness="stale"`, `availability="stale"`),
		edited(t)("state.regimes.2.hosts.0.ramTotalBytes=null", emptyLog, "admissions=[]"),
		edited(t, unavailable...)(`unavailableReason="no-successful-sources"`, emptyLog),
		edited(t, unavailable[:7]...)(`unavailableReason="envelope-invalid"`),
	} {
		shapetest.RoundTrip(t, []byte(document), governance.Read)
	}
}

func TestRulesOfSources(t *testing.T) {
	treetest.Require(t, governance.Read, shape.Invalid, edited(t, withoutSpend...), treetest.Refusals{
		{"spend.reason: must be present exactly", `sources.spend={"status":"failed"}`},
		{"spend.reason: must be stale-source", `sources.spend={"status":"failed","reason":"stale-source"}`},
		{"spend.reason: must be stale-source", `sources.spend={"status":"discarded","reason":"timeout"}`},
		{"usage.provenance: must be present exactly", "sources.usage.provenance="},
		{"usage.validUntil: must not be before", `sources.usage.validUntil="@04:59"`},
		{"usage.freshness: must be stale exactly", `sources.usage.freshness="stale"`},
		{"transportAvailability.freshness", `evaluatedAt="@10:32"`},
		{"admissions.empty", "sources.admissions.empty=true"},
		{"dropped[1]: must be given once", `sources.admissions.dropped=["stale-source","stale-source"]`},
		{"complete: must be false if", "sources.spend" + timedOut},
		{"complete: must be false if", `sources.spend={"status":"discarded","reason":"shape-mismatch"}`},
		{"complete: must be false if", `sources.admissions.dropped=["admission-conflict"]`},
		{"complete: must be false if", "admissions=[]", `sources.admissions={"status":"failed","reason":"log-unreadable"}`},
		{"complete: must be false if", "transportAvailability=null", "sources.transportAvailability" + timedOut},
		{"admissions: must be empty unless", "sources.admissions" + unconfigured},
		{"admissions[1]: must be the only one", `admissions.1.regime="capacity"`},
		{"admissions[0].freshness", `admissions.0.freshness="stale"`},
		{"admissions[0].validUntil", `admissions.0.validUntil="@07:00"`},
		{"admissions[0].item", "admissions.0.item=0"},
		{"admissions[0].accepted", "admissions.0.accepted=true"},
		{"evaluatedAt: must be a real instant", `evaluatedAt="2027-02-29T00:00:00Z"`},
		{"evaluatedAt: must match", `evaluatedAt="2027-01-02T03:10:05.0000Z"`},
		{"evaluatedAt: must match", `evaluatedAt="2027-01-02T03:10:05+24:00"`},
	})
}

func TestRulesOfAnAvailableSnapshot(t *testing.T) {
	const accounts, hosts = "state.regimes.0.accounts.", "state.regimes.2.hosts."
	treetest.Require(t, governance.Read, shape.Invalid, edited(t), treetest.Refusals{
		{"provenance: must be other than null", "provenance=null"},
		{"unavailableReason: must be other than null", `unavailableReason="envelope-invalid"`},
		{"governance.observedAt: must not be after", `observedAt="@10:06"`},
		{"availability: must be stale exactly", `availability="stale"`},
		{"generatedAt", `state.generatedAt="@10:01"`},
		{"regimes: must have at least 3", "state.regimes.1="},
		{"regimes[1]: must be the only one", `state.regimes.1={"regime":"subscription","state":"allow","accounts":[],"note":"n"}`},
		{"regimes[0].hosts: must be present exactly", "state.regimes.0.hosts=[]"},
		{"regimes[1]: must have no leaves", "sources.spend" + unconfigured},
		{"regimes[1].note", withoutSpend[0], withoutSpend[1]},
		{"regimes[1]: must have a leaf", withoutSpend[1]},
		{"accounts[1].observedAt", accounts + "1.observedAt=null"},
		{"providers[0].observedAt", `state.regimes.1.providers.0.observedAt="@09:01"`},
		{"hosts[1].observedAt", hosts + `1.observedAt="@09:59"`},
		{"accounts[1]: must be the only one", accounts + `0.account="a:b"`, accounts + `1.seam="claude:a"`, accounts + `1.account="b"`},
		{"providers[1]: must be the only one", `state.regimes.1.providers.1.provider="east"`},
		{"hosts[1]: must be the only one", hosts + `1.host="attic"`},
		{"].vramUsedBytes", hosts + "0.vramUsedBytes=3"},
		{"].ramUsedBytes", hosts + "0.ramUsedBytes=5"},
		{"usedPercent", accounts + "0.windows.0.usedPercent=100.1"},
		{"host: must match", hosts + `0.host="a\u0085b"`},
		{"pending", "state.pending=[null]"},
		{"sources.capacity: must be valid at", `observedAt="@09:59"`, `state.generatedAt="@09:00"`},
		{"admissions[0]: must be valid at", `admissions.0.observedAt="@10:01"`},
		{"admissions[0]: must be valid at", `admissions.0.validUntil="@09:00"`, `admissions.0.freshness="stale"`},
		{"collectedAt", `sources.admissions.collectedAt="@10:01"`},
		{"records", "sources.admissions.records=3"},
		{"validUntil: must be the earliest", `validUntil="@13:00"`},
		{"validUntil: must be the earliest", `admissions.1.validUntil="@10:30"`},
		slices.Concat([]string{"validUntil: must be the earliest"}, withoutSpend, []string{
			emptyLog, "admissions=[]", "sources.usage" + unconfigured, "sources.capacity" + unconfigured,
			"state.regimes.0.accounts=[]", `state.regimes.0.note="unread"`, "state.regimes.2.hosts=[]",
		}),
	})
}

func TestRulesOfAnUnavailableSnapshot(t *testing.T) {
	const nothingRead = `unavailableReason="no-successful-sources"`
	const capacityRead = `sources.capacity={"status":"read","observedAt":"@10:00","validUntil":"@11:00","freshness":"fresh","provenance":"p"}`
	treetest.Require(t, governance.Read, shape.Invalid, edited(t, unavailable...), treetest.Refusals{
		{"validUntil: must be other than null", `validUntil="@11:00"`},
		{"unavailableReason: must be other than null", "unavailableReason=null"},
		{"complete: must be false in", "complete=true"},
		{"must not be not-configured", "sources.usage" + timedOut},
		{"must not be not-configured", emptyLog},
		{"may be no-successful-sources only", nothingRead},
		{"may be no-successful-sources only", nothingRead, capacityRead},
		{"may be no-successful-sources only", nothingRead, emptyLog, "sources.admissions.records=1", "sources.admissions.empty=false"},
	})
	treetest.Require(t, governance.Read, shape.Invalid, edited(t), treetest.Refusals{
		slices.Concat([]string{"admissions: must be empty in", `unavailableReason="envelope-invalid"`}, unavailable[:6]),
	})
}

func TestRulesOfTransports(t *testing.T) {
	const at = "transportAvailability."
	treetest.Require(t, governance.Read, shape.Invalid, edited(t, at+"providerBudgets="), treetest.Refusals{
		{"must be present exactly when it is among", "transportAvailability="},
		{"must be present exactly when it is among", "sources.transportAvailability="},
		{"exactly when its source was read", "transportAvailability=null"},
		{"exactly when its source was read", "sources.transportAvailability" + unconfigured},
		{"times of its source", at + `observedAt="2027-01-02T03:10:01Z"`},
		{"times of its source", at + `validUntil="@10:32"`},
		{"transportAvailability.observedAt: must not be after", `evaluatedAt="@10:00"`},
		{"transports[1].transport: must be codex", at + `transports.1.transport="agy"`},
		{"transports[1].reason", at + `transports.1.reason="no-capacity"`},
		{"transports[3].reason", at + "transports.3.available=false", at + `transports.3.reason="meter-stale"`},
		{"must come with a row for opencode", at + "transports.3="},
		{"must have a free seat exactly", at + "openCodeProviderPools=[]"},
		{"must have a free seat exactly", at + "openCodeProviderPools.0.active=2"},
		{"must have a free seat exactly", at + "transports.3.available=false", at + `transports.3.reason="no-capacity"`},
		{"Pools[1]: must be the only one", at + `openCodeProviderPools.1.provider="east"`},
		{"maxActive", at + "openCodeProviderPools.1.maxActive=257"},
	})
	treetest.Require(t, governance.Read, shape.Invalid, edited(t), treetest.Refusals{
		{"Budgets[1]: must be the only one", at + `providerBudgets.0.model="small"`},
		{"must not start with its provider", at + `providerBudgets.0.model="east/small"`},
		{"Budgets[0].validUntil: must be after", at + `providerBudgets.0.validUntil="@10:01"`},
		{"Budgets[0]: must have the times", at + `providerBudgets.0.validUntil="@10:30"`},
		{"Budgets[0].reason", at + "providerBudgets.0.available=true"},
	})
}

func TestTheVersionComesBeforeAnyOtherFault(t *testing.T) {
	treetest.Require(t, governance.Read, shape.UnsupportedSchema, edited(t), treetest.Refusals{
		{"schema", "schema=2", "extra=1", "sources="},
		{"schema", "schema="},
		{"protocol", `protocol="1"`},
	})
	for _, text := range []string{"[]", "null", "{"} {
		if _, err := governance.Read([]byte(text)); err == nil || !strings.Contains(err.Error(), string(governance.Unreadable)) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestLimits(t *testing.T) {
	const window = `{"label":"w","windowMinutes":1,"usedPercent":1,"resetsAt":null,"binding":false}`
	full := edited(t, "notes="+treetest.List(`"n"`, 64), `state.notes.0="`+strings.Repeat("😀", 2048)+`"`, "state.regimes.0.accounts.1.windows="+treetest.List(window, 256))
	treetest.Require(t, governance.Read, shape.Invalid, full, treetest.Refusals{
		{"notes: must have at most 64", `notes.-1="n"`},
		{"notes[0]: must have 1 to 4096", `state.notes.0="` + strings.Repeat("😀", 2048) + `n"`},
		{"windows: must have at most 256", "state.regimes.0.accounts.1.windows.-1=" + window},
		{"host: must have 1 to 256", `state.regimes.2.hosts.0.host="` + strings.Repeat("h", 257) + `"`},
		{"producer: must have 0 to 128", `producer="` + strings.Repeat("p", 129) + `"`},
		{"admissions: must have at most 1000", "admissions=" + treetest.List(gjson.Get(sample, "admissions.0").Raw, 1001)},
	})
	if _, err := governance.Read(make([]byte, governance.MaxBytes+1)); err == nil || !strings.Contains(err.Error(), string(shape.Oversized)) {
		t.Errorf("too many bytes give %v", err)
	}
}

func TestListsAreSortedAndTheCallersAreLeftAlone(t *testing.T) {
	sorted := shapetest.RoundTrip(t, []byte(edited(t)()), governance.Read)
	disordered := func() governance.Snapshot {
		s := shapetest.RoundTrip(t, []byte(edited(t)()), governance.Read)
		regimes := s.State.Regimes
		slices.Reverse(regimes[0].Accounts[0].Windows)
		slices.Reverse(regimes[0].Accounts)
		slices.Reverse(regimes[1].Providers)
		slices.Reverse(regimes[2].Hosts)
		slices.Reverse(regimes)
		slices.Reverse(s.State.Notes)
		slices.Reverse(s.Admissions)
		return s
	}
	given := disordered()
	written, err := governance.Write(given)
	var got, want any
	if err := errors.Join(err, json.Unmarshal(written, &got), json.Unmarshal([]byte(edited(t)()), &want)); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(given, disordered()) || reflect.DeepEqual(given, sorted) {
		t.Errorf("written as %s, leaving %+v", written, given)
	}
}

func FuzzRead(f *testing.F) {
	shapetest.Fuzz(f, governance.Read,
		shapetest.RoundTrip(f, []byte(edited(f)()), governance.Read), shapetest.RoundTrip(f, []byte(edited(f, unavailable...)()), governance.Read))
}
