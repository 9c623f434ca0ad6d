// Package client talks to a project's hub. It reconnects by itself, and a change that it has to
// send again takes effect once.
package client

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

const (
	firstRedial = 10 * time.Millisecond
	lastRedial  = 250 * time.Millisecond
	helloLimit  = 10 * time.Second
)

var errClosed = errors.New("the client is closed")

// Client is one process's link to a hub, for concurrent use.
type Client struct {
	root         string
	process      string
	lastDelivery atomic.Uint64
	lifetime     context.Context //nolint:containedctx // ends the background goroutines, not a request
	end          context.CancelCauseFunc
	background   sync.WaitGroup
	reports      reports

	mu      sync.Mutex
	hello   control.Hello
	current *conn         // nil between connections
	trouble error         // why current is nil
	changed chan struct{} // closed and replaced when current changes
	callers []control.RequestID
}

// Dial connects to the hub of the project at root. It fails at once if there is none (ErrNoHub)
// or the hub refuses hello, whose Version, Process and LastDelivery it fills in.
func Dial(ctx context.Context, root string, hello control.Hello) (*Client, error) {
	c := newClient(root, hello)
	first, err := c.connect(ctx)
	if err != nil {
		c.end(errClosed)
		return nil, err
	}
	c.start(first)
	return c, nil
}

// Open is Dial for a process that stays whether or not there is a hub: it connects when it can.
func Open(ctx context.Context, root string, hello control.Hello) *Client {
	c := newClient(root, hello)
	first, _ := c.connect(ctx) // the error is kept, for the requests that it holds up
	c.start(first)
	return c
}

// Shutdown asks the hub of the project at root to stop, whichever protocol version it speaks.
func Shutdown(ctx context.Context, root string) error {
	_, err := Unintroduced(ctx, root, control.Shutdown{})
	return err
}

// Unintroduced sends one of the commands that need no hello, on a connection of its own.
func Unintroduced[R control.Result](ctx context.Context, root string, command control.For[R]) (R, error) {
	hub, err := dial(ctx, root, nil)
	if err != nil {
		return decode[R](nil, err)
	}
	defer hub.close()
	var reply control.Reply
	sent, err := hub.send(command, control.RequestID{})
	if err == nil {
		reply, err = sent.wait(ctx)
	}
	if errors.Is(err, errBroken) {
		err = ErrNoHub
	} else if reply.Error != nil {
		err = reply.Error
	}
	return decode[R](reply.Result, err)
}

func newClient(root string, hello control.Hello) *Client {
	c := &Client{root: root, process: rand.Text(), hello: hello, changed: make(chan struct{})}
	c.hello.Version, c.hello.Process = control.Version, c.process
	c.lifetime, c.end = context.WithCancelCause(context.Background())
	c.reports.added = make(chan struct{}, 1)
	return c
}

func (c *Client) start(first *conn) {
	c.background.Go(func() { c.stayConnected(first) })
	c.background.Go(c.sendReports)
}

// Peer returns the name that the hub gave this client.
func (c *Client) Peer() envelope.PeerID {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.hello.Peer
}

// Session returns what the tools and hooks of this client's agent present as their session.
func (c *Client) Session() string { return c.process }

// Link reports whether the client is connected, and returns a channel that closes when that changes.
func (c *Client) Link() (connected bool, changed <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current != nil, c.changed
}

// Trouble returns why the client is not connected, or nil if it is.
func (c *Client) Trouble() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.trouble
}

// Close sends the waiting reports and takes the client's peer offline, if the hub is there and
// answers within a second, and then ends the client.
func (c *Client) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	c.mu.Lock()
	connected, holdsPeer := c.current != nil, c.hello.Role == control.RolePeer
	c.mu.Unlock()
	if connected && c.Flush(ctx) == nil && holdsPeer {
		_, _ = Do(ctx, c, control.Leave{}) // closing the socket says the same, only later
	}
	c.end(errClosed)
	c.background.Wait()
}

func (c *Client) stayConnected(current *conn) {
	for delay := firstRedial; ; delay = min(2*delay, lastRedial) {
		if current != nil {
			select {
			case <-current.broken:
			case <-c.lifetime.Done():
				current.close()
				<-current.broken
			}
			c.set(nil, ErrNoHub)
			delay = firstRedial
		}
		if sleep(c.lifetime, delay) != nil {
			return
		}
		current, _ = c.connect(c.lifetime)
	}
}

// connect dials, says hello and publishes the outcome.
func (c *Client) connect(ctx context.Context) (*conn, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, helloLimit, errSilent)
	defer cancel()
	fresh, err := dial(ctx, c.root, c.lastDelivery.Store)
	if err == nil {
		if err = c.greet(ctx, fresh); err != nil {
			fresh.close()
			<-fresh.broken
			fresh = nil
		}
	}
	if errors.Is(err, errBroken) {
		err = ErrNoHub
	}
	c.set(fresh, err)
	return fresh, err
}

func (c *Client) greet(ctx context.Context, fresh *conn) error {
	c.mu.Lock()
	c.hello.Dial++
	hello := c.hello
	c.mu.Unlock()
	hello.LastDelivery = c.lastDelivery.Load()
	sent, err := fresh.send(hello, control.RequestID{})
	if err != nil {
		return err
	}
	reply, err := sent.wait(ctx)
	if err != nil {
		return err
	}
	if reply.Error != nil {
		return reply.Error
	}
	var welcome control.Welcome
	if err := codec.Unmarshal(reply.Result, &welcome); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hello.Peer, c.hello.Rename = welcome.Peer, false // the agent has been told this name
	return nil
}

func (c *Client) set(current *conn, trouble error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trouble = trouble
	if current != c.current {
		c.current = current
		close(c.changed)
		c.changed = make(chan struct{})
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
