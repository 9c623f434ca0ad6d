package sim

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"time"

	"ahub/actors/engine"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

// Daemon is a real hub that has failpoints on.
type Daemon interface {
	Start()
	// Dial connects to its socket, with a deadline.
	Dial() (*net.UnixConn, error)
	// Stop and Kill return once its process is gone, which for Kill it may be already.
	Stop()
	Kill()
	// Remains stops it for good.
	Remains() Remains
	// Await returns once holds does, in real time.
	Await(what string, holds func() bool)
}

// live puts a real hub behind the simulated sockets. Virtual time stands still until that hub has
// done all that a request caused, so a slow machine changes nothing.
type live struct {
	world  *World
	daemon Daemon
	own    *wire // a console's; nil while the hub is down
	wires  []*wire
	dials  int
	of     map[*socket]*wire
	// hooks holds a connection for each session's hooks, whose own protocol takes Claude's payloads.
	hooks map[string]*wire
	armed engine.Failpoint // to crash
}

func (l *live) up() bool { return l != nil && l.own != nil }

func (l *live) start() {
	l.daemon.Start()
	l.wires, l.of, l.hooks, l.armed = nil, map[*socket]*wire{}, map[string]*wire{}, ""
	l.own = l.dial()
	l.own.call(control.Hello{Version: control.Version, Role: control.RoleConsole})
}

func (l *live) dial() *wire {
	l.dials++
	l.wires = append(l.wires, newWire(l.daemon.Dial()))
	return l.wires[len(l.wires)-1]
}

func (l *live) request(from *socket, command control.Command, id control.RequestID, answer func(engine.Reply)) {
	defer l.settle()
	if _, hello := command.(control.Hello); hello {
		l.of[from] = l.dial()
	}
	c := l.of[from]
	if hook := from.caller; hook.IsHook() {
		if c = l.hooks[hook.Session]; c == nil {
			c = l.dial()
			// Like a hook, it is a new process, which cannot say what an earlier one has read.
			hello := control.Hello{Version: control.Version, Role: hook.Role, Peer: hook.Peer, Session: hook.Session, Process: fmt.Sprint("hooks-", l.dials)}
			if reply := c.call(hello); reply.Error != nil {
				answer(reply)
				return
			}
			l.hooks[hook.Session] = c
		}
	}
	take, waits := command.(control.Take)
	if !waits || take.Route == record.RouteBoundary || take.Route == record.RouteStop || take.Route == record.RouteInbox && take.WaitMs <= 0 {
		c.await(c.send(command, id, answer))
		if _, done := command.(control.Finish); done {
			l.daemon.Await("the checks end", func() bool { return !l.readBoard() })
		}
		return
	}
	// An inbox waits in virtual time.
	n := c.send(control.Take{Route: take.Route, WaitMs: min(take.WaitMs, 1) * control.MaxInboxWaitMs}, id, answer)
	c.call(control.Abandon{})
	if take.WaitMs > 0 {
		l.world.after(time.Duration(take.WaitMs)*time.Millisecond, func() {
			if c.waiting[n] != nil && slices.Contains(l.wires, c) {
				c.call(control.Abandon{N: n})
				l.settle()
			}
		})
	}
}

func (l *live) hangUp(from *socket) {
	if c := l.of[from]; c != nil {
		c.close()
		l.wires = slices.DeleteFunc(l.wires, func(other *wire) bool { return other == c })
		l.settle()
	}
}

// settle collects every reply that is due. A round is answered after all earlier ones, and an
// abandon of nothing after all that its connection has been answered.
func (l *live) settle() {
	l.daemon.Await("the hub takes requests", func() bool { return l.own.call(control.CheckPath{Path: "none"}).Error == nil })
	for _, c := range l.wires {
		if len(c.waiting) > 0 {
			c.call(control.Abandon{})
		}
	}
	for _, c := range l.wires {
		if control.CodeOf(c.err) != "" || errors.Is(c.err, os.ErrDeadlineExceeded) {
			l.world.witness.fail(OneReply, "%v", c.err)
		}
	}
	if slices.ContainsFunc(l.wires, func(c *wire) bool { return c.err != nil }) {
		if l.armed != "" {
			l.world.Fired(l.armed)
		}
		l.end(l.daemon.Kill, time.Second)
	}
}

func (l *live) end(how func(), downtime time.Duration) {
	how()
	for _, c := range l.wires {
		c.close()
	}
	l.own, l.wires = nil, nil
	l.world.server.severAll()
	l.world.after(downtime, l.start)
}

func (l *live) apply(step Step) {
	switch {
	case !l.up():
	case step.Op == OpCrash:
		l.end(l.daemon.Kill, step.For)
	case step.Op == OpRestart || step.Op == OpUpgrade:
		l.end(l.daemon.Stop, step.For)
	case step.Op == OpFailpoint:
		if l.own.call(control.SetFault{Name: step.Target, Term: step.term()}); step.Way == "crash" {
			l.armed = engine.Failpoint(step.Target)
		}
	}
}

// list is the zero result if the hub is down.
func list[R control.Result](l *live, command control.For[R]) (result R) {
	if l.up() {
		if reply := l.own.call(command); reply.Result != nil {
			return resultOf[R](reply)
		}
	}
	return result
}

// readBoard tells the console of the tasks, which in the simulator it knows from the commits. It
// reports whether a check runs.
func (l *live) readBoard() (checking bool) {
	w := &l.world.witness
	for _, task := range list(l, control.ListTasks{}).Tasks {
		w.tasks[task.ID], w.stored[task.ID] = &taskState{}, &record.Task{ID: task.ID, State: task.State, PII: slices.Contains(task.Signals, "pii")}
		checking = checking || task.Checking
	}
	return checking
}

// drain is the last phase. It ends when nothing happens any more, whether or not the work is done.
func (l *live) drain() {
	w, calm, interval := l.world, 0, drainInterval
	for _, a := range w.agents {
		a.Chattiness, interval = 0, max(interval, 3*time.Duration(a.PaceMs)*time.Millisecond)
	}
	l.daemon.Await("the agents come to rest", func() bool {
		reads := len(w.witness.testimony.Reads)
		w.Advance(interval)
		if calm++; l.tidy() || len(w.witness.testimony.Reads) > reads {
			calm = 0
		}
		return calm == 2 || w.Violation() != nil
	})
	for _, c := range l.wires {
		c.close() // or the hub's stop would wait for its headless peers
	}
}

// tidy does what status tells a person to do, and reports whether anything is under way.
func (l *live) tidy() (busy bool) {
	c := &l.world.console
	status := list(l, control.GetStatus{})
	for _, row := range status.NeedsReview {
		c.resolve(row.ID, row.Revision, record.ActionRetry)
	}
	for _, peer := range status.Peers {
		if busy = busy || peer.Unconfirmed+peer.LiveAccepted > 0; peer.Paused {
			c.tell(control.Pause{Peer: peer.ID})
		}
	}
	if l.up() {
		l.settle()
	}
	return c.rouse() != "" || busy || !l.up() || len(c.link.pending) > 0
}
