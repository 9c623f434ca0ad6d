//go:build clients

package clients

import (
	"fmt"
	"path/filepath"
)

const codexConfig = `model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
model_providers.mock = {name = "mock", base_url = "%s/v1", env_key = "MOCK_KEY", wire_api = "responses"}
sandbox_workspace_write.exclude_slash_tmp = true
analytics.enabled = false
feedback.enabled = false
features = {apps = false, plugins = false, daemon_auto_start = false, daemon_updates = false}
%s
`

func (r *Rig) configureCodex() {
	r.Env = append(r.Env, "CODEX_HOME="+filepath.Join(r.Home, ".codex"), "MOCK_KEY=made-up")
	r.ConfigureCodex(fmt.Sprintf(`projects.%q.trust_level = "trusted"`, r.Dir))
}

// ConfigureCodex rewrites Codex's config.toml with only the mock model and extra. The one that
// a rig starts with trusts the project.
func (r *Rig) ConfigureCodex(extra string) {
	r.WriteHome(".codex/config.toml", fmt.Sprintf(codexConfig, r.Codex.URL, extra))
}
