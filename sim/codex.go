package sim

import (
	"fmt"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// codex is a client with an adapter, which starts and steers turns and reports on them by id.
type codex struct {
	*session
	turns int
	turn  *nativeTurn
}

type nativeTurn struct {
	id     string
	steers []*control.Delivery // taken in, and shown to the model at the next boundary
	heard  []envelope.PeerID
}

func startCodex(s *session) *codex {
	c := &codex{session: s}
	s.holder.onConnect = func() {
		if c.turn != nil {
			s.holder.report(control.TurnStarted{Turn: c.turn.id})
		}
	}
	s.after(5*s.think(), c.listen)
	return c
}

func (c *codex) listen() {
	c.holder.flush(func() {
		c.holder.take(control.Take{Route: record.RouteSteer}, func(taken control.Taken) {
			if taken.Interrupt && c.turn != nil {
				c.finish(control.EndCompleted) // it answers after all, too late
			}
			if taken.Delivery != nil {
				c.pass(taken.Delivery)
			}
			c.listen()
		})
	})
}

// pass gives a delivery to the native side.
func (c *codex) pass(d *control.Delivery) {
	receipt := control.Receipt{Delivery: d.ID}
	switch {
	case d.Route == record.RouteSteer && (c.turn == nil || c.turn.id != d.Turn):
		receipt.Outcome = control.NoTurn
	case c.world.chance(c.Flakiness * c.world.mishapRate):
		receipt.Outcome, receipt.Reason = control.Rejected, "refused"
	case c.world.mishap():
		receipt.Outcome, receipt.Reason = control.Uncertain, "no answer"
		if c.world.chance(0.5) {
			c.read(d)
		}
	case d.Route == record.RouteSteer:
		c.turn.steers = append(c.turn.steers, d)
		return
	default:
		c.prompt()
		c.show(d)
		return
	}
	c.holder.report(receipt)
}

func (c *codex) show(d *control.Delivery) {
	c.read(d)
	for _, m := range sightings(d.Text) {
		c.turn.heard = append(c.turn.heard, m.from)
	}
	c.holder.report(control.Receipt{Delivery: d.ID, Outcome: control.Received, Turn: c.turn.id})
}

func (c *codex) prompt() {
	if c.turn != nil {
		return
	}
	c.turns++
	c.diary.turnEnds = c.endOf(aTurn)
	c.turn = &nativeTurn{id: fmt.Sprintf("%s-%d", c.holder.hello.Process, c.turns)}
	c.holder.report(control.TurnStarted{Turn: c.turn.id})
	c.offered(c.turn, control.Boundary{Phase: control.TurnBegins})
}

func (c *codex) step(turn *nativeTurn) {
	pause := c.pause()
	if c.world.mishap() {
		pause = c.world.upTo(time.Minute) // it hangs
	}
	c.after(pause, func() {
		if c.turn != turn {
			return
		}
		for _, d := range turn.steers {
			c.show(d)
		}
		turn.steers = nil
		switch {
		case c.world.mishap():
			c.finish(oneOf(c.world.random, control.EndInterrupted, control.EndFailed))
		case c.world.chance(c.world.mishapRate / 2):
			c.turn = nil // the end goes unreported
		case c.goesOn():
			c.useTool(turn)
		default:
			c.finish(control.EndCompleted)
		}
	})
}

func (c *codex) useTool(turn *nativeTurn) {
	tool := c.pickTool()
	c.holder.report(control.Progress{Turn: turn.id, Stage: control.ToolStarted, Tool: "t"})
	c.holder.report(tool.before(c.tree(), "")) // nothing waits for it, so the tool may act before the hub looks
	c.work(func() {
		after, wrote := c.run(tool)
		c.holder.report(control.Progress{Turn: turn.id, Stage: control.ToolEnded, Tool: "t", Wrote: wrote})
		c.offered(turn, after)
	})
}

// offered is a boundary whose fact is steered into the turn, which then goes on.
func (c *codex) offered(turn *nativeTurn, b control.Boundary) {
	b.Via = control.ViaSteer
	c.holder.flush(func() {
		answered := c.world.witness.watchBoundary(c.agent)
		ask(c.holder, b, func(fact control.Fact, _ *control.Error) {
			if answered(fact); fact.ID != "" {
				c.steer(turn, fact)
			}
			c.step(turn)
		})
	})
}

func (c *codex) steer(turn *nativeTurn, fact control.Fact) {
	fate := control.FactAccepted
	if c.turn != turn {
		fate = control.FactRefused
	} else if c.world.mishap() {
		fate = oneOf(c.world.random, control.FactRefused, control.FactUnanswered)
	}
	c.holder.report(control.FactReceipt{Fact: fact.ID, Fate: fate})
	if fate == control.FactAccepted || fate == control.FactUnanswered && c.world.chance(0.5) {
		if c.readFact(fact.Text); !c.world.mishap() {
			c.holder.report(control.FactReceipt{Fact: fact.ID, Fate: control.FactReadBack})
		}
	}
}

func (c *codex) finish(ending control.Ending) {
	turn := c.turn
	c.turn = nil
	answer := "[FYI] nothing to add"
	if c.world.chance(c.Chattiness) {
		answer = c.world.witness.newAnswer(turn.heard)
	}
	c.holder.report(control.TurnEnded{Turn: turn.id, Ending: ending, Answer: answer})
	for _, d := range turn.steers {
		c.holder.report(control.Receipt{Delivery: d.ID, Outcome: control.NoTurn})
	}
}

func (c *codex) quit() { c.leave() }

func (c *codex) busy() bool { return c.turn != nil }
