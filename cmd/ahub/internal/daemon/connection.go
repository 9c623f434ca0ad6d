package daemon

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"time"

	"ahub/actors/engine"
	"ahub/actors/hub"
	"ahub/actors/msg"
	"ahub/actors/view"
	"ahub/cmd/ahub/internal/ancestry"
	"ahub/cmd/ahub/internal/build"
	"ahub/protocol/codec"
	"ahub/protocol/control"
)

const (
	// maxInFlight is how many requests of one connection may be unanswered. Past it the hub reads
	// no more from that one, so replies never have to wait for room.
	maxInFlight = 64
	// lingerLimit is how long a client that has stopped sending may take to read its replies.
	lingerLimit = time.Second
)

// connection is one client of the control protocol.
type connection struct {
	daemon   *daemon
	socket   net.Conn
	client   ancestry.Client
	caller   msg.Caller // zero until its hello is welcomed
	slots    chan struct{}
	outgoing chan outgoing

	mu    sync.Mutex
	takes map[uint64]msg.Call // the waiting ones, by request number
}

type outgoing struct {
	n uint64
	engine.Reply
}

func newConnection(d *daemon, socket net.Conn, client ancestry.Client) *connection {
	return &connection{
		daemon: d, socket: socket, client: client, takes: map[uint64]msg.Call{},
		slots: make(chan struct{}, maxInFlight), outgoing: make(chan outgoing, maxInFlight),
	}
}

func (c *connection) serve(ctx context.Context, in *bufio.Reader) {
	go c.write()
	ctx, stopWaiting := context.WithCancel(ctx)
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, control.MaxRequestBytes)
	for lines.Scan() {
		if len(bytes.TrimSpace(lines.Bytes())) > 0 {
			c.slots <- struct{}{}
			c.handle(ctx, lines.Bytes())
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		c.slots <- struct{}{}
		c.refuse(0, control.Errorf(control.CodeMalformed, "the request is over the limit of %d bytes; put long text in a file and send its path",
			control.MaxRequestBytes))
	}

	stopWaiting()
	if c.caller.Role == control.RolePeer || c.caller.Role == control.RoleTools {
		c.daemon.admit(hub.Hangup(c.caller, true))
	}
	_ = c.socket.SetWriteDeadline(time.Now().Add(lingerLimit))
	for range maxInFlight {
		c.slots <- struct{}{}
	}
	close(c.outgoing)
}

func (c *connection) write() {
	var failure error
	for out := range c.outgoing {
		if failure == nil {
			var line []byte
			if line, failure = codec.Marshal(control.Reply{N: out.n, Result: out.Result, Error: out.Error}); failure == nil {
				_, failure = c.socket.Write(append(line, '\n'))
			}
		}
		if failure != nil {
			_ = c.socket.SetReadDeadline(time.Now())
			if out.Bounce != nil {
				c.daemon.admit(*out.Bounce) // without its line feed, nobody has read that line
			}
		}
		<-c.slots
	}
}

func (c *connection) refuse(n uint64, why *control.Error) {
	c.outgoing <- outgoing{n, engine.Reply{Error: why}}
}

func (c *connection) reply(n uint64, result control.Result) {
	encoded, err := codec.Marshal(result)
	if err != nil {
		c.refuse(n, control.Errorf(control.CodeInternal, "%v", err))
		return
	}
	c.outgoing <- outgoing{n, engine.Reply{Result: encoded}}
}

// handle sees to it that a request gets exactly one reply, now or later.
func (c *connection) handle(ctx context.Context, line []byte) {
	var request control.Request
	if err := codec.Unmarshal(line, &request); err != nil {
		c.refuse(request.N, control.Errorf(control.CodeMalformed, `malformed request: %v; send one JSON object per line, with "n" and "op"`, err))
		return
	}
	command, refusal := request.Command()
	if refusal == nil {
		refusal = c.permit(command)
	}
	if refusal != nil {
		c.refuse(request.N, refusal)
		return
	}
	c.execute(ctx, request, command)
}

func (c *connection) execute(ctx context.Context, request control.Request, command control.Command) {
	switch command := command.(type) {
	case control.Hello:
		c.hello(request.N, command)
	case control.Shutdown:
		c.reply(request.N, control.Done{})
		c.daemon.shutdown()
	case control.Upgrade:
		go c.upgrade(ctx, request.N, command)
	case control.Backup:
		go c.backup(request.N, command)
	case control.Tail:
		go func() { c.reply(request.N, c.daemon.host.feed.tail(ctx, command)) }()
	case control.GetOverview:
		go c.overview(ctx, request.N, command)
	case control.TaskDiff:
		go c.taskDiff(ctx, request.N, command)
	case control.ListFaults, control.SetFault, control.ClearFault:
		c.fault(request.N, command)
	case control.OpenUI:
		c.openUI(request.N, command)
	case control.RevokeUI:
		c.revokeUI(request.N)
	case control.Abandon:
		c.mu.Lock()
		call, waiting := c.takes[command.N]
		c.mu.Unlock()
		if waiting {
			c.daemon.admit(hub.Abandon(c.caller, call))
		}
		c.reply(request.N, control.Done{})
	default:
		if !c.list(ctx, request.N, command) {
			c.submit(request, command)
		}
	}
}

func (c *connection) permit(command control.Command) *control.Error {
	_, hello := command.(control.Hello)
	_, shutdown := command.(control.Shutdown)
	_, upgrade := command.(control.Upgrade)
	switch welcomed := c.caller.Role != ""; {
	case !welcomed && hello:
		return nil
	case !welcomed && (shutdown || upgrade): // they need no hello, so that they work across versions
		return c.daemon.authorize(c.client, control.RoleConsole, "")
	case !welcomed || hello:
		return control.Errorf(control.CodeMalformed, "a connection starts with one hello")
	}
	return hub.Permit(c.caller, command)
}

// hello answers before the next request is read, since that one is made in the name it settles.
func (c *connection) hello(n uint64, hello control.Hello) {
	d := c.daemon
	caller, refusal := hub.Identify(hello, hub.Generation(d.run, d.connections.Add(1)))
	if refusal == nil {
		refusal = d.authorize(c.client, caller.Role, caller.Peer)
	}
	if refusal != nil {
		c.refuse(n, refusal)
		return
	}
	if caller.Role == control.RoleConsole {
		c.caller = caller
		c.reply(n, control.Welcome{})
		return
	}
	_, answered := d.ask(caller, hello)
	reply := <-answered
	var welcome control.Welcome
	if reply.Error == nil && codec.Unmarshal(reply.Result, &welcome) == nil {
		caller.Peer = welcome.Peer
		c.caller = caller
		c.noteLauncher(hello)
	} else if reply.Error != nil && reply.Error.Code == control.CodeStorage {
		d.admit(hub.Hangup(caller, false)) // the commit may have gone through all the same
	}
	c.outgoing <- outgoing{n, reply}
}

// list answers a command that only reads, and reports whether it was one.
func (c *connection) list(ctx context.Context, n uint64, command control.Command) bool {
	d := c.daemon
	result, refusal := hub.List(d.store, c.caller, command, d.host.Now())
	switch {
	case refusal != nil:
		c.refuse(n, refusal)
		return true
	case result == nil:
		return false
	}
	if status, ok := result.(control.Status); ok {
		d.describeProcess(&status)
		status.Uncommitted = d.uncommitted(ctx, c.caller)
		result = status
	} else if assignments, ok := result.(control.Assignments); ok {
		d.refreshRouting()
		result = view.WithPatterns(assignments, d.routing.policy.Load())
	} else if c.caller.Role != control.RoleConsole {
		d.refreshRouting()
		result = view.Screen(result, d.routing.policy.Load())
	}
	c.reply(n, result)
	d.trimmer.touch()
	return true
}

// describeProcess fills in the part of a status that the store does not know.
func (d *daemon) describeProcess(status *control.Status) {
	status.PID, status.Version, status.Root, status.StartedAt = os.Getpid(), build.Version(), d.project.Root, d.startedAt
	status.Build = build.ID()
	status.Coordination, status.RoutingError = string(d.mode), d.refreshRouting()
	status.Failpoints, status.Armed, status.Unattended = d.faults != nil, d.armedFailpoints(), d.unattended
	if failure := d.engine.Failure(); failure != nil {
		status.StorageError = failure.Error()
	}
}

func (c *connection) submit(request control.Request, command control.Command) {
	n, call := request.N, c.daemon.host.newCall()
	_, take := command.(control.Take)
	if take {
		c.mu.Lock()
		c.takes[n] = call
		c.mu.Unlock()
	}
	c.daemon.submit(call, c.caller, command, request.ID, func(reply engine.Reply) {
		if take {
			c.mu.Lock()
			delete(c.takes, n)
			c.mu.Unlock()
		}
		c.outgoing <- outgoing{n, reply}
	})
}
