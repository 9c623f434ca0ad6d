// Package treetest has collections and trees for tests and benchmarks: written by hand, and generated.
package treetest

import (
	_ "embed" // the samples
	"regexp"
	"strings"
	"testing"

	"ahub/protocol/codec"
	"ahub/protocol/observation/agents"
	"ahub/protocol/shape"
	"ahub/protocol/shape/shapetest"
)

// Samples of a running root with every key, in the short hand that Edit expands.
var (
	//go:embed observation.json
	Observation string
	//go:embed agent.json
	Agent string
)

// Edit is shapetest.Edit in a short hand. Each edit is path=JSON, in which #a is 64 of that digit
// and @10:30 is that minute and second of one hour.
func Edit(tb testing.TB, document string, edits ...string) string {
	tb.Helper()
	data := []byte(document)
	for _, edit := range edits {
		path, text, _ := strings.Cut(edit, "=")
		data = shapetest.Edit(tb, data, path, text)
	}
	dated := regexp.MustCompile(`@(\d\d:\d\d)`).ReplaceAllString(string(data), "2027-01-02T03:${1}.000Z")
	return regexp.MustCompile(`#\w`).ReplaceAllStringFunc(dated, func(digit string) string { return strings.Repeat(digit[1:], 64) })
}

// List returns a JSON array of one item, repeated.
func List(item string, count int) string { return "[" + strings.Repeat(item+",", count-1) + item + "]" }

// DispatchOnly returns the sample's agent when only its dispatch is known.
func DispatchOnly(tb testing.TB) string {
	tb.Helper()
	row, err := codec.Marshal(agents.Dispatched("agent_#a", "assignment_#d", shape.Repo{Owner: "acme", Name: "kiln"}, 7, "@10:00", "#2"))
	if err != nil {
		tb.Fatal(err)
	}
	return string(row)
}
