package replay

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"ahub/protocol/codec"
	"ahub/protocol/envelope"
	"ahub/scenarios/cooperbench/replay/oracle"
)

const (
	// hookPatience is when `ahub hook` gives up on the hub, without a word.
	hookPatience = 1500 * time.Millisecond
	wakeStatus   = 2
)

// errOverloaded voids a play, since the hub cannot be judged by a hook that may not have waited for it.
var errOverloaded = errors.New("a hook gave up on the hub after 1.5 s; the machine may be overloaded, so try fewer --jobs")

// client is what Claude Code is to the hub: hooks, a transcript and an MCP session.
type client struct {
	hub        hub
	peer       envelope.PeerID
	transcript *os.File
	session    *mcp.ClientSession

	waiters int
	woken   chan waking
	ended   sync.WaitGroup
}

// waking is the end of an `ahub hook --wait`. It has no mail if a newer one took its place.
type waking struct {
	mail string
	err  error
}

type hookInput struct {
	Event      string      `json:"hook_event_name"`
	Transcript string      `json:"transcript_path"`
	Dir        string      `json:"cwd"`
	Source     string      `json:"source,omitzero"`
	Prompt     string      `json:"prompt,omitzero"`
	Continued  bool        `json:"stop_hook_active,omitzero"`
	Tool       oracle.Tool `json:"tool_name,omitzero"`
	ToolUse    string      `json:"tool_use_id,omitzero"`
	Input      toolInput   `json:"tool_input,omitzero"`
	Result     readResult  `json:"tool_response,omitzero"`
}

type toolInput struct {
	File    string  `json:"file_path,omitzero"`
	Old     string  `json:"old_string,omitzero"`
	New     string  `json:"new_string,omitzero"`
	Content *string `json:"content,omitzero"`
	Offset  int     `json:"offset,omitzero"`
	Limit   int     `json:"limit,omitzero"`
}

type readResult struct {
	Type string `json:"type"`
	File struct {
		Content string `json:"content"`
		Lines   int    `json:"numLines"`
		Total   int    `json:"totalLines"`
	} `json:"file"`
}

// connect attaches the client. close is safe however far that got, once ctx has ended.
func (c *client) connect(ctx context.Context) (err error) {
	c.woken = make(chan waking, 2) // there are never more waiters
	if c.transcript, err = os.Create(filepath.Join(c.hub.home, string(c.peer)+".jsonl")); err != nil {
		return err
	}
	server := &mcp.CommandTransport{Command: c.hub.command(ctx, "mcp", "--peer", string(c.peer))}
	if c.session, err = mcp.NewClient(&mcp.Implementation{Name: "cooperbench", Version: "1"}, nil).Connect(ctx, server, nil); err != nil {
		return fmt.Errorf("ahub mcp: %w", err)
	}
	_, err = c.hook(ctx, hookInput{Event: "SessionStart", Source: "startup"})
	return err
}

func (c *client) close() {
	if c.session != nil {
		_ = c.session.Close() // waits for the server
	}
	c.ended.Wait()
	_ = c.transcript.Close()
}

func (c *client) hookCommand(ctx context.Context, input hookInput, flags ...string) *exec.Cmd {
	input.Transcript, input.Dir = c.transcript.Name(), c.hub.project
	payload, _ := codec.Marshal(input) // strings and numbers always encode
	cmd := c.hub.command(ctx, append([]string{"hook"}, flags...)...)
	cmd.Env, cmd.Stdin = append(cmd.Env, "AGENTHUB_PEER_ID="+string(c.peer)), bytes.NewReader(payload)
	return cmd
}

// hook runs `ahub hook`, and returns the context that it adds.
func (c *client) hook(ctx context.Context, input hookInput) (string, error) {
	began := time.Now()
	printed, err := output(c.hookCommand(ctx, input))
	if err == nil && len(printed) == 0 && time.Since(began) >= hookPatience {
		err = errOverloaded
	}
	if err != nil || len(printed) == 0 {
		return "", err
	}
	var reply struct {
		ForModel struct {
			Text string `json:"additionalContext"`
		} `json:"hookSpecificOutput"`
	}
	if err := codec.Unmarshal(printed, &reply); err != nil || reply.ForModel.Text == "" {
		return "", err
	}
	return reply.ForModel.Text, c.transcribe(reply.ForModel.Text, input.ToolUse)
}

// transcribe writes the row that the hub reads back. It does so before it serves the next hook.
func (c *client) transcribe(text, toolUse string) error {
	var row struct {
		Type       string `json:"type"`
		Attachment struct {
			Type    string   `json:"type"`
			Content []string `json:"content"`
			ToolUse string   `json:"toolUseID,omitzero"`
		} `json:"attachment"`
	}
	row.Type, row.Attachment.Type = "attachment", "hook_additional_context"
	row.Attachment.Content, row.Attachment.ToolUse = []string{text}, toolUse
	encoded, _ := codec.Marshal(row)
	_, err := c.transcript.Write(append(encoded, '\n'))
	return err
}

// arm starts a waiter.
func (c *client) arm(ctx context.Context) {
	var mail strings.Builder
	cmd := c.hookCommand(ctx, hookInput{Event: "Stop"}, "--wait")
	cmd.Stderr = &mail
	c.waiters++
	c.ended.Go(func() {
		if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != wakeStatus {
			c.woken <- waking{err: fmt.Errorf("ahub hook --wait: %w", err)}
		} else {
			c.woken <- waking{mail: mail.String()}
		}
	})
}

// awaitWaiter returns the mail of the next waiter to end. They all do when the play's context ends.
func (c *client) awaitWaiter() (string, error) {
	woken := <-c.woken
	c.waiters--
	return woken.mail, woken.err
}

// call calls one of the hub's tools. A refusal's text comes with the error.
func (c *client) call(ctx context.Context, name string, args hubArgs) (string, error) {
	encoded, _ := codec.Marshal(args)
	result, err := c.session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: codec.Raw(encoded)})
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	var text string
	for _, content := range result.Content {
		if part, isText := content.(*mcp.TextContent); isText {
			text += part.Text
		}
	}
	if result.IsError {
		err = fmt.Errorf("%s was refused: %s", name, text)
	}
	return text, err
}
