package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"ahub/cmd/ahub/internal/build"
	"ahub/cmd/ahub/internal/locate"
	"ahub/protocol/codec"
	"ahub/protocol/envelope"
)

// agent does what Claude Code does towards the hub, with a script in place of the model.
type agent struct {
	name    envelope.PeerID
	stage   *stage
	session *sdk.ClientSession
	tools   int // counts its tool calls
}

// hookInput is what Claude Code gives a hook.
type hookInput struct {
	Event      string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Dir        string `json:"cwd"`
	Source     string `json:"source,omitzero"`
	Prompt     string `json:"prompt,omitzero"`
	Tool       string `json:"tool_name,omitzero"`
	ToolUse    string `json:"tool_use_id,omitzero"`
}

type hookOutput struct {
	Specific struct {
		Context string `json:"additionalContext"`
	} `json:"hookSpecificOutput"`
}

// contextRow is the transcript's record of a hook's context, and the hub's evidence that it arrived.
type contextRow struct {
	Type       string     `json:"type"`
	Attachment attachment `json:"attachment"`
}

type attachment struct {
	Type    string   `json:"type"`
	Content []string `json:"content"`
	Event   string   `json:"hookEvent"`
	ToolUse string   `json:"toolUseID,omitzero"`
}

// join starts the agent's MCP server and its session. leave is safe however far it got.
func (a *agent) join(ctx context.Context) (err error) {
	if err := os.WriteFile(a.transcript(), nil, 0o600); err != nil {
		return err
	}
	server := a.stage.command(ctx, a.stage.binary, "mcp", "--peer", string(a.name))
	mcpClient := sdk.NewClient(&sdk.Implementation{Name: "ahub-demo", Version: build.Version()}, nil)
	if a.session, err = mcpClient.Connect(ctx, &sdk.CommandTransport{Command: server}, nil); err != nil {
		return fmt.Errorf("connect %s: %w", a.name, err)
	}
	_, err = a.hook(ctx, hookInput{Event: "SessionStart", Source: "startup"})
	return err
}

func (a *agent) leave() {
	if a.session != nil {
		_ = a.session.Close() // waits for the server; the journal shows whether it left cleanly
	}
}

func (a *agent) transcript() string { return filepath.Join(a.stage.home, string(a.name)+".jsonl") }

// call calls one of the hub's tools, narrates it, and returns its text.
func (a *agent) call(ctx context.Context, tool, args string) (string, error) {
	a.stage.action(a.name, tool+" "+args)
	result, err := a.session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: codec.Raw(args)})
	if err != nil {
		return "", fmt.Errorf("%s of %s: %w", tool, a.name, err)
	}
	var text string
	for _, content := range result.Content {
		if part, ok := content.(*sdk.TextContent); ok {
			text += part.Text
		}
	}
	if result.IsError {
		return "", fmt.Errorf("%s of %s: %s", tool, a.name, text)
	}
	return text, a.stage.catchUp(ctx, a.stage.hub)
}

// use runs work between the hooks of a native tool, and returns the context that they added.
func (a *agent) use(ctx context.Context, tool string, work func() error) (added string, err error) {
	a.tools++
	id := fmt.Sprint("toolu_", a.tools)
	before, err := a.hook(ctx, hookInput{Event: "PreToolUse", Tool: tool, ToolUse: id})
	if err == nil {
		err = work()
	}
	if err != nil {
		return "", err
	}
	after, err := a.hook(ctx, hookInput{Event: "PostToolUse", Tool: tool, ToolUse: id})
	return before + after, err
}

// hook runs `ahub hook`, and records and returns the context that it adds.
func (a *agent) hook(ctx context.Context, input hookInput) (string, error) {
	input.Session, input.Transcript, input.Dir = "demo-"+string(a.name), a.transcript(), a.stage.project.Root
	payload, err := codec.Marshal(input)
	if err != nil {
		return "", err
	}
	printed, err := output(a.hookCommand(ctx, payload))
	if err != nil || printed == "" {
		return "", err
	}
	var reply hookOutput
	if err := codec.Unmarshal([]byte(printed), &reply); err != nil || reply.Specific.Context == "" {
		return "", err
	}
	return reply.Specific.Context, a.record(attachment{
		Type: "hook_additional_context", Content: []string{reply.Specific.Context}, Event: input.Event, ToolUse: input.ToolUse,
	})
}

func (a *agent) hookCommand(ctx context.Context, payload []byte) *exec.Cmd {
	cmd := a.stage.command(ctx, a.stage.binary, "hook")
	cmd.Env = append(cmd.Env, locate.EnvPeer+"="+string(a.name))
	cmd.Stdin = bytes.NewReader(payload)
	return cmd
}

func (a *agent) record(added attachment) error {
	row, err := codec.Marshal(contextRow{Type: "attachment", Attachment: added})
	if err != nil {
		return err
	}
	file, err := os.OpenFile(a.transcript(), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(append(row, '\n'))
	return errors.Join(err, file.Close())
}
