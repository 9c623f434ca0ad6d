//go:build clients

package clients

import "fmt"

const (
	piModels = `{"providers": {"mock": {"baseUrl": "%s/v1", "api": "openai-completions", "apiKey": "made-up", "models": [{"id": "mock-model"}]}}}`
	// Retries come at once, and a short session is long enough to compact.
	piSettings = `{"defaultProvider": "mock", "defaultModel": "mock-model", "retry": {"baseDelayMs": 1}, "compaction": {"keepRecentTokens": 1}}`
)

// UsePi sets the real Pi up for `ahub pi`, and returns its model.
func (r *Rig) UsePi() Model {
	r.t.Helper()
	model := newModel(r.t, "Pi")
	r.Env = append(r.Env, "PI_OFFLINE=1", "PI_TELEMETRY=0", "PI_SKIP_VERSION_CHECK=1")
	r.WriteHome(".pi/agent/models.json", fmt.Sprintf(piModels, model.URL))
	r.WriteHome(".pi/agent/settings.json", piSettings)
	return model
}
