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
	tools   int      // counts its tool calls
	heard   []string // all that its hooks and the hub's tools have told it
}

// hookInput is what Claude Code gives a hook.
type hookInput struct {
	Event      string     `json:"hook_event_name"`
	Session    string     `json:"session_id"`
	Transcript string     `json:"transcript_path"`
	Dir        string     `json:"cwd"`
	Source     string     `json:"source,omitzero"`
	Prompt     string     `json:"prompt,omitzero"`
	Tool       string     `json:"tool_name,omitzero"`
	ToolUse    string     `json:"tool_use_id,omitzero"`
	ToolInput  fileInput  `json:"tool_input,omitzero"`
	ToolResult readResult `json:"tool_response,omitzero"`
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

// joins starts the agent's MCP server and its session. leave is safe however far it got.
func (a *agent) joins(ctx context.Context) (err error) {
	a.stage.action(a.name, "ahub mcp --peer "+string(a.name))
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
	a.heard = append(a.heard, reply.Specific.Context)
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
