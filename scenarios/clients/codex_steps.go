//go:build clients

package clients

import (
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

// CodexTools is how a model of Codex's calls tools. It is also the name of such a model.
type CodexTools string

// The two ways to call tools.
const (
	CodeMode    CodexTools = "gpt-6.3-astra" // from JavaScript; the default model
	DirectTools CodexTools = "gpt-5.5"
)

// Shell returns a step that runs a command in the sandbox, and waits for it.
func (c CodexTools) Shell(command string) mockmodel.Step {
	return c.use("", "exec_command", hubtest.Args{"cmd": command, "yield_time_ms": 30_000})
}

// Escalate returns a step that asks for approval to run a command outside the sandbox.
func (c CodexTools) Escalate(command string) mockmodel.Step {
	return c.use("", "exec_command", hubtest.Args{"cmd": command, "sandbox_permissions": "require_escalated", "justification": "a test"})
}

// AddFile returns a step that creates a file of one line with a patch.
func (c CodexTools) AddFile(name, line string) mockmodel.Step {
	return c.use("", "apply_patch", mockmodel.Freeform("*** Begin Patch\n*** Add File: "+name+"\n+"+line+"\n*** End Patch\n"))
}

// Replace returns a step that changes one line of a file with a patch.
func (c CodexTools) Replace(name, old, line string) mockmodel.Step {
	return c.use("", "apply_patch", mockmodel.Freeform("*** Begin Patch\n*** Update File: "+name+"\n@@\n-"+old+"\n+"+line+"\n*** End Patch\n"))
}

// Hub returns a step that calls one of the hub's tools.
func (c CodexTools) Hub(tool string, args hubtest.Args) mockmodel.Step {
	return c.use("mcp__agent_hub", tool, args)
}

func (c CodexTools) use(namespace, tool string, input any) mockmodel.Step {
	return mockmodel.UseInCodex(c == CodeMode, namespace, tool, input)
}
