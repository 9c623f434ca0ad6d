package mcp

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"ahub/cmd/ahub/internal/client"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

const (
	channelCapability = "claude/channel"
	channelMethod     = "notifications/" + channelCapability
	digestSource      = "hub-digest"
	// retakeDelay spaces out Takes that the hub refuses or ends with nothing.
	retakeDelay = 250 * time.Millisecond
)

type channelParams struct {
	Content string      `json:"content"`
	Meta    channelMeta `json:"meta"`
}

// channelMeta becomes the attributes of a tag in Claude's prompt, so every value is a string.
type channelMeta struct {
	Source     string            `json:"source"`
	Sources    string            `json:"sources"`
	MessageID  string            `json:"message_id"`
	Kind       envelope.Kind     `json:"kind"`
	Priority   envelope.Priority `json:"priority"`
	SentAt     string            `json:"ts"`
	Delivery   string            `json:"delivery_id"`
	Generation string            `json:"delivery_generation"`
}

// onceReady calls start when the client is set up. Newer protocol versions have no handshake,
// and there the first listing of tools is the sign.
func onceReady(start func()) sdk.Middleware {
	start = sync.OnceFunc(start)
	return func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method == "notifications/initialized" || method == "tools/list" {
				defer start()
			}
			return next(ctx, method, request)
		}
	}
}

// push sends each delivery as a notification. Claude may drop one without a word, so a write that
// succeeds is no evidence and is not reported.
func (s *server) push(ctx context.Context) {
	for ctx.Err() == nil {
		taken, err := client.Await(ctx, s.hub, control.Take{Route: record.RouteChannel})
		if err != nil || taken.Delivery == nil {
			select {
			case <-time.After(retakeDelay):
			case <-ctx.Done():
			}
			continue
		}
		params, err := codec.Marshal(channelParams{Content: taken.Delivery.Text, Meta: metaOf(taken.Delivery)})
		if err == nil {
			err = s.stdio.send(&jsonrpc.Request{Method: channelMethod, Params: params})
		}
		if err != nil {
			s.hub.Report(control.Receipt{Delivery: taken.Delivery.ID, Outcome: control.Unsent, Reason: err.Error()})
			return
		}
	}
}

// metaOf describes a delivery by its leading message.
func metaOf(delivery *control.Delivery) channelMeta {
	meta := channelMeta{Source: digestSource, Delivery: delivery.ID, Generation: delivery.Generation}
	if len(delivery.Messages) == 0 {
		return meta
	}
	lead := delivery.Messages[0]
	meta.MessageID, meta.Kind, meta.Priority = lead.ID, lead.Kind, lead.Priority
	meta.SentAt = lead.SentAt.Time().UTC().Format(event.TimeLayout)
	if len(delivery.Messages) == 1 {
		meta.Source = string(lead.From)
	}
	var senders []envelope.PeerID
	for _, message := range delivery.Messages {
		if !slices.Contains(senders, message.From) {
			senders = append(senders, message.From)
		}
	}
	meta.Sources = envelope.JoinPeers(senders)
	return meta
}
