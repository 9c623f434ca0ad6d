package hubtest

import (
	"bufio"
	"net"
	"strconv"
	"testing"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/control"
)

// Adapter holds a peer over the control protocol, as a launcher does, one request at a time.
type Adapter struct {
	tb      testing.TB
	socket  net.Conn
	replies *bufio.Reader
	process string
	sent    uint64
}

// Attach says hello as a peer, and returns the hub's refusal if there is one.
func (p *Project) Attach(hello control.Hello) (*Adapter, *control.Error) {
	p.tb.Helper()
	socket, err := (&Daemon{Project: p}).Dial()
	a := &Adapter{tb: p.tb, socket: socket, replies: bufio.NewReader(socket), process: strconv.FormatInt(time.Now().UnixNano(), 36) + string(hello.Peer)}
	a.must(err)
	p.tb.Cleanup(a.Close)
	hello.Version, hello.Role, hello.Process = control.Version, control.RolePeer, a.process
	a.Send(hello)
	return a, a.Reply().Error
}

func (a *Adapter) must(err error) {
	a.tb.Helper()
	if err != nil {
		a.tb.Fatal(err)
	}
}

// Close hangs up.
func (a *Adapter) Close() { _ = a.socket.Close() }

// Send writes a request, and does not wait for its reply.
func (a *Adapter) Send(command control.Command) {
	a.tb.Helper()
	args, err := codec.Marshal(command)
	a.must(err)
	a.sent++
	line, err := codec.Marshal(control.Request{N: a.sent, Op: command.Op(), Args: args, ID: control.RequestID{Caller: a.process, Seq: a.sent}})
	a.must(err)
	a.must(a.socket.SetDeadline(time.Now().Add(2 * Patience)))
	_, err = a.socket.Write(append(line, '\n'))
	a.must(err)
}

// Reply reads the next reply.
func (a *Adapter) Reply() (reply control.Reply) {
	a.tb.Helper()
	line, err := a.replies.ReadBytes('\n')
	a.must(err)
	a.must(codec.Unmarshal(line, &reply))
	return reply
}

// ResultOf reads the next reply. The test fails if that is a refusal.
func ResultOf[R control.Result](a *Adapter) (result R) {
	a.tb.Helper()
	reply := a.Reply()
	if reply.Error != nil {
		a.tb.Fatal(reply.Error)
	}
	a.must(codec.Unmarshal(reply.Result, &result))
	return result
}

// Do is Send and ResultOf.
func Do[R control.Result](a *Adapter, command control.For[R]) R {
	a.tb.Helper()
	a.Send(command)
	return ResultOf[R](a)
}
