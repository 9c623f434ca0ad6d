//go:build clients

package clients

import (
	"fmt"
	"path/filepath"
)

// configureClaude points Claude Code at its model, and answers its first-run dialogs.
func (r *Rig) configureClaude() {
	r.Env = append(r.Env,
		"CLAUDE_CONFIG_DIR="+filepath.Join(r.Home, ".claude"),
		"ANTHROPIC_BASE_URL="+r.Claude.URL,
		"ANTHROPIC_AUTH_TOKEN=made-up",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1",
	)
	r.WriteHome(".claude/.claude.json", fmt.Sprintf(
		`{"hasCompletedOnboarding": true, "theme": "dark", "projects": {%q: {"hasTrustDialogAccepted": true}}}`, r.Dir))
}
