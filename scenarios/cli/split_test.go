package cli_test

import (
	"strings"
	"testing"

	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

func TestAnOverlapRecordsASplitPrediction(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "").Up()
	ann := p.Connect("ann")
	p.Connect("bob")
	p.Run("task", "propose", "Warm up", "--owner", "ann")
	ann.Call(tool.TaskAccept, hubtest.Args{"id": 1})
	ann.Call(tool.TaskDone, hubtest.Args{"id": 1, "summary": "done"})
	p.Run("task", "propose", "Secret one", "--owner", "bob", "--path", "secret.go")
	contains(t, p.Run("task", "propose", "Secret two", "--path", "secret.go"), "owner ann")

	const verdict = "verdict: unknown, since ann has 1 of the 5 measured tasks needed"
	contains(t, p.Run("route", "explain", "3"), "units: #3 (ann) and #2 (bob)", "ann: idle, 0 other open, 1 observed, 1 measured", verdict)
	_, split, _ := strings.Cut(p.Run("export"), `"type":"split"`)
	split, _, _ = strings.Cut(split, "\n")
	contains(t, split, `"task":3,"verdict":"unknown","reason":"ann has 1 of the 5`, verdict)
	equal(t, "text of a task in the event", strings.Contains(strings.ToLower(split), "secret"), false)
}
