// Package ancestry tells an agent's processes from a person's by where they descend from, which,
// unlike its environment, a process does not choose.
package ancestry

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"

	gopsutil "github.com/shirou/gopsutil/v4/process"

	"ahub/cmd/ahub/internal/locate"
	"ahub/protocol/envelope"
)

// readings is how often a line of ancestors is read, since one of them may exit meanwhile.
const readings = 3

var errGone = errors.New("the process that connected has exited, or is out of the hub's sight")

// Origin is what a process runs under. The zero value is a person.
type Origin struct {
	Confined bool
	Peer     envelope.PeerID // empty under a task's check
}

// Client is the other end of a connection.
type Client struct {
	socket   *net.UnixConn
	accepted moment
}

// Accepted notes a new connection, and reads nothing about its process yet.
func Accepted(socket *net.UnixConn) Client { return Client{socket: socket, accepted: clock()} }

func (c Client) process() (process, error) {
	raw, err := c.socket.SyscallConn()
	if err != nil {
		return process{}, err
	}
	var pid int
	var failure error
	if err := errors.Join(raw.Control(func(fd uintptr) { pid, failure = peerPID(int(fd)) }), failure); err != nil {
		return process{}, err
	}
	found, err := read(pid)
	if pid == 0 || err != nil || found.Started > c.accepted { // a younger process has only inherited the pid
		return process{}, errGone
	}
	return found, nil
}

// Origin returns what the client runs under. An error means that it may be anything.
func (t *Tracer) Origin(client Client) (origin Origin, err error) {
	for range readings {
		if origin, err = t.trace(client); err == nil {
			break
		}
	}
	return origin, err
}

func (t *Tracer) trace(client Client) (Origin, error) {
	child, err := client.process()
	if err != nil || child.PID == os.Getpid() {
		return Origin{}, err
	}
	line, err := ancestors(child)
	if err != nil {
		return Origin{}, err
	}
	// The outermost decides, since an agent can start a keeper of its own under any name.
	line = slices.Insert(line, 0, child)
	for i, ancestor := range slices.Backward(line[1:]) {
		if peer, launched := t.launched(ancestor, line[i]); launched {
			return Origin{Confined: true, Peer: peer}, nil
		}
		if origin, err := t.keptBy(ancestor); err != nil || origin.Confined {
			return origin, err
		}
	}
	return Origin{}, nil
}

// keptBy recognises a keeper of this project by what it was started with, so it needs no memory.
func (t *Tracer) keptBy(p process) (Origin, error) {
	handle := &gopsutil.Process{Pid: int32(p.PID)}
	args, err := handle.CmdlineSlice()
	if err != nil && !isForeign(p.PID) {
		return Origin{}, err
	}
	if len(args) < 3 || args[1] != "keep" || !strings.HasPrefix(args[2], "--terminal=") {
		return Origin{}, nil
	}
	environment, err := handle.Environ()
	if errors.Is(err, fs.ErrPermission) && isAboveHub(p) {
		return Origin{}, nil // this whole hub runs in the sandbox of some agent
	}
	if err != nil || !sameDir(valueOf(environment, locate.EnvProject), t.root) {
		return Origin{}, err
	}
	return Origin{Confined: true, Peer: envelope.PeerID(valueOf(environment, locate.EnvPeer))}, nil
}

func valueOf(environment []string, name string) string {
	for _, entry := range environment {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

func sameDir(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return a == b || errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
