package sim

import (
	"time"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

// claude is a client that the hub reaches through hooks, and whose transcript is the evidence.
type claude struct {
	*session
	inTurn    bool
	continued bool              // the Stop hook has already made this turn go on
	readbacks []control.Command // what is in the transcript, and the hub has not found there yet
	waiter    *socket
}

func startClaude(s *session) *claude {
	c := &claude{session: s}
	s.after(s.think(), func() { c.hook(control.SessionStarted{Brief: true}, func(engine.Reply) { c.wait() }) })
	return c
}

// connect is a hook process. then hears an error if the hub is or goes away.
func (c *claude) connect(command control.Command, then func(engine.Reply)) *socket {
	gone := func() {
		c.after(0, func() { then(engine.Reply{Error: control.Errorf(control.CodeOffline, "no hub")}) })
	}
	hook := c.world.server.dial(gone)
	if hook == nil {
		gone()
		return nil
	}
	hook.caller = msg.Caller{Role: control.RoleTools, Peer: c.ID, Session: c.holder.hello.Process}
	hook.request(command, control.RequestID{}, func(reply engine.Reply) {
		if hook.close(); !c.over {
			then(reply)
		}
	})
	return hook
}

func (c *claude) hook(command control.Command, then func(engine.Reply)) { c.connect(command, then) }

// report is a hook call that first lets the hub catch up with the transcript, unless that lags.
func (c *claude) report(command control.Command, then func()) {
	if len(c.readbacks) > 0 && !c.world.mishap() {
		c.readBack(func() { c.report(command, then) })
		return
	}
	c.hook(command, func(engine.Reply) { then() })
}

func (c *claude) readBack(then func()) {
	found := c.readbacks[0]
	c.readbacks = c.readbacks[1:]
	c.hook(found, func(engine.Reply) { then() })
}

// absorb takes a hook's answer, and reports whether the model saw a delivery in it.
func (c *claude) absorb(reply engine.Reply) bool {
	d := resultOf[control.Taken](reply).Delivery
	if d == nil || c.world.mishap() { // the client ignores the push
		return false
	}
	c.read(d)
	c.transcribe(control.Receipt{Delivery: d.ID, Outcome: control.Received})
	return true
}

// offered is a boundary that can carry a fact. The model sees that once show is called.
func (c *claude) offered(b control.Boundary, then func(show func())) {
	answered := c.world.witness.watchBoundary(c.agent)
	c.hook(b, func(reply engine.Reply) {
		fact := resultOf[control.Fact](reply)
		if reply.Error == nil {
			answered(fact)
		}
		then(func() {
			if fact.ID != "" && !c.world.mishap() {
				if c.readFact(fact.Text); !c.world.mishap() { // or its readback is lost
					c.transcribe(control.FactReceipt{Fact: fact.ID, Fate: control.FactReadBack})
				}
			}
		})
	})
}

func (c *claude) transcribe(found control.Command) {
	c.readbacks = append(c.readbacks, found)
	c.after(c.world.upTo(300*time.Millisecond), func() {
		if len(c.readbacks) > 0 {
			c.readBack(func() {})
		}
	})
}

func (c *claude) wait() {
	if c.waiter != nil {
		return
	}
	c.waiter = c.connect(control.Take{Route: record.RouteWake}, func(reply engine.Reply) {
		c.waiter = nil
		if c.absorb(reply) {
			c.prompt()
		}
		c.after(100*time.Millisecond+c.world.upTo(200*time.Millisecond), c.wait)
	})
}

func (c *claude) prompt() {
	running := c.inTurn
	c.inTurn = true
	c.hook(control.TurnStarted{}, func(engine.Reply) {
		if !running {
			c.continued, c.diary.turnEnds = false, c.endOf(aTurn)
			c.offered(control.Boundary{Phase: control.TurnBegins, Via: control.ViaHook}, func(show func()) {
				show()
				c.step()
			})
		}
	})
}

func (c *claude) step() {
	c.after(c.pause(), func() {
		switch {
		case c.world.mishap():
			c.stop(oneOf(c.world.random, control.EndInterrupted, control.EndFailed))
		case c.goesOn():
			c.useTool()
		default:
			c.stop(control.EndCompleted)
		}
	})
}

func (c *claude) useTool() {
	if c.world.chance(c.world.mishapRate / 4) { // its hooks are silent for a call
		c.work(c.step)
		return
	}
	tool := c.pickTool()
	c.report(control.Progress{Stage: control.ToolStarted, Tool: "t"}, func() {
		c.offered(tool.before(c.tree(), control.ViaHook), func(show func()) {
			c.work(func() {
				after, wrote := c.run(tool)
				show() // context from before a tool arrives with its result
				c.report(control.Progress{Stage: control.ToolEnded, Tool: "t", Wrote: wrote}, func() { c.endTool(after) })
			})
		})
	})
}

func (c *claude) endTool(after control.Boundary) {
	answered := c.world.witness.watchLosses(c.agent)
	c.hook(after, func(reply engine.Reply) {
		if reply.Error == nil {
			answered()
		}
		c.hook(control.Take{Route: record.RouteBoundary}, func(reply engine.Reply) {
			c.absorb(reply)
			c.step()
		})
	})
}

func (c *claude) stop(ending control.Ending) {
	if c.world.mishap() { // the end goes unseen
		c.inTurn = false
		return
	}
	c.report(control.TurnEnded{Ending: ending}, func() {
		if ending != control.EndCompleted || c.continued {
			c.inTurn = false
			return
		}
		c.hook(control.Take{Route: record.RouteStop}, func(reply engine.Reply) {
			if c.continued = c.absorb(reply); c.continued {
				c.step()
			} else {
				c.inTurn = false
			}
		})
	})
}

func (c *claude) quit() { c.leave() }

func (c *claude) busy() bool { return c.inTurn }
