package sim

import (
	"time"

	"ahub/actors/engine"
	"ahub/actors/hub"
	"ahub/actors/msg"
	"ahub/protocol/control"
)

// socket is a connection to the hub. Each direction keeps its order, and a close loses what the
// client had not read yet.
type socket struct {
	server *server
	caller msg.Caller
	broke  func() // tells the client

	clientGone, serverGone bool
	upAt, downAt           time.Duration // when the last thing sent each way arrives
	takes                  []msg.Call    // a hook's, which its exit withdraws
}

// dial returns nil if the hub is down.
func (s *server) dial(broke func()) *socket {
	if s.engine == nil && !s.live.up() {
		return nil
	}
	c := &socket{server: s, broke: broke}
	s.sockets = append(s.sockets, c)
	return c
}

func (c *socket) travel(last *time.Duration, arrive func()) {
	w := c.server.world
	*last = max(*last, w.elapsed+w.lag())
	w.after(*last-w.elapsed, arrive)
}

func (c *socket) toServer(arrive func()) {
	c.travel(&c.upAt, func() {
		if !c.serverGone {
			arrive()
		}
	})
}

func (c *socket) toClient(arrive func()) {
	c.travel(&c.downAt, func() {
		if !c.clientGone {
			arrive()
		}
	})
}

func (c *socket) request(command control.Command, id control.RequestID, answer func(engine.Reply)) {
	c.toServer(func() {
		if live := c.server.live; live != nil {
			live.request(c, command, id, func(reply engine.Reply) { c.reply(reply, answer) })
			return
		}
		call := c.server.serve(c.caller, command, id, func(reply engine.Reply) { c.reply(reply, answer) })
		if _, take := command.(control.Take); take && c.caller.Process == "" {
			c.takes = append(c.takes, call)
		}
	})
}

func (c *socket) reply(reply engine.Reply, answer func(engine.Reply)) {
	if c.clientGone && reply.Bounce != nil {
		c.server.StartTimer(0, *reply.Bounce)
	}
	c.toClient(func() { answer(reply) })
}

func (c *socket) hello(hello control.Hello, answer func(engine.Reply)) {
	c.toServer(func() {
		s := c.server
		if s.live != nil {
			s.live.request(c, hello, control.RequestID{}, func(reply engine.Reply) { c.reply(reply, answer) })
			return
		}
		s.connections++
		caller, refusal := hub.Identify(hello, hub.Generation(s.run, s.connections))
		if c.caller = caller; refusal != nil || caller.Role == control.RoleConsole {
			c.reply(engine.Reply{Error: refusal}, answer)
			return
		}
		s.serve(caller, hello, control.RequestID{}, func(reply engine.Reply) { c.reply(reply, answer) })
	})
}

// close is the client's end of the connection. What it has sent still arrives.
func (c *socket) close() {
	if c.clientGone {
		return
	}
	c.clientGone = true
	c.toServer(func() {
		if c.server.forget(c); c.server.live != nil {
			c.server.live.hangUp(c)
			return
		}
		for _, call := range c.takes {
			if c.server.waiting[call] != nil {
				c.server.admit(hub.Abandon(c.caller, call))
			}
		}
		if c.caller.Process != "" && c.caller.Role != control.RoleConsole {
			c.server.admit(hub.Hangup(c.caller, true))
		}
	})
}

// sever is the hub's death. What it has written still arrives.
func (c *socket) sever() {
	c.serverGone = true
	c.toClient(func() {
		c.clientGone = true
		c.broke()
	})
}
