package mcp

import (
	"context"
	"errors"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/hubtool"
	"ahub/protocol/control"
	"ahub/protocol/tool"
)

const (
	emptyInbox  = "(no queued hub messages)"
	pausedInbox = emptyInbox + "\nThe console has paused you, so your mail is held."
	// flushLimit keeps a hub that has just gone from holding up an answer. The receipts stay queued.
	flushLimit = time.Second
)

var errInputClosed = errors.New("the client closed its input")

func (s *server) handler(t tool.Tool) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		s.called.Store(true)
		return s.answer(ctx, t, s.stdio.callOf(request.Extra), request.Params.Arguments), nil
	}
}

func (s *server) answer(ctx context.Context, t tool.Tool, call *call, arguments []byte) *sdk.CallToolResult {
	if t.Name != tool.DeliveryDone { // which speaks for its own delivery alone
		s.receipts.finishBefore(call.number)
	}
	var answer string
	command, err := t.Command(arguments)
	if err == nil {
		answer, err = s.run(ctx, call, command)
	}
	s.flush(ctx)
	if err != nil {
		answer = hubtool.Failure(t, err)
	}
	result := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: answer}}, IsError: err != nil}
	if call.delivery != nil {
		result.Meta = sdk.Meta{"delivery_id": call.delivery.ID, "delivery_generation": call.delivery.Generation}
	}
	return result
}

func (s *server) flush(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, flushLimit)
	defer cancel()
	_ = s.hub.Flush(ctx)
}

func (s *server) run(ctx context.Context, call *call, command control.Command) (string, error) {
	switch command := command.(type) {
	case control.Take:
		return s.inbox(ctx, call, command)
	case control.DeliveryDone:
		s.flush(ctx) // the hub must first know that it arrived
		_, err := client.Do(ctx, s.hub, command)
		return "delivery " + command.Delivery + " completed", err
	default:
		return hubtool.Run(ctx, s.hub, command)
	}
}

func (s *server) inbox(ctx context.Context, call *call, take control.Take) (string, error) {
	if take.WaitMs > 0 {
		var stop context.CancelCauseFunc
		ctx, stop = context.WithCancelCause(ctx)
		defer stop(nil)
		defer context.AfterFunc(s.stdio.input, func() { stop(errInputClosed) })()
	}
	taken, err := client.Do(ctx, s.hub, take)
	switch {
	case err != nil:
		return "", err
	case taken.Delivery != nil:
		call.delivery = taken.Delivery
		return taken.Delivery.Text, nil
	case taken.Paused:
		return pausedInbox, nil
	default:
		return emptyInbox, nil
	}
}
