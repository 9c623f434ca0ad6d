package sim

import (
	"io/fs"
	"strings"
	"testing"

	"ahub/scenarios"
)

func FuzzAScenarioFileIsRefusedByNameOrReadsBackAsItself(f *testing.F) {
	for _, name := range must(fs.Glob(scenarios.Files, "*")) {
		f.Add(must(scenarios.Files.ReadFile(name)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		scenario, err := Parse("the file", data)
		if err != nil {
			want(t, "the error names the file", strings.HasPrefix(err.Error(), "the file"), true)
			return
		}
		want(t, "the file, read and written again", parsed(t, scenario.String()).String(), scenario.String())
	})
}

func FuzzTimingsAreRefusedOrMakeAScenarioFile(f *testing.F) {
	f.Add(history)
	f.Fuzz(func(t *testing.T, events string) {
		if timings, err := timingsIn(events); err == nil {
			parsed(t, timings.Workload().String())
		}
	})
}
