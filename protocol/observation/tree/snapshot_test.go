package tree_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"ahub/protocol/observation/agents"
	"ahub/protocol/observation/tree"
	"ahub/protocol/observation/tree/treetest"
	"ahub/protocol/shape"
	"ahub/protocol/shape/shapetest"
)

func TestMain(m *testing.M) { treetest.Main(m) }

const (
	launch   = `"at":"@01:00","dispatchId":"assignment_#d","source":"orchid"}`
	refusal  = `issues.0.launchRefusal={"state":"refused","reason":"budget-reached",` + launch
	block    = `issues.0.launchBlock={"state":"blocked","reason":"goal-prompt-unconfirmed",` + launch
	first    = "issues.0.dispatches.0.agents.0."
	noAgents = "issues.0.dispatches=[]"
)

var (
	cutShort = []string{"complete=false", `reason="scan_limit"`, "issues.0.complete=false", `issues.0.reason="scan_limit"`}
	asOlder  = []string{"issues.0.complete=", "issues.0.reason="}
)

// frame returns edited snapshots of one dispatch.
func frame(tb testing.TB, members ...string) func(edits ...string) string {
	tb.Helper()
	whole := `{"schema":1,"protocol":1,"observedAt":"@10:00","validUntil":"@10:30","revision":"#0","complete":true,"reason":null,"issues":[
		{"repo":{"owner":"acme","name":"kiln"},"issueNumber":7,"complete":true,"reason":null,
		"dispatches":[{"dispatchId":"assignment_#d","agents":[` + strings.Join(members, ",") + `]}]}]}`
	return func(edits ...string) string { return treetest.Edit(tb, whole, edits...) }
}

func line(snapshot string) []byte {
	return []byte(`{"type":"snapshot","generation":"g1","sequence":0,"snapshot":` + snapshot + "}")
}

func TestATreeAndItsLineAreStrict(t *testing.T) {
	shapetest.Strict(t, []byte(frame(t, agent(t, append(asStopped, "observation.routeObservedReasons=")...))(block)), tree.Read)
	shapetest.Strict(t, line(frame(t)(noAgents, refusal)), tree.ReadLine)
	treetest.Require(t, func(data []byte) (tree.Line, error) { return tree.ReadLine(line(string(data))) }, shape.UnsupportedSchema,
		frame(t, agent(t)), treetest.Refusals{{"line.snapshot.schema", "schema=2"}})
}

func TestRulesOfIssues(t *testing.T) {
	edited := frame(t, agent(t))
	treetest.Require(t, tree.Read, shape.Invalid, edited, treetest.Refusals{
		{"30 or 15 seconds", `validUntil="@10:20"`},
		{"tree.reason", "complete=false"},
		{"[0].reason", "issues.0.complete=false"},
		{"or neither", "issues.0.reason="},
		{"or neither", "issues.0.complete=", `issues.0.reason="scan_limit"`},
		{"a dispatch or a launchRefusal", noAgents, block},
		{"not have both", refusal, block},
		{"launchRefusal.at", refusal, `issues.0.launchRefusal.at="@10:01"`},
		{"launchBlock.at", block, `issues.0.launchBlock.at="@10:01"`},
		{"in a complete snapshot", cutShort[2], cutShort[3]},
		slices.Concat([]string{"but for scan_limit"}, cutShort, []string{`issues.0.reason="source_unavailable"`}),
		append([]string{"when it lacks complete", noAgents}, asOlder...),
		append([]string{"when it lacks complete", block}, asOlder...),
		append([]string{"only what a dispatch says", "complete=false", `reason="ancestry_unavailable"`}, asOlder...),
	})
	issue := gjson.Get(edited(), "issues.0").Raw
	treetest.Require(t, tree.Read, agents.AmbiguousAncestry, edited, treetest.Refusals{
		{"only row of its issue", "issues.1=" + issue, `issues.1.repo.name="KILN"`},
		{"only agent with its id", "issues.1=" + issue, "issues.1.issueNumber=8", "issues.1.dispatches.0.agents.0.observation.issueNumber=8"},
		{"its own dispatchId", "issues.0.dispatches.1=" + gjson.Get(issue, "dispatches.0").Raw},
		{"dispatchId: must match", `issues.0.dispatches.0.dispatchId="d"`},
		{"that hold it", first + `dispatchId="assignment_#e"`},
		{"that hold it", first + `observation.assignment.id="assignment_#e"`},
		{"that hold it", first + `history.0.dispatchId="assignment_#e"`},
		{"that hold it", "issues.0.issueNumber=8"},
		{"that hold it", `issues.0.repo.owner="other"`},
		append([]string{"same issue and assignment", "issues.0.dispatches.0.agents.0=" + agent(t, asChild...)}, cutShort...),
	})
}

func TestAPartialTreeKeepsItsAgents(t *testing.T) {
	issue := shapetest.RoundTrip(t, []byte(frame(t, agent(t))(cutShort...)), tree.Read).Issues[0]
	if issue.Complete || len(issue.Dispatches) != 1 {
		t.Errorf("%+v", issue)
	}
}

func TestOlderFramesAreBroughtUpToDate(t *testing.T) {
	const unbound = `"source":"unavailable","reason":"source_not_bound"}`
	stayAbsent := []string{"effort=", "parentAgentId=", "profileRevision=", "matrixRevision=", "activity=", "tokenUsage=", "resourceHistory=", "timeline="}
	dispatchOnly := slices.Concat(stayAbsent, asUnknown, []string{"observation=" + treetest.DispatchOnly(t)})
	unbinding := []string{"complete=false", `reason="ancestry_unavailable"`}
	now := frame(t, agent(t))
	for name, frames := range map[string][2]string{
		"15 seconds":    {now(`validUntil="@10:15"`)},
		"no later keys": {rootFrame(t)(stayAbsent...)},
		"no reasons":    {rootFrame(t)("timeline.events.0.reason=", "timeline.events.2.reason=", "activity.steps.0.target=")},
		"no stop state": {rootFrame(t)("actionState=", "endedBy=", "nativeDepth="), now()},
		"no policy":     {rootFrame(t)("routePolicy="), rootFrame(t)(`routePolicy={"value":null,"digest":null,` + unbound)},
		"no capacity": {
			rootFrame(t)("observation.cost.localCapacity="),
			rootFrame(t)(`observation.cost.localCapacity={"kind":"local_capacity","unit":"bytes","source":"dsh-telemetry.host-capacity","scope":"host",
				"availability":"unavailable","measurement":null,"reason":"source_not_bound","observedAt":null,"validUntil":null,"revision":null}`),
		},
		"no completeness": {now(asOlder...), now()},
		"dispatch-only": {
			frame(t, agent(t, dispatchOnly...))(slices.Concat(unbinding, asOlder)...),
			now(append(unbinding, noAgents, "issues.0.complete=false", `issues.0.reason="ancestry_unavailable"`)...),
		},
	} {
		older, want := frames[0], frames[1]
		if want == "" {
			want = older
		}
		written, err := tree.Write(shapetest.RoundTrip(t, []byte(older), tree.Read))
		if err != nil || !reflect.DeepEqual(gjson.ParseBytes(written).Value(), gjson.Parse(want).Value()) {
			t.Errorf("%s: %v\n%s", name, err, written)
		}
	}
}

func largest(tb testing.TB) (tree.Snapshot, []byte) {
	tb.Helper()
	snapshot, err := treetest.Largest()
	if err != nil {
		tb.Fatal(err)
	}
	data, err := tree.Write(snapshot)
	if err != nil {
		tb.Fatal(err)
	}
	return snapshot, data
}

func TestBounds(t *testing.T) {
	snapshot, data := largest(t)
	indented, _ := json.MarshalIndent(json.RawMessage(data), "", "    ")
	if _, err := tree.Read(indented); err != nil {
		t.Errorf("%d bytes, indented: %v", len(indented), err)
	}
	requireOversized := func(snapshot tree.Snapshot, rule string) {
		if _, err := tree.Write(snapshot); err == nil || !strings.Contains(err.Error(), "oversized: "+rule) {
			t.Errorf("got %v, want %s", err, rule)
		}
	}
	// Longer names bring the text to the bound exactly.
	room := tree.MaxCompactBytes - len(data)
	for i := 0; room > 0; i++ {
		host := snapshot.Issues[i].Dispatches[0].Agents[0].Location.Host.Value
		*host, room = *host+tree.Name(strings.Repeat("x", min(room, 100))), room-min(room, 100)
	}
	if data, err := tree.Write(snapshot); len(data) != tree.MaxCompactBytes {
		t.Errorf("%d bytes: %v", len(data), err)
	}
	*snapshot.Issues[0].Dispatches[0].Agents[0].Location.Host.Value += "x"
	requireOversized(snapshot, "must be within its bound")
	requireOversized(treetest.Generate(func(int) int { return 0 }, 2, 129), "must have at most 256 agents in all")
	treetest.RequireStopsEarly(t, tree.Read, `{"issues":[`, tree.MaxBytes)
	treetest.RequireStopsEarly(t, tree.ReadLine, `{"snapshot":{"issues":[`, tree.MaxBytes)
	treetest.Require(t, tree.Read, shape.Oversized, rootFrame(t), treetest.Refusals{
		{"16 items", "history=" + treetest.List(gjson.Get(treetest.Agent, "history.0").Raw, 17)},
		{"20 items", "activity.steps=" + treetest.List(gjson.Get(treetest.Agent, "activity.steps.0").Raw, 21)},
		{"32 items", "timeline.events=" + treetest.List(gjson.Get(treetest.Agent, "timeline.events.0").Raw, 33)},
	})
}

func TestAnyTreeRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(below int) int { return rapid.IntRange(0, below-1).Draw(t, "") }
		snapshot := treetest.Generate(pick, pick(3), 1+pick(3))
		if pick(2) == 0 {
			treetest.RequireComesBack(t, snapshot, tree.Read)
		} else {
			treetest.RequireComesBack(t, tree.NewLine(rapid.String().Draw(t, "generation"), int64(pick(1000)), snapshot), tree.ReadLine)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(frame(f, agent(f, "routePolicy=", "endedBy="))(asOlder...)))
	f.Add([]byte(frame(f)(noAgents, refusal)))
	shapetest.Fuzz(f, tree.Read, shapetest.RoundTrip(f, []byte(frame(f, agent(f, asStopped...), agent(f, asChild...))()), tree.Read))
}

func FuzzReadLine(f *testing.F) {
	shapetest.Fuzz(f, tree.ReadLine, shapetest.RoundTrip(f, line(frame(f, agent(f))()), tree.ReadLine))
}

func BenchmarkReadLargest(b *testing.B) {
	_, data := largest(b)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if _, err := tree.Read(data); err != nil {
			b.Fatal(err)
		}
	}
}
