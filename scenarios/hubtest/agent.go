package hubtest

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Args is the arguments of a tool call, as loosely typed as a model writes them.
type Args map[string]any

// Agent is an MCP client of `ahub mcp`, on the official SDK.
type Agent struct {
	Session *mcp.ClientSession
	Server  *exec.Cmd
	tb      testing.TB
}

// Connect attaches an MCP client as the peer name.
func (p *Project) Connect(name string) *Agent {
	p.tb.Helper()
	return p.ConnectTo(p.Command("mcp", "--peer", name))
}

// ConnectTo starts server and opens an MCP session with it, which is closed when the test ends.
func (p *Project) ConnectTo(server *exec.Cmd) *Agent {
	p.tb.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	client := mcp.NewClient(&mcp.Implementation{Name: "hubtest", Version: "1"}, nil)
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		p.tb.Fatalf("connect to %s: %v", server, err)
	}
	a := &Agent{Session: session, Server: server, tb: p.tb}
	p.tb.Cleanup(a.Close)
	return a
}

// Try calls a tool and returns its text. A result marked isError comes back as an error with
// that text. Any goroutine may call it.
func (a *Agent) Try(ctx context.Context, tool string, args Args) (string, error) {
	result, err := a.Session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			text.WriteString(part.Text)
		}
	}
	if result.IsError {
		return "", Refusal(text.String())
	}
	return text.String(), nil
}

// Refusal is the text of a tool result that is marked isError.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Call calls a tool and returns its text. The test fails if the call does.
func (a *Agent) Call(tool string, args Args) string {
	a.tb.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	text, err := a.Try(ctx, tool, args)
	if err != nil {
		a.tb.Fatalf("%s: %v", tool, err)
	}
	return text
}

// Refused calls a tool and returns its text. The test fails unless that is marked isError.
func (a *Agent) Refused(tool string, args Args) string {
	a.tb.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	text, err := a.Try(ctx, tool, args)
	refusal, refused := errors.AsType[Refusal](err)
	if !refused {
		a.tb.Fatalf("%s: want a refusal, got %q, %v", tool, text, err)
	}
	return string(refusal)
}

// Close ends the session cleanly, by closing the server's input, and waits for the server.
func (a *Agent) Close() { _ = a.Session.Close() }

// Kill ends the server with SIGKILL, as when its client's whole process group dies.
func (a *Agent) Kill() {
	_ = a.Server.Process.Kill()
	a.Close()
}
