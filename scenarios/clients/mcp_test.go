//go:build clients

package clients

import (
	"testing"

	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

// Both clients open with server/discover, which older MCP servers do not know.
func TestEachClientIsAPeerThroughAhubMCPAlone(t *testing.T) {
	rig := New(t, hubtest.NoLimits)
	rig.Up()
	listener := rig.Connect("listener")
	rig.ConfigureCodex(`mcp_servers.hub = {command="ahub", args=["mcp", "--peer", "codex"], default_tools_approval_mode="approve"}`)
	for _, client := range []struct {
		model   Model
		call    mockmodel.Call
		command []string
	}{
		{rig.Claude, mockmodel.Call{Name: "mcp__hub__" + tool.Send}, []string{
			"claude", "--allowedTools", "mcp__hub", "--mcp-config",
			`{"mcpServers":{"hub":{"command":"ahub","args":["mcp","--peer","claude"],"alwaysLoad":true}}}`, "-p",
		}},
		{rig.Codex, mockmodel.Call{Namespace: "mcp__hub", Name: tool.Send}, []string{"codex", "exec"}},
	} {
		name := client.command[0]
		client.call.Input = hubtest.Args{"text": "greetings", "to": "listener"}
		prompt := client.model.Script("greet", mockmodel.Step{Call: &client.call}, mockmodel.Say("greeted"))
		result := rig.Wait(rig.Program("env", append(client.command, prompt)...))
		hubtest.Contains(t, result.Stdout+result.Stderr, "greeted")
		client.model.Sees("sent to: listener")
		hubtest.Contains(t, listener.Call(tool.Inbox, nil), `message from "`+name+`"`, "greetings")
	}
}
