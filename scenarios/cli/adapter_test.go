package cli_test

import (
	"bufio"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
)

// adapter holds a peer over the control protocol, as a launcher does, one request at a time.
type adapter struct {
	t       *testing.T
	socket  net.Conn
	replies *bufio.Reader
	process string
	sent    uint64
}

func attachAs(t *testing.T, p *hubtest.Project, name envelope.PeerID, kind record.PeerKind) *adapter {
	t.Helper()
	a, refusal := tryAttach(t, p, control.Hello{Peer: name, Kind: kind})
	if refusal != nil {
		t.Fatal(refusal)
	}
	return a
}

func tryAttach(t *testing.T, p *hubtest.Project, hello control.Hello) (*adapter, *control.Error) {
	t.Helper()
	path, err := os.Readlink(filepath.Join(p.Dir, ".agenthub/state/hub.sock"))
	must(t, err)
	socket, err := new(net.Dialer).DialContext(t.Context(), "unix", path)
	must(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	must(t, socket.SetDeadline(time.Now().Add(2*hubtest.Patience)))
	a := &adapter{t: t, socket: socket, replies: bufio.NewReader(socket), process: strconv.FormatInt(time.Now().UnixNano(), 36) + string(hello.Peer)}
	hello.Version, hello.Role, hello.Process = control.Version, control.RolePeer, a.process
	a.send(hello)
	return a, a.reply().Error
}

func (a *adapter) send(command control.Command) {
	a.t.Helper()
	args, err := codec.Marshal(command)
	must(a.t, err)
	a.sent++
	line, err := codec.Marshal(control.Request{N: a.sent, Op: command.Op(), Args: args, ID: control.RequestID{Caller: a.process, Seq: a.sent}})
	must(a.t, err)
	_, err = a.socket.Write(append(line, '\n'))
	must(a.t, err)
}

func (a *adapter) reply() control.Reply {
	a.t.Helper()
	line, err := a.replies.ReadString('\n')
	must(a.t, err)
	return decode[control.Reply](a.t, line)
}

func resultOf[R control.Result](a *adapter) R {
	a.t.Helper()
	reply := a.reply()
	if reply.Error != nil {
		a.t.Fatal(reply.Error)
	}
	return decode[R](a.t, string(reply.Result))
}

func do[R control.Result](a *adapter, command control.For[R]) R {
	a.t.Helper()
	a.send(command)
	return resultOf[R](a)
}
