//go:build clients

package clients

import (
	"os"
	"path/filepath"
	"slices"

	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

// Memory and suggestions would make requests of their own, which Qwen Code does not report.
const qwenSettings = `{"general": {"enableAutoUpdate": false}, "privacy": {"usageStatisticsEnabled": false},
	"telemetry": {"enabled": false}, "memory": {"enableManagedAutoMemory": false}, "ui": {"enableFollowupSuggestions": false}}`

// UseQwen points Qwen Code at a model of its own, and returns that with the arguments of ahub that
// start it as the peer qwen. Its variables are on that command line, so no other client sees them.
func (r *Rig) UseQwen(flags ...string) (Model, []string) {
	r.t.Helper()
	model := newModel(r.t, "Qwen")
	r.WriteHome(".qwen/settings.json", qwenSettings)
	return model, slices.Concat([]string{"acp", "qwen"}, flags, []string{
		"--", "env", "OPENAI_BASE_URL=" + model.URL + "/v1", "OPENAI_API_KEY=made-up", "OPENAI_MODEL=mock-model",
		"node", filepath.Join(os.Getenv(envBin), "qwen"), "--acp", "--auth-type", "openai", "--approval-mode", "default",
	})
}

// QwenCalls returns the step by which Qwen Code's model calls one of the hub's tools.
func QwenCalls(name string, args hubtest.Args) mockmodel.Step {
	return mockmodel.Use("mcp__"+tool.Server+"__"+name, args)
}
