package mcp

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"ahub/protocol/codec"
	"ahub/protocol/control"
)

const notJSONRPC = `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"send one JSON-RPC 2.0 object per line"}}`

// stdio is the SDK's transport to the client. The SDK's own would lose messages: when the input
// ends or a write fails it cancels the calls that it has read, and it tells no handler whether
// its result was written.
type stdio struct {
	lines    *bufio.Scanner
	receipts *receipts
	shortcut func(*jsonrpc.Request, *call) (taken bool) // is offered each call before the SDK is
	input    context.Context                            //nolint:containedctx // done when the input has ended
	endInput context.CancelFunc
	read     atomic.Uint64 // counts calls
	running  sync.WaitGroup

	mu      sync.Mutex
	byID    map[jsonrpc.ID]*call
	byExtra map[*sdk.RequestExtra]*call // the SDK shows a handler this pointer, but not the id

	writing sync.Mutex
	out     io.Writer
}

// call is a request that has been read and not yet answered.
type call struct {
	id        jsonrpc.ID
	number    uint64
	extra     sdk.RequestExtra
	cancelled atomic.Bool
	stop      context.CancelFunc // nil if the SDK runs it
	delivery  *control.Delivery  // what its result carries
}

func newStdio(in io.Reader, out io.Writer, receipts *receipts) *stdio {
	s := &stdio{
		lines: bufio.NewScanner(in), out: out, receipts: receipts,
		byID: map[jsonrpc.ID]*call{}, byExtra: map[*sdk.RequestExtra]*call{},
	}
	s.lines.Buffer(nil, sdk.DefaultMaxLineLength)
	s.input, s.endInput = context.WithCancel(context.Background())
	return s
}

func (s *stdio) Connect(context.Context) (sdk.Connection, error) { return s, nil }
func (s *stdio) SessionID() string                               { return "" }
func (s *stdio) Close() error                                    { return nil }

// Read returns the next message. It holds back the end of the input until every call is answered.
func (s *stdio) Read(context.Context) (jsonrpc.Message, error) {
	for s.lines.Scan() {
		if len(bytes.TrimSpace(s.lines.Bytes())) == 0 {
			continue
		}
		message, err := decode(s.lines.Bytes())
		if request, ok := message.(*jsonrpc.Request); ok {
			var c *call
			if c, err = s.admit(request); c != nil && s.shortcut(request, c) {
				continue
			}
		}
		if err == nil {
			return message, nil
		}
		_ = s.writeLine([]byte(notJSONRPC))
	}
	s.endInput()
	s.running.Wait()
	if err := s.lines.Err(); err != nil {
		return nil, fmt.Errorf("read a request of at most %d bytes: %w", sdk.DefaultMaxLineLength, err)
	}
	return nil, io.EOF
}

// decode reads a request without the SDK's decoder, which allocates 64 KB for each and so brings
// on a collection every few calls.
func decode(line []byte) (jsonrpc.Message, error) {
	var wire struct {
		Version string    `json:"jsonrpc"`
		ID      any       `json:"id"` // a number or a string
		Method  string    `json:"method"`
		Params  codec.Raw `json:"params"`
	}
	if codec.Unmarshal(line, &wire) != nil || wire.Version != "2.0" || wire.Method == "" {
		return jsonrpc.DecodeMessage(bytes.Clone(line))
	}
	id, err := jsonrpc.MakeID(wire.ID)
	if err != nil {
		return nil, err
	}
	return &jsonrpc.Request{ID: id, Method: wire.Method, Params: []byte(wire.Params)}, nil
}

// admit takes note of a request, unless a running call has its id. The call is nil if no answer is awaited.
func (s *stdio) admit(request *jsonrpc.Request) (*call, error) {
	if request.Method == "notifications/cancelled" {
		s.cancel(request.Params)
	}
	if !request.IsCall() || request.Method == "subscriptions/listen" { // answered only once the input ends
		return nil, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byID[request.ID] != nil {
		return nil, fmt.Errorf("id %v is in use", request.ID)
	}
	c := &call{id: request.ID, number: s.read.Add(1)}
	request.Extra = &c.extra
	s.byID[c.id], s.byExtra[&c.extra] = c, c
	s.running.Add(1)
	return c, nil
}

func (s *stdio) cancel(params []byte) {
	var cancelled sdk.CancelledParams
	if codec.Unmarshal(params, &cancelled) != nil {
		return
	}
	id, err := jsonrpc.MakeID(cancelled.RequestID)
	if err != nil {
		return
	}
	s.mu.Lock()
	if c := s.byID[id]; c != nil {
		if c.cancelled.Store(true); c.stop != nil {
			c.stop()
		}
	}
	s.mu.Unlock()
	s.receipts.doubt(id)
}

func (s *stdio) callOf(extra *sdk.RequestExtra) *call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byExtra[extra]
}

// Write reports no failure, so that the calls of a client that no longer reads still take effect.
func (s *stdio) Write(_ context.Context, message jsonrpc.Message) error {
	var answered *call
	if response, ok := message.(*jsonrpc.Response); ok {
		s.mu.Lock()
		answered = s.byID[response.ID]
		s.mu.Unlock()
	}
	if answered == nil {
		_ = s.send(message)
		return nil
	}
	defer s.running.Done()
	if answered.delivery == nil {
		s.forget(answered)
		_ = s.send(message)
		return nil
	}
	s.receipts.hand(answered, s.read.Load(), func() bool {
		s.forget(answered)
		return !answered.cancelled.Load() && s.send(message) == nil
	})
	return nil
}

// forget comes before the answer, after which the client may use the id again.
func (s *stdio) forget(c *call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byID, c.id)
	delete(s.byExtra, &c.extra)
}

func (s *stdio) send(message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return s.writeLine(line)
}

func (s *stdio) writeLine(line []byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	_, err := s.out.Write(append(line, '\n'))
	return err
}
