package sim

import (
	"bufio"
	"net"

	"ahub/actors/engine"
	"ahub/protocol/codec"
	"ahub/protocol/control"
)

// wire is a connection to a real hub, for one goroutine. Replies are read only while one is awaited.
type wire struct {
	conn    *net.UnixConn
	in      *bufio.Reader
	sent    uint64
	waiting map[uint64]func(engine.Reply)
	err     error // after which it does nothing
}

func newWire(conn *net.UnixConn, err error) *wire {
	return &wire{conn: conn, in: bufio.NewReader(conn), waiting: map[uint64]func(engine.Reply){}, err: err}
}

// send returns the number of the request.
func (c *wire) send(command control.Command, id control.RequestID, answer func(engine.Reply)) uint64 {
	c.sent++
	if c.waiting[c.sent] = answer; c.err == nil {
		line := must(codec.Marshal(control.Request{N: c.sent, Op: command.Op(), ID: id, Args: must(codec.Marshal(command))}))
		_, c.err = c.conn.Write(append(line, '\n'))
	}
	return c.sent
}

func (c *wire) await(n uint64) {
	for c.err == nil && c.waiting[n] != nil {
		c.err = c.receive()
	}
}

// call returns the zero reply if the wire breaks.
func (c *wire) call(command control.Command) (reply engine.Reply) {
	c.await(c.send(command, control.RequestID{}, func(r engine.Reply) { reply = r }))
	return reply
}

func (c *wire) receive() error {
	line, err := c.in.ReadBytes('\n')
	if err != nil {
		return err
	}
	reply := decode[control.Reply](line)
	answer := c.waiting[reply.N]
	if answer == nil {
		return control.Errorf(control.CodeInternal, "request %d was answered twice, or never made", reply.N)
	}
	delete(c.waiting, reply.N)
	answer(engine.Reply{Result: reply.Result, Error: reply.Error})
	return nil
}

// close reads on until the hub closes its end, by when it has taken note of the hang-up.
func (c *wire) close() {
	if c.conn == nil {
		return
	}
	_ = c.conn.CloseWrite()
	for err := error(nil); err == nil; {
		err = c.receive()
	}
	_ = c.conn.Close()
}
