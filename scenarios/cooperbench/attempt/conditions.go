package attempt

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ahub/protocol/codec"
	"ahub/protocol/envelope"
	"ahub/protocol/tool"
	"ahub/scenarios/cooperbench/manifest"
	"ahub/scenarios/cooperbench/study"
)

// With only implementers there is no review, whose turns the solo arms could not have. With the
// gate at 1 only a provider's own limit pauses an agent.
const hubConfig = `{
  "coordination": %q,
  "experiments": {"stale_notices": %q},
  "roles": {"claude": ["implementer"], "codex": ["implementer"]},
  "budget": {"gate": 1},
  "approvals": {"notify": false},
  "watchdog_ms": 0
}
`

// A description may hold digits that look like a person's, and must still reach its agent.
const hubRouting = "[constraints]\npii = \"off\"\n"

const (
	sharedRules = `# How to work here

Your tasks come from the hub. For each:

1. Call hub_task_accept, with the files and symbols that you expect to change as its plan.
2. Implement the feature in this checkout. Do not commit, and do not look for a solution or its tests elsewhere.
3. Call hub_task_done with a short summary, and follow what it answers.

When none is left, end your turn with one line that starts with [FYI].

`
	soloRules     = "You work alone.\n"
	jointRules    = "Another agent implements another feature in this checkout at the same time. Both features must work in the end, so keep its changes. "
	advisoryRules = jointRules + "Where your work overlaps, settle that with it by hub_send.\n"
	turnFreeRules = jointRules + "Do not message it: the hub shows you its changes as you work.\n"
)

func conditionsOf(arm manifest.Arm) study.Conditions {
	coordination, stale, rules := "advisory", "drop", advisoryRules
	switch arm {
	case manifest.SoloClaude, manifest.SoloCodex:
		rules = soloRules
	case manifest.TurnFree:
		coordination, rules = "turn-free", turnFreeRules
	case manifest.StaleDelivered:
		stale = "deliver"
	}
	return study.Conditions{
		HubConfig: fmt.Sprintf(hubConfig, coordination, stale), Instructions: sharedRules + rules,
		Versions: map[envelope.PeerID]string{}, Commands: map[envelope.PeerID][]string{},
		Notes: []string{"Codex also reads the AGENTS.md and the skills of its home, in every arm."},
	}
}

// furnish writes the hub's config and the instructions, and hides both from git.
func furnish(conditions study.Conditions) error {
	for name, text := range map[string]string{
		".agenthub/config.json": conditions.HubConfig, ".agenthub/routing.toml": hubRouting,
		InstructionsFile: conditions.Instructions, ".git/info/exclude": "/.agenthub/\n/" + InstructionsFile + "\n",
	} {
		path := filepath.Join(Tree, name)
		var own []byte
		if name == InstructionsFile {
			own, _ = os.ReadFile(path) // few repositories have one
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, append(own, text...), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// launchArgs returns the arguments of ahub that start an agent with nothing but the hub's hooks and server.
func (d *driver) launchArgs(ctx context.Context, agent envelope.PeerID) ([]string, error) {
	client := d.job.Manifest.Client(agent)
	if agent == manifest.Claude {
		return []string{
			"claude", "--headless", "--unattended", "--", "--model", client.Model, "--effort", client.Effort,
			"--setting-sources", "project", "--strict-mcp-config", "--disallowedTools", "WebFetch,WebSearch",
			"--append-system-prompt-file", filepath.Join(Tree, InstructionsFile),
		}, nil
	}
	args := []string{"codex", "--headless", "--", "--model", client.Model, "--sandbox", "workspace-write", "--ask-for-approval", "never"}
	servers, err := d.codexServers(ctx)
	for _, setting := range slices.Concat(servers, []string{
		fmt.Sprintf("model_reasoning_effort=%q", client.Effort), `web_search="disabled"`, "notify=[]", "agents.enabled=false",
		"features.hooks=false", "features.plugins=false", "features.apps=false",
		"features.memories=false", "features.external_agent_memory_import=false",
	}) {
		args = append(args, "--config", setting)
	}
	return args, err
}

// codexServers returns the settings that turn off each MCP server of the person's own config.
func (d *driver) codexServers(ctx context.Context) (settings []string, err error) {
	listing, err := d.program(ctx, "codex", "mcp", "list", "--json", "--disable", "plugins", "--disable", "apps")
	if err != nil {
		return nil, err
	}
	var servers []struct {
		Name string `json:"name"`
	}
	if err := codec.Unmarshal(listing, &servers); err != nil {
		return nil, fmt.Errorf("codex mcp list: %w", err)
	}
	for _, server := range servers {
		if strings.Contains(server.Name, ".") {
			return nil, fmt.Errorf("the MCP server %q cannot be turned off by name; rename it without a dot in Codex's config.toml", server.Name)
		} else if server.Name != tool.Server {
			settings = append(settings, "mcp_servers."+server.Name+".enabled=false")
		}
	}
	return settings, nil
}
