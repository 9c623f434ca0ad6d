package client

import (
	"bufio"
	"context"
	"errors"
	"net"
	"sync"

	"ahub/cmd/ahub/internal/locate"
	"ahub/protocol/codec"
	"ahub/protocol/control"
)

// ErrNoHub means that no hub serves the project.
var ErrNoHub = errors.New("the hub is not running; start it with `ahub up`")

var errBroken = errors.New("the connection to the hub broke")

// conn is one socket to the hub, shared by concurrent requests.
type conn struct {
	socket net.Conn
	broken chan struct{} // closed after the last reply has been passed on
	// sawDelivery learns of each delivery as it is read, so before the connection counts as broken.
	sawDelivery func(seq uint64)

	mu      sync.Mutex
	last    uint64
	waiting map[uint64]waiter
}

type waiter struct {
	reply chan control.Reply
	take  bool
}

func dial(ctx context.Context, root string, sawDelivery func(seq uint64)) (*conn, error) {
	path, err := locate.Socket(root)
	var socket net.Conn
	if err == nil {
		socket, err = new(net.Dialer).DialContext(ctx, "unix", path)
	}
	if err != nil {
		return nil, whyNoSocket(root, err)
	}
	c := &conn{socket: socket, broken: make(chan struct{}), sawDelivery: sawDelivery, waiting: map[uint64]waiter{}}
	go c.read()
	return c, nil
}

func (c *conn) read() {
	defer close(c.broken)
	defer c.close()
	lines := bufio.NewReader(c.socket)
	for {
		line, err := lines.ReadBytes('\n')
		var reply control.Reply
		if err != nil || codec.Unmarshal(line, &reply) != nil {
			return
		}
		c.mu.Lock()
		waiter, expected := c.waiting[reply.N]
		delete(c.waiting, reply.N)
		c.mu.Unlock()
		if !expected {
			continue
		}
		if waiter.take {
			if delivery := deliveryIn(reply); delivery != nil {
				c.sawDelivery(delivery.Seq)
			}
		}
		waiter.reply <- reply
	}
}

func deliveryIn(reply control.Reply) *control.Delivery {
	var taken control.Taken
	if codec.Unmarshal(reply.Result, &taken) != nil {
		return nil
	}
	return taken.Delivery
}

// pending is a request that has been written.
type pending struct {
	conn  *conn
	n     uint64
	reply chan control.Reply
}

func (c *conn) send(command control.Command, id control.RequestID) (pending, error) {
	args, err := codec.Marshal(command)
	if err != nil {
		return pending{}, err
	}
	_, take := command.(control.Take)
	sent := pending{conn: c, reply: make(chan control.Reply, 1)}
	c.mu.Lock()
	c.last++
	sent.n = c.last
	c.mu.Unlock()

	line, err := codec.Marshal(control.Request{N: sent.n, Op: command.Op(), ID: id, Args: args})
	if err != nil {
		return pending{}, err
	}
	if len(line) >= control.MaxRequestBytes {
		return pending{}, control.Refusef("the request has %d bytes and the limit is %d; put long text in a file and send its path",
			len(line), control.MaxRequestBytes)
	}
	c.mu.Lock()
	c.waiting[sent.n] = waiter{reply: sent.reply, take: take}
	c.mu.Unlock()
	if _, err := c.socket.Write(append(line, '\n')); err != nil {
		c.close()
		return pending{}, errBroken
	}
	return sent, nil
}

func (p pending) wait(ctx context.Context) (control.Reply, error) {
	select {
	case reply := <-p.reply:
		return reply, nil
	case <-ctx.Done():
		return control.Reply{}, context.Cause(ctx)
	case <-p.conn.broken:
		select {
		case reply := <-p.reply:
			return reply, nil
		default:
			return control.Reply{}, errBroken
		}
	}
}

func (c *conn) close() { _ = c.socket.Close() }
