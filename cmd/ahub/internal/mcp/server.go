// Package mcp serves the hub's tools to one MCP client over standard input and output.
package mcp

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"ahub/cmd/ahub/internal/build"
	"ahub/cmd/ahub/internal/client"
	"ahub/protocol/control"
	"ahub/protocol/tool"
)

// handOverLimit is how long a name may stay taken before that counts as a refusal. A client that
// restarts its server starts the new one while the old one is still leaving.
const handOverLimit = time.Second

// server translates between one MCP client and the hub.
type server struct {
	hub      *client.Client
	stdio    *stdio
	receipts *receipts
	tools    map[string]tool.Tool
	called   atomic.Bool // the SDK has let a call of a tool through
}

// Serve answers the client on in and out until in ends, which is the client's clean exit, or ctx
// does. It fails at once if the hub of the project at root refuses hello, but needs no hub to start.
func Serve(ctx context.Context, root string, hello control.Hello, in io.Reader, out io.Writer) error {
	hub := client.Open(ctx, root, hello)
	defer hub.Close()
	if err := refusal(ctx, hub); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &server{hub: hub, receipts: &receipts{report: hub.Report}, tools: map[string]tool.Tool{}}
	s.stdio = newStdio(in, out, s.receipts)
	s.stdio.shortcut = func(request *jsonrpc.Request, c *call) bool { return s.shortcut(ctx, request, c) }
	session, err := s.protocol(ctx, hello.Channel).Connect(ctx, s.stdio, nil)
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- session.Wait() }()
	select {
	case err = <-ended:
		if err == nil && ctx.Err() == nil {
			s.receipts.finishAll()
		}
		return err
	case <-ctx.Done():
		return nil
	}
}

// refusal returns the hub's reason if waiting will not make it accept this client.
func refusal(ctx context.Context, hub *client.Client) error {
	_, changed := hub.Link()
	if control.CodeOf(hub.Trouble()) == control.CodeTaken {
		select {
		case <-changed:
		case <-time.After(handOverLimit):
		case <-ctx.Done():
		}
	}
	switch err := hub.Trouble(); control.CodeOf(err) {
	case "", control.CodeOffline, control.CodeStorage:
		return nil
	default:
		return err
	}
}

func (s *server) protocol(ctx context.Context, channel bool) *sdk.Server {
	capabilities := &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}
	if channel {
		capabilities.Experimental = map[string]any{channelCapability: struct{}{}}
	}
	served := sdk.NewServer(&sdk.Implementation{Name: tool.Server, Version: build.Version()},
		&sdk.ServerOptions{Instructions: tool.Instructions, Capabilities: capabilities})
	for _, t := range tool.All() {
		described := &sdk.Tool{Name: t.Name, Description: t.Description, InputSchema: t.Input}
		if t.ReadOnly {
			described.Annotations = &sdk.ToolAnnotations{ReadOnlyHint: true}
		}
		s.tools[t.Name] = t
		served.AddTool(described, s.handler(t))
	}
	if channel {
		served.AddReceivingMiddleware(onceReady(func() { go s.push(ctx) }))
	}
	return served
}
