package cockpit

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"ahub/protocol/codec"
)

const (
	handshakeLimit  = 30 * time.Second
	maxMessageBytes = 64 << 20
)

// Client is a Cockpit with its sockets and timers. Any goroutine may use it.
type Client struct {
	endpoint Endpoint
	http     *http.Client

	mu       sync.Mutex
	loop     Cockpit
	stop     context.CancelCauseFunc // nil unless Run runs
	dropped  error
	changed  chan struct{}
	inFlight map[string]bool // by idempotency key; a snapshot's is empty
}

// NewClient returns a client that has not connected yet, or why the endpoint is not to be used.
func NewClient(endpoint Endpoint) (*Client, error) {
	if err := endpoint.Check(time.Now()); err != nil {
		return nil, err
	}
	return &Client{endpoint: endpoint, http: endpoint.httpClient(), changed: make(chan struct{}), inFlight: map[string]bool{}}, nil
}

// Board returns the board, or nil, and how far that very board can be trusted.
func (c *Client) Board() (*Snapshot, BoardStatus) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.loop.Fold.Board(), c.loop.Status()
}

// Status returns how far the board can be trusted.
func (c *Client) Status() BoardStatus {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.loop.Status()
}

// Dropped returns why the latest connection ended or never opened, or nil if none has.
func (c *Client) Dropped() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.dropped
}

// Changed returns a channel that is closed when the board or its status may have changed.
// Take it before reading them.
func (c *Client) Changed() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.changed
}

func (c *Client) step(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	close(c.changed)
	c.changed = make(chan struct{})
}

// Run follows the stream and reconnects. It returns when ctx ends, when the pins have expired, or
// with an *Error when the hub refuses the credential or the protocol. The board is retained.
func (c *Client) Run(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var first bool
	c.step(func() {
		if first = c.stop == nil; first {
			c.stop = stop
		}
	})
	if !first {
		return errors.New("the client is already running")
	}
	defer c.step(func() {
		c.stop = nil
		c.loop.Stop()
	})
	for ctx.Err() == nil {
		if err := c.endpoint.Check(time.Now()); err != nil {
			return err
		}
		var link int
		c.step(func() {
			c.loop.Start()
			link = c.loop.Link
		})
		err := c.follow(ctx, link)
		var retryAt time.Time
		c.step(func() {
			c.loop.Dropped(link, time.Now(), rand.Float64())
			c.dropped, retryAt = err, c.loop.RetryAt
			c.stopIfRejected(err)
		})
		select {
		case <-time.After(time.Until(retryAt)):
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

func (c *Client) stopIfRejected(err error) {
	if refusal, is := errors.AsType[*Error](err); is && c.stop != nil && (refusal.Code == Unauthorized || refusal.Code == ProtocolMismatch) {
		c.loop.Stop()
		c.stop(err)
	}
}

func (c *Client) follow(ctx context.Context, link int) error {
	handshake, cancel := context.WithTimeout(ctx, handshakeLimit)
	defer cancel()
	header, offered := c.endpoint.credentials()
	socket, response, err := websocket.Dial(handshake, c.endpoint.origin()+MuxPath, &websocket.DialOptions{HTTPClient: c.http, HTTPHeader: header, Subprotocols: offered})
	if err != nil {
		if response != nil && response.StatusCode != http.StatusSwitchingProtocols {
			return errorIn(response)
		}
		return err
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(maxMessageBytes)
	for {
		_, message, err := socket.Read(ctx)
		if err != nil {
			return err
		}
		var ask *Resync
		if c.step(func() { ask = c.loop.Receive(link, message) }); ask == nil {
			continue
		}
		if message, err = codec.Marshal(ask); err == nil {
			err = socket.Write(ctx, websocket.MessageText, message)
		}
		if err != nil {
			return err
		}
	}
}
