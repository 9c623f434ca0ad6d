package agents_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ahub/protocol/codec"
	"ahub/protocol/observation/agents"
	"ahub/protocol/observation/tree/treetest"
	"ahub/protocol/shape"
	"ahub/protocol/shape/shapetest"
)

func TestMain(m *testing.M) { treetest.Main(m) }

const header = `{"schema":1,"protocol":1,"observedAt":"@10:00","revision":"#0","complete":true,"reason":null,"agents":[]}`

func parent(id string) string {
	return `{"state":"known-parent","value":"agent_#` + id + `","reason":null}`
}

// family returns edited collections of a root and its child.
func family(tb testing.TB) func(edits ...string) string {
	tb.Helper()
	whole := treetest.Edit(tb, header, "agents="+treetest.List(treetest.Observation, 2), `agents.1.agentId="agent_#b"`, "agents.1.parentAgentId="+parent("a"))
	return func(edits ...string) string { return treetest.Edit(tb, whole, edits...) }
}

// alone returns collections of one edited row.
func alone(t *testing.T, row string, headerEdits ...string) func(edits ...string) string {
	t.Helper()
	return func(edits ...string) string {
		return treetest.Edit(t, header, append(headerEdits, "agents.0="+treetest.Edit(t, row, edits...))...)
	}
}

func TestACollectionIsStrict(t *testing.T) {
	shapetest.Strict(t, []byte(alone(t, treetest.Observation)()), agents.Read)
	shapetest.RoundTrip(t, []byte(family(t)("agents=[]")), agents.Read)
	shapetest.RoundTrip(t, []byte(family(t)(`agents.1.repo.owner="ACME"`)), agents.Read)
}

func TestRulesWithinARow(t *testing.T) {
	const capacity = "cost.localCapacity.measurement."
	treetest.Require(t, agents.Read, shape.Invalid, alone(t, treetest.Observation), treetest.Refusals{
		{"[0].observedAt: must not be after", `observedAt="@10:01"`},
		{"parentAgentId.value", `parentAgentId.value="agent_#b"`},
		{"parentAgentId.reason", `parentAgentId.state="unavailable"`},
		{"tab.value", `tab.value="t"`},
		{"workspace.observedAt: must not be after", `workspace.observedAt="@10:01"`},
		{"tab: must have an observedAt", `tab.validUntil="@11:00"`},
		{"terminal: must have an observedAt", `terminal.validUntil="@00:59"`},
		{"running: must have observedAt and revision", "running.revision=null"},
		{"workspace: must have observedAt and revision", "workspace.observedAt=null"},
		{"pane: must not have expired", `pane.validUntil="@09:59"`},
		{"runTokens.measurement", "cost.runTokens.measurement=null"},
		{"runTokens.reason", `cost.runTokens.reason="source_stale"`},
		{"must have a count", "cost.runTokens.measurement={}"},
		{"runTokens.source", `cost.runTokens.source="dsh-telemetry.host-capacity"`},
		{"runTokens: must have observedAt", "cost.runTokens.revision=null"},
		{"meteredSpend: must not have expired", `cost.meteredSpend.validUntil="@09:30"`},
		{"subscriptionHeadroom: must have validUntil", "cost.subscriptionHeadroom.validUntil=null"},
		{"localCapacity: must have validUntil", "cost.localCapacity.validUntil=null"},
		{"ramUsedBytes: must not exceed", capacity + "ramUsedBytes=21"},
		{"measurement.vramUsedBytes: must not exceed", capacity + "vramUsedBytes=13"},
		{"cards[0].vramUsedBytes", capacity + "cards.0.vramUsedBytes=5"},
		{"must follow the card", capacity + `cards.1.card="card10"`},
		{"must add up", capacity + "vramUsedBytes=4"},
		{"must add up", capacity + "vramTotalBytes=null"},
		{"route.status", `route.status="mismatch"`},
		{"requested.cwd: must be null", `route.requested.cwd.value="work"`},
		{"observed.model: must be null", `route.observed.model.value="a/../b"`},
		{"observed.model: must have the format's source", `route.observed.provider.source="opencode.message.providerID"`},
		{"route.mismatches", "route.mismatches=[]"},
		{"route.invalid", `route.invalid.1.side="observed"`, `route.invalid.2.side="requested"`},
		{"route.detail", `route.detail="route unknown"`},
		{"tier: must have the reasonCode", `routeObservedReasons.tier.reasonCode="observer-unavailable"`},
		{"transport.reason", "routeObservedReasons.transport.reason=null"},
	})
}

func TestAncestry(t *testing.T) {
	treetest.Require(t, agents.Read, agents.AmbiguousAncestry, family(t), treetest.Refusals{
		{"must be unique", `agents.1.agentId="agent_#a"`},
		{"has its root", `agents.1.parentAgentId={"state":"confirmed-root","value":null,"reason":null}`},
		{"must be known", `agents.0.parentAgentId={"state":"unavailable","value":null,"reason":"identity_unavailable"}`},
		{"same issue", "agents.1.parentAgentId=" + parent("c")},
		{"same issue", "agents.1.issueNumber=8"},
		{"same issue", `agents.1.repo.name="forge"`},
		{"same issue", `agents.1.assignment.id="assignment_#e"`},
		{"lead to a root", "agents.0.parentAgentId=" + parent("b")},
		{"lead to a root", "agents.1.parentAgentId=" + parent("b")},
	})
}

func TestTheEarliestCheckGivesTheReason(t *testing.T) {
	const badRow, orphan = "agents.0.issueNumber=0", `agents.0.agentId="agent_#c"`
	tooMany, cutShort := "agents="+treetest.List("{}", 257), []string{"complete=false", `reason="scan_limit"`}
	for code, refusals := range map[shape.Code]treetest.Refusals{
		shape.Invalid: {
			{"no key but", "schema=2", "extra=1"},
			{"agents.revision", "schema=2", "revision="},
			{"agents.reason", "complete=false", badRow},
			append([]string{"agents.revision", `revision="x"`}, cutShort...),
			{"issueNumber", badRow, orphan},
			{"must not be after", `agents.1.observedAt="@10:01"`, orphan},
		},
		shape.UnsupportedSchema: {{"schema", "schema=2", tooMany}, {"protocol", `revision="x"`, "protocol=", "protocol=2", badRow}},
		shape.Oversized:         {{"256 items", `revision="x"`, tooMany}, {"16 items", "agents.0.cost.localCapacity.measurement.cards=" + treetest.List(`{"card":"card1","vramUsedBytes":0,"vramTotalBytes":1}`, 17)}},
		agents.Incomplete:       {append([]string{"complete", badRow}, cutShort...), {"complete", "complete=false", `reason="ancestry_unavailable"`, "agents=[]"}},
	} {
		treetest.Require(t, agents.Read, code, family(t), refusals)
	}
}

func TestOnlyWhatDispatchesSayMayLackAncestry(t *testing.T) {
	row := treetest.DispatchOnly(t)
	observed, err := codec.Marshal(agents.NewRoute(agents.Choice{}, agents.Choice{Effort: "low"}, agents.ThreadStart))
	if err != nil {
		t.Fatal(err)
	}
	const dated = `"reason":null,"observedAt":"@01:00","validUntil":null,"revision":"#1"}`
	edited := alone(t, row, "complete=false", `reason="ancestry_unavailable"`)
	refusals := treetest.Refusals{{
		"only what a dispatch", `cost.runTokens.availability="available"`, `cost.runTokens.measurement={"inputTokens":1}`,
		"cost.runTokens.reason=null", `cost.runTokens.observedAt="@01:00"`, `cost.runTokens.revision="#1"`,
	}}
	for _, edit := range []string{
		"parentAgentId=" + parent("b"), `parentAgentId.reason="run_not_found"`, "route=" + string(observed), `running.reason="source_stale"`,
		`running.observedAt="@01:00"`, `running.revision="#1"`, `tab={"value":"t",` + dated, `terminal={"value":"t",` + dated,
	} {
		refusals = append(refusals, []string{"only what a dispatch", edit})
	}
	treetest.Require(t, agents.Read, agents.Incomplete, edited, refusals)
	kept := edited(`pane={"value":"p",` + dated)
	treetest.Require(t, agents.Read, agents.AmbiguousAncestry, func(edits ...string) string { return treetest.Edit(t, kept, edits...) },
		treetest.Refusals{{"has its root", "agents.1=" + row, `agents.1.agentId="agent_#b"`}})
}

func TestAnOlderRowGainsAnUnavailableCapacity(t *testing.T) {
	row := shapetest.RoundTrip(t, []byte(family(t)("agents.0.cost.localCapacity=", "agents.0.routeObservedReasons=")), agents.Read).Agents[0]
	capacity := row.Cost.LocalCapacity
	if !agents.Is(capacity.Reason, agents.SourceNotBound) || capacity.Source != "dsh-telemetry.host-capacity" || row.RouteObservedReasons != nil {
		t.Errorf("%+v", row)
	}
	if row.Cost.RunTokens.Source != "harness-telemetry.runs" {
		t.Errorf("the source became %s", row.Cost.RunTokens.Source)
	}
}

func TestOpenCodeModels(t *testing.T) {
	for model, allowed := range map[string]bool{
		"big": true, "acme/~vendor/big:free": true, "acme/" + strings.Repeat("z", 256): true, "acme/" + strings.Repeat("z", 257): false,
		"other/big": false, "acme/": false, "acme/a..b": false, "acme/Home/big": false, "acme/ghp_x": false, "acme/~~big": false,
	} {
		if agents.IsOpenCodeModel("acme", model) != allowed || agents.IsOpenCodeModel("Acme", model) {
			t.Errorf("%s: want %v", model, allowed)
		}
	}
}

func TestSizeIsThatOfTheCompactText(t *testing.T) {
	row := shapetest.RoundTrip(t, []byte(family(t)()), agents.Read).Agents[0]
	row.Route = agents.NewRoute(agents.Choice{Model: strings.Repeat("m", 128)}, agents.Choice{Model: strings.Repeat("n", 128)}, agents.ThreadStart)
	collection := agents.Collection{Header: agents.NewHeader(row.ObservedAt, row.Revision, nil)}
	for i := range agents.MaxAgents {
		row.AgentID, row.Assignment.ID = shape.AgentID(fmt.Sprintf("agent_%064x", i)), shape.DispatchID(fmt.Sprintf("assignment_%064x", i))
		collection.Agents = append(collection.Agents, row)
	}
	if _, err := agents.Write(collection); err == nil || !strings.Contains(err.Error(), "agents: oversized: must be within its bound") {
		t.Errorf("got %v", err)
	}
	shapetest.RoundTrip(t, []byte(family(t)()+strings.Repeat(" ", agents.MaxCompactBytes)), agents.Read)
	treetest.RequireStopsEarly(t, agents.Read, `{"agents":[`, agents.MaxBytes)
}

func TestAnyCollectionRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		snapshot := treetest.Generate(func(below int) int { return rapid.IntRange(0, below-1).Draw(t, "") }, 2, rapid.IntRange(1, 3).Draw(t, "agents"))
		collection := agents.Collection{Header: snapshot.Header}
		for _, issue := range snapshot.Issues {
			for _, agent := range issue.Dispatches[0].Agents {
				collection.Agents = append(collection.Agents, agent.Observation)
			}
		}
		treetest.RequireComesBack(t, collection, agents.Read)
	})
}

func FuzzRead(f *testing.F) {
	shapetest.Fuzz(f, agents.Read, shapetest.RoundTrip(f, []byte(family(f)()), agents.Read))
}
