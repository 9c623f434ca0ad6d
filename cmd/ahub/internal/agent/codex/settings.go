package codex

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"ahub/protocol/control"
	"ahub/protocol/tool"
)

type mcpServer struct {
	Command string            `toml:"command"`
	Args    []string          `toml:"args"`
	Env     map[string]string `toml:"env"`
	Enabled bool              `toml:"enabled"`
	// Required makes a thread wait for the tools, so that its very first turn has them.
	Required bool   `toml:"required"`
	Approval string `toml:"default_tools_approval_mode"`
	// OmitFrom keeps the tools from being deferred, where a model would have to search for them.
	OmitFrom        []string `toml:"omit_tools_from"`
	StartupTimeoutS int      `toml:"startup_timeout_sec"`
	ToolTimeoutS    int      `toml:"tool_timeout_sec"`
}

// hubArgs returns the arguments that make an app-server this peer. binary is ahub, and identity
// is the peer's NAME=value entries.
func hubArgs(binary string, identity []string) ([]string, error) {
	env := map[string]string{}
	for _, entry := range identity {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	server, serverErr := override("mcp_servers."+tool.Server, mcpServer{
		Command: binary, Args: []string{"mcp"}, Env: env, Enabled: true, Required: true, Approval: "approve",
		OmitFrom: []string{"deferred"}, StartupTimeoutS: 30, ToolTimeoutS: control.MaxInboxWaitMs/1000 + 60,
	})
	shell, shellErr := override("shell_environment_policy.set", env)
	// With instant interrupts a steer discards a response in progress, or cuts off a tool in code mode.
	return []string{server, shell, "--config=features.instant_interrupt=false"}, errors.Join(serverErr, shellErr)
}

// override returns the argument that sets one key of Codex's configuration.
func override[T any](key string, value T) (string, error) {
	var line strings.Builder
	err := toml.NewEncoder(&line).SetTablesInline(true).Encode(map[string]T{"key": value})
	return "--config=" + key + "=" + strings.TrimSpace(strings.TrimPrefix(line.String(), "key = ")), err
}
