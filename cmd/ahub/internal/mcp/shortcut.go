package mcp

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"ahub/protocol/codec"
)

// shortcut runs a plain call of a tool, and reports whether request was one. The SDK would
// allocate 64 KB to read it, and pass it through two more goroutines. It still gets a session's
// first call, which proves the handshake, and whatever is unusual or wrong.
func (s *server) shortcut(ctx context.Context, request *jsonrpc.Request, c *call) bool {
	var params struct {
		Name      string               `json:"name"`
		Arguments codec.Raw            `json:"arguments"`
		Meta      map[string]codec.Raw `json:"_meta"`
	}
	if request.Method != "tools/call" || !s.called.Load() || codec.Unmarshal(request.Params, &params) != nil {
		return false
	}
	t, known := s.tools[params.Name]
	if !known || params.Meta[sdk.MetaKeyProtocolVersion] != nil {
		return false
	}
	ctx, stop := context.WithCancel(ctx)
	c.stop = stop
	go func() {
		defer stop()
		result, err := json.Marshal(s.answer(ctx, t, c, params.Arguments))
		_ = s.stdio.Write(ctx, &jsonrpc.Response{ID: c.id, Result: result, Error: err})
	}()
	return true
}
