package tree_test

import (
	"slices"
	"testing"

	"github.com/tidwall/gjson"

	"ahub/protocol/codec"
	"ahub/protocol/observation/agents"
	"ahub/protocol/observation/tree"
	"ahub/protocol/observation/tree/treetest"
	"ahub/protocol/shape"
	"ahub/protocol/shape/shapetest"
)

const (
	noFact    = `{"value":null,"source":"unavailable","reason":"source_not_bound"}`
	noBit     = `observation.running={"value":null,"reason":"source_stale","observedAt":null,"validUntil":null,"revision":null}`
	noBudget  = `{"tokenLimit":null,"source":"unavailable","reason":"source_not_bound"}`
	noOutcome = `terminalOutcome={"value":null,"source":"unavailable","observedAt":null,"reason":"measurement_missing"}`
	stopping  = `actionState={"state":"stopping","observedAt":"@09:30","reason":null}`
)

// The edits that turn the running root into another agent.
var (
	asChild = []string{
		`observation.agentId="agent_#b"`, `observation.parentAgentId={"state":"known-parent","value":"agent_#a","reason":null}`, `parentAgentId="agent_#a"`,
		`harness.source="native"`, "provider=" + noFact, "effort=" + noFact, "routePolicy=", "budget=" + noBudget, "tokenUsage.budgetTokens=null",
		`resourceHistory.budgets={"points":[],"truncated":false,"reason":"source_not_bound"}`, `nativeDepth={"value":1,"source":"native","reason":null}`,
	}
	asUnknown = []string{noBit, `liveness={"state":"unknown","evidence":null,"observedAt":null,"reason":"source_stale"}`}
	asFailed  = ended("native-outcome", "failed", "native-error")
	asStopped = append(ended("stop-observation", "cancelled", "stop"), `endedBy="stop"`, stopping, `actionState.state="stopped"`)
	asTimeout = append(ended("teardown-observation", "cancelled", "timeout"), `endedBy="timeout"`)
	succeeded = []string{`terminalOutcome.value="succeeded"`, `terminalOutcome.source="native-outcome"`, `timeline.events.4.outcome="succeeded"`}
)

func ended(evidence, outcome, reason string) []string {
	return []string{
		noBit, `liveness={"state":"ended","evidence":"` + evidence + `","observedAt":"@09:30","reason":null}`, `endedAt="@09:30"`, "endedAtReason=null",
		`terminalOutcome={"value":"` + outcome + `","source":"` + evidence + `","observedAt":"@09:30","reason":null}`,
		`timeline.events.4={"id":"event_#5","at":"@09:30","kind":"ended","source":"terminal","action":null,"relatedAgentId":null,"outcome":"` + outcome + `","reason":"` + reason + `"}`,
	}
}

func agent(tb testing.TB, edits ...string) string {
	tb.Helper()
	return treetest.Edit(tb, treetest.Agent, append([]string{"observation=" + treetest.Observation}, edits...)...)
}

// rootFrame returns frames of one root, which has had the first edits and then the later ones.
func rootFrame(t *testing.T, first ...string) func(later ...string) string {
	t.Helper()
	return func(later ...string) string { return frame(t, agent(t, slices.Concat(first, later)...))() }
}

func TestEachStateOfAnAgentIsRead(t *testing.T) {
	for _, edits := range [][]string{
		{`liveness.state="idle"`, "observation.running.value=false"},
		append([]string{stopping}, asUnknown...),
		append([]string{stopping}, asFailed...),
		slices.Concat(asFailed, []string{noOutcome, "timeline.events.4.reason="}),
		slices.Concat(asTimeout, succeeded),
		{`harness.value="opencode"`, `model.value="openai/~lab/big:free"`},
		{`activity={"availability":"unavailable","reason":"run_not_found","observedAt":null,"steps":[]}`},
		{
			`tokenUsage={"usedTokens":null,"budgetTokens":5000,"observedAt":null,"source":"unavailable","reason":"run_not_found"}`,
			`resourceHistory.tokens={"points":[],"truncated":false,"source":"unavailable","reason":"run_not_found"}`,
		},
		{"budget.tokenLimit=0", `budget.source="issue-override"`, "tokenUsage.budgetTokens=0", "resourceHistory="},
	} {
		shapetest.RoundTrip(t, []byte(rootFrame(t)(edits...)), tree.Read)
	}
}

func TestRulesOfIdentity(t *testing.T) {
	unlisted, err := codec.Marshal(agents.NewRoute(agents.Choice{Effort: "frantic"}, agents.Choice{}, agents.ThreadStart))
	if err != nil {
		t.Fatal(err)
	}
	rootFrame := rootFrame(t)
	shapetest.RoundTrip(t, []byte(rootFrame("observation.route="+string(unlisted), "effort="+noFact, `effort.reason="binding_invalid"`)), tree.Read)
	treetest.Require(t, tree.Read, shape.Invalid, rootFrame, treetest.Refusals{
		{"harness.value", "harness.value=null"},
		{"harness.reason", `harness.source="unavailable"`},
		{"provider.value: must be free of ..", `provider.value="a..b"`},
		{"model: must be a name", `model.value="openai/big"`},
		{"model: must be a name", `harness.value="opencode"`, `model.value="other/big"`},
		{"model: must be a name", `harness.value="opencode"`, "provider=" + noFact},
		{"effort: must follow", `effort.value="low"`},
		{"effort: must follow", `effort.source="native"`},
		{"effort: must follow", "effort=" + noFact},
		{"effort: must follow", "observation.route=" + string(unlisted), "effort=" + noFact},
		{"routePolicy.digest", "routePolicy.digest=null"},
		{"or neither", "matrixRevision="},
		{"parentAgentId: must be the observation's", `parentAgentId="agent_#b"`},
		{"location: must have the host", `location.host.value="bellows"`},
		{"localCapacity that outlasts", `observation.cost.localCapacity.validUntil="@10:29"`},
		{"router: must come from the dispatch", `router.source="native"`},
		{"router: must be direct", `router.value="gateway"`},
		{"router: must be direct", `harness.source="native"`},
		{"router: must be direct", `harness.value="other"`},
		{"unavailable on a root", `nativeDepth={"value":1,"source":"native","reason":null}`},
		{"observation.pane: must not have expired", `observation.pane.validUntil="@09:00"`},
	})
}

func TestRulesOfAChild(t *testing.T) {
	family := func(edits ...string) string { return frame(t, agent(t, slices.Concat(asChild, edits)...), agent(t))() }
	budget := []string{`budget={"tokenLimit":1,"source":"route-default","reason":null}`, "tokenUsage.budgetTokens=1"}
	treetest.Require(t, tree.Read, shape.Invalid, family, treetest.Refusals{
		append([]string{"no budget or routePolicy"}, budget...),
		{"no budget or routePolicy", "routePolicy=" + gjson.Get(treetest.Agent, "routePolicy").Raw},
		{"from the dispatch as a child", `model.source="dispatch"`},
		{"beside a native harness", "harness=" + noFact},
		{"router: must be the parent's", `router.value="gateway"`},
		{"the root's revisions", `profileRevision.value="2222222222222222222222222222222222222222"`},
		{"the root's revisions", "matrixRevision=" + gjson.Get(treetest.Agent, "profileRevision").Raw},
		{"effort: must follow", "effort=" + gjson.Get(treetest.Agent, "effort").Raw},
		{"parentAgentId: must be the observation's", "parentAgentId=null"},
	})
}

func TestRulesOfLiveness(t *testing.T) {
	const bit = "state and time of the running bit"
	treetest.Require(t, tree.Read, shape.Invalid, rootFrame(t), treetest.Refusals{
		{bit, noBit},
		{bit, asUnknown[1]},
		{bit, "observation.running.value=false"},
		{bit, `liveness.state="idle"`},
		{bit, `liveness.observedAt="@09:01"`},
		{bit, `liveness.evidence="native-outcome"`},
		{"bit that outlasts", `observation.running.validUntil="@10:29"`},
		{"bit that outlasts", "observation.running.validUntil=null"},
		{"beside a running bit", asFailed[1]},
		{"unknown while running", stopping},
		{"until ended", `endedBy="stop"`},
		{"until ended", asFailed[4]},
		{"startedAt", `startedAtReason="source_stale"`},
		{"endedAt", "endedAtReason=null"},
	})
	treetest.Require(t, tree.Read, shape.Invalid, rootFrame(t, asFailed...), treetest.Refusals{
		{"at or after startedAt", `endedAt="@01:00"`},
		{"at or after startedAt", "startedAt=null", `startedAtReason="source_stale"`},
		{"rest on a native outcome", `liveness.evidence="stop-observation"`},
		{"must be native", `terminalOutcome.source="stop-observation"`},
		{"reason and outcome", `timeline.events.4.reason="native-complete"`},
		{"reason and outcome", `timeline.events.4.outcome="succeeded"`},
		{"reason and outcome", noOutcome},
	})
	treetest.Require(t, tree.Read, shape.Invalid, rootFrame(t, asStopped...), treetest.Refusals{
		{"that endedBy calls for", `liveness.evidence="teardown-observation"`},
		{"must be stopped", stopping},
		{"when the end was verified", `actionState.observedAt="@09:29"`},
		append([]string{"must be cancelled"}, succeeded...),
		{"reason and outcome", `timeline.events.4.reason="native-cancelled"`},
	})
	treetest.Require(t, tree.Read, shape.Invalid, rootFrame(t, asTimeout...), treetest.Refusals{
		{"when the end was verified", `endedAt="@09:29"`},
		{"must be cancelled", `terminalOutcome.value="failed"`},
		{"must be cancelled", `terminalOutcome.source="native-outcome"`},
		append([]string{"must be cancelled", `terminalOutcome.observedAt="@09:31"`}, succeeded...),
	})
}

func TestNoTimeIsAfterTheSnapshot(t *testing.T) {
	var refusals treetest.Refusals
	for _, path := range []string{
		"location.host.observedAt", "location.seat.observedAt", "liveness.observedAt", "actionState.observedAt", "terminalOutcome.observedAt",
		"endedAt", "history.1.at", "activity.observedAt", "tokenUsage.observedAt", "resourceHistory.tokens.points.1.at",
		"resourceHistory.budgets.points.1.at", "timeline.events.4.at", "observation.observedAt",
	} {
		refusals = append(refusals, []string{"must not be after", path + `="@10:01"`})
	}
	treetest.Require(t, tree.Read, shape.Invalid, rootFrame(t, append([]string{stopping}, asFailed...)...), refusals)
	treetest.Require(t, tree.Read, shape.Invalid, rootFrame(t), treetest.Refusals{{"startedAt: must not be after", `startedAt="@10:01"`}})
}

func TestRulesOfResources(t *testing.T) {
	const tokens, budgets = "resourceHistory.tokens.", "resourceHistory.budgets."
	treetest.Require(t, tree.Read, shape.Invalid, rootFrame(t), treetest.Refusals{
		{"above 0 when raised", "budget.tokenLimit=0"},
		{"the budget's limit", "tokenUsage.budgetTokens=null"},
		{"empty exactly when", tokens + "points=[]"},
		{"empty exactly when", budgets + `reason="source_stale"`},
		{"16 entries", tokens + "truncated=true"},
		{"must rise", tokens + `points.0.at="@09:00"`},
		{"must rise", tokens + "points.0.usedTokens=900"},
		{"must rise", budgets + `points.0.at="@05:00"`},
		{"must rise", budgets + "points.0.tokenLimit=5000"},
		{"end at tokenUsage's", "tokenUsage.usedTokens=901"},
		{"end at tokenUsage's", tokens + `source="claude-usage"`},
		{"end at tokenUsage's", "tokenUsage="},
		{"points[0]: must come from a receipt", budgets + `points.0.source="action-receipt"`},
		{"points[1]: must come from a receipt", budgets + `points.1.source="issue-override"`},
		{"null parentAgentId", "parentAgentId="},
		{"end at the budget", budgets + "points.1.tokenLimit=4000"},
		{"end at the budget", `budget.source="route-default"`},
	})
}

func TestRulesOfStepsAndEvents(t *testing.T) {
	const step, event = "activity.steps.", "timeline.events."
	treetest.Require(t, tree.Read, shape.Invalid, rootFrame(t), treetest.Refusals{
		{"by time, then kind", `history.1.kind="dispatch-observed"`},
		{"by time, then kind", `history.1.at="@01:59"`},
		{"16 entries", "historyTruncated=true"},
		{"none after observedAt", `activity.observedAt="@08:59"`},
		{"none after observedAt", `activity.availability="unavailable"`, `activity.reason="source_stale"`, "activity.observedAt=null"},
		{"newer than the step", step + `3.at="@08:01"`},
		{"steps[1]: must have its own id", step + `1.id="step_#1"`},
		{"summary", step + `3.summary="See main.go"`},
		{"[0].target", step + `0.kind="tool"`},
		{"[0].target", step + `0.target.value="git push"`},
		{"[0].target", step + `0.commandHead="cat a.txt"`, step + `0.target.value="cat a.txt"`},
		{"[1].target", step + `1.kind="tool"`},
		{"[1].target", step + `1.toolName="Bash"`},
		{"[1].target", step + `1.target.value="src"`},
		{"[1].target", step + "1.filePath=null", step + `1.target.value="."`},
		{"[2].target", step + `2.toolName="Read"`},
		{"[2].target", step + `2.target.value="my password"`},
		{"older than the event", event + `1.at="@00:59"`},
		{"events[1]: must have its own id", event + `1.id="event_#1"`},
		{"source of its kind", event + `0.source="goal"`},
		{"[0].action", event + `0.action="stop"`},
		{"[1].relatedAgentId", event + "1.relatedAgentId=null"},
		{"[0].outcome", event + `0.outcome="failed"`},
		{"[0].reason", event + `0.reason="stop"`},
		{"reason of its action", event + `2.action="steer"`},
		{"known rejection", event + `3.reason="prompt_delivered"`},
	})
}

func TestFilePaths(t *testing.T) {
	for path, allowed := range map[tree.FilePath]bool{
		"README.md": true, "src/kiln/glaze_mix-2.go": true, "src/a__b": true, "/src/main.go": false, "ui/main.go": false, "src/a..b": false, "src/.env": false,
		"src/main.": false, "src/api_key.go": false, "src/pin.go": false, "src//main.go": false, "src/123_456.txt": false, "C:/main.go": false,
	} {
		if shape.Allows(path) != allowed {
			t.Errorf("%s: want %v", path, allowed)
		}
	}
}
