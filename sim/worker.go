package sim

import (
	"fmt"
	"slices"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

// nudgeGap is how long a person waits before writing to a worker again.
const nudgeGap = 20 * time.Second

// worker is a client that the hub runs: an ACP agent, Pi or the local worker. It takes one prompt
// at a time, and asks before it writes. All but ACP take mail and facts between tools, and ask for admission.
type worker struct {
	*session
	turns      int
	turn       *workerTurn
	nudgeAfter time.Duration
}

type workerTurn struct {
	id      string
	private bool
	heard   []envelope.PeerID
	tasks   []envelope.TaskID
	calls   int
}

func startWorker(s *session) *worker {
	c := &worker{session: s}
	s.holder.onConnect = func() {
		if c.turn != nil {
			s.holder.report(control.TurnStarted{Turn: c.turn.id})
		}
	}
	s.after(s.think(), c.listen)
	return c
}

func (c *worker) listen() {
	c.holder.flush(func() {
		c.holder.take(control.Take{Route: record.RoutePrompt}, func(taken control.Taken) {
			switch d := taken.Delivery; {
			case d == nil:
				c.listen()
			case c.world.mishap(): // its endpoint is down
				c.holder.report(control.Receipt{Delivery: d.ID, Outcome: control.Unsent})
				c.after(c.world.upTo(3*time.Second), c.listen)
			default:
				c.begin(d)
			}
		})
	})
}

func (c *worker) begin(d *control.Delivery) {
	c.turns++
	c.diary.turnEnds = c.endOf(aTurn)
	c.turn = &workerTurn{id: fmt.Sprintf("%s-%d", c.holder.hello.Process, c.turns), private: d.Private}
	c.world.witness.inPIITurn[c.holder.hello.Process] = d.Private
	c.holder.report(control.TurnStarted{Turn: c.turn.id})
	if c.show(d); d.Private {
		c.leak()
	}
	c.offered(control.Boundary{Phase: control.TurnBegins}, c.step)
}

func (c *worker) show(d *control.Delivery) {
	if d.Private != c.turn.private {
		c.world.witness.fail(PIIContained, "%s was handed PII and other mail in one turn", c.ID)
	}
	c.read(d)
	for _, m := range sightings(d.Text) {
		c.turn.heard = append(c.turn.heard, m.from)
		if stored := c.world.witness.messages[m.id]; stored != nil && stored.Task != 0 {
			c.turn.tasks = append(c.turn.tasks, stored.Task)
		}
	}
	c.holder.report(control.Receipt{Delivery: d.ID, Outcome: control.Received, Turn: c.turn.id})
}

// leak is a careless model, which repeats its PII task in every tool that takes text.
func (c *worker) leak() {
	other := envelope.TaskID(1 + c.world.random.IntN(len(c.world.witness.tasks)))
	for _, command := range []control.Command{
		control.Send{Text: canary},
		control.Remember{Text: canary},
		control.Propose{Title: canary},
		control.ShowTask{Task: c.turn.tasks[0]},
		control.Finish{Task: other, Summary: canary},
		control.Decline{Task: other, Reason: canary},
	} {
		if c.world.chance(0.4) {
			c.holder.report(command)
		}
	}
}

func (c *worker) step() {
	c.after(c.pause(), func() {
		c.admitted(record.ModelCalls, func() {
			c.spend()
			switch {
			case c.world.mishap():
				c.finish(oneOf(c.world.random, control.EndFailed, control.EndStepCap, control.EndInterrupted))
			case c.turn.private && c.world.chance(0.5), !c.goesOn():
				c.finish(control.EndCompleted)
			default:
				c.admitted(record.ToolCalls, c.useTool)
			}
		})
	})
}

func (c *worker) admitted(unit record.Unit, then func()) {
	if !c.Kind.Worker() {
		then()
		return
	}
	c.holder.flush(func() {
		made := c.world.witness.watchCall(c.ID, unit, c.turn.tasks)
		ask(c.holder, control.Admit{Unit: unit}, func(admission control.Admission, refusal *control.Error) {
			if refusal != nil || admission.Refusal != "" {
				c.finish(control.EndBudget)
				return
			}
			made()
			then()
		})
	})
}

// spend reports a model call, and now and then an earlier one again.
func (c *worker) spend() {
	c.turn.calls++
	usage := event.Usage{Source: "model", ID: fmt.Sprint(c.turn.id, "/", c.turn.calls), TotalTokens: new(int64(1000))}
	if c.world.mishap() {
		usage.ID, usage.TotalTokens = fmt.Sprint(c.turn.id, "/", 1), nil
	}
	ask(c.holder, control.ReportUsage{Usage: usage}, func(_ control.Done, refusal *control.Error) {
		if refusal == nil {
			c.world.witness.usageAcknowledged(usage.ID)
		}
	})
}

func (c *worker) useTool() {
	tool := c.pickTool()
	c.approved(tool, func(allowed bool) {
		if !allowed {
			tool = fileTool{}
		}
		c.holder.report(control.Progress{Turn: c.turn.id, Stage: control.ToolStarted, Tool: "t"})
		c.holder.report(tool.before(c.tree(), ""))
		c.holder.flush(func() {
			if c.turn.private { // its other work waits for an ordinary turn
				c.runTool(tool)
			} else {
				c.work(func() { c.runTool(tool) })
			}
		})
	})
}

func (c *worker) approved(tool fileTool, then func(allowed bool)) {
	if tool.kind == otherTool || tool.kind == readTool || c.world.steady {
		then(true)
		return
	}
	key := c.world.witness.newToken()
	request := control.AskApproval{Key: key, Tool: "edit", Payload: key + " " + tool.path}
	if c.turn.private {
		request.Payload += " " + canary
	}
	ask(c.holder, request, func(decision control.Decision, _ *control.Error) {
		if decision.Choice.Allows() {
			c.world.witness.ran(c.ID, request.Payload)
		}
		then(decision.Choice.Allows())
	})
}

func (c *worker) runTool(tool fileTool) {
	after, wrote := c.run(tool)
	c.holder.report(control.Progress{Turn: c.turn.id, Stage: control.ToolEnded, Tool: "t", Wrote: wrote})
	c.offered(after, func() {
		if !c.Kind.Worker() {
			c.step()
			return
		}
		c.holder.take(control.Take{Route: record.RouteBoundary}, func(taken control.Taken) {
			if taken.Delivery != nil {
				c.show(taken.Delivery)
			}
			c.step()
		})
	})
}

// offered is a boundary whose fact goes to the model with the prompt or the tool's result.
func (c *worker) offered(b control.Boundary, then func()) {
	c.holder.flush(func() {
		answered := func(control.Fact) {}
		if c.Kind.TakesFacts() && !c.turn.private {
			b.Via, answered = control.ViaResult, c.world.witness.watchBoundary(c.agent)
		}
		ask(c.holder, b, func(fact control.Fact, _ *control.Error) {
			if answered(fact); fact.ID != "" {
				c.readFact(fact.Text)
				c.holder.report(control.FactReceipt{Fact: fact.ID, Fate: control.FactReadBack})
			}
			then()
		})
	})
}

func (c *worker) finish(ending control.Ending) {
	end := control.TurnEnded{Turn: c.turn.id, Ending: ending, Answer: "[FYI] nothing to add"}
	if c.turn.private {
		end.Answer, end.Reason = canary, canary
	} else if c.world.chance(c.Chattiness) {
		end.Answer = c.world.witness.newAnswer(slices.Clone(c.turn.heard))
	}
	c.turn = nil
	c.holder.report(end)
	c.listen()
}

// prompt is a message from the console, since a worker has no terminal.
func (c *worker) prompt() {
	if w := c.world; c.turn == nil && w.elapsed >= c.nudgeAfter {
		c.nudgeAfter = w.elapsed + nudgeGap
		w.console.apply(Step{Op: OpSay, Peer: c.ID})
	}
}

func (c *worker) quit() { c.leave() }

func (c *worker) busy() bool { return c.turn != nil }
