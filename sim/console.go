package sim

import (
	"cmp"
	"time"

	"ahub/actors/engine"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// promptCanary is in the prompt of every dispatch.
const promptCanary = "SECRET-PROMPT"

// console is the person who runs the hub.
type console struct {
	world      *World
	link       *link
	dispatched control.Dispatch // the last
}

func newConsole(w *World) console {
	return console{world: w, link: w.newLink(control.Hello{Role: control.RoleConsole})}
}

func (c *console) tell(command control.Command) {
	c.link.send(command, func(reply engine.Reply) {
		if reply.Error != nil {
			c.world.narratef(Logged, consoleLane, "", "%s is refused: %s", command.Op(), reply.Error.Message)
		}
	})
}

func (c *console) apply(step Step) {
	witness := &c.world.witness
	recent := envelope.TaskID(len(witness.tasks) - step.N)
	switch step.Op {
	case OpSay:
		send := control.Send{To: []envelope.PeerID{step.Peer}, Text: markers[step.way()] + witness.newToken()}
		ask(c.link, send, func(sent control.Sent, refusal *control.Error) {
			if refusal == nil {
				witness.acknowledged(sent)
			}
		})
	case OpAssign:
		proposal := control.Propose{Title: witness.newToken(), Refs: record.Refs{Paths: []string{step.Target}}}
		switch step.way() {
		case 0:
			proposal.Owner = step.Peer
		case 1:
			proposal.After = []envelope.TaskID{recent}
		}
		c.tell(proposal)
	case OpCancel:
		c.tell(control.Cancel{Task: recent})
	case OpReassign:
		c.tell([]control.Command{control.Assign{Task: recent, Peer: step.Peer}, control.Escalate{Task: recent}}[step.way()])
	case OpPII:
		c.handlePII(step)
	case OpQuota:
		c.reportQuota(step)
	case OpBudget:
		c.setBudget(step)
	case OpDispatch:
		if step.Way != "again" || c.dispatched.Key == "" {
			token := witness.newToken()
			c.dispatched = control.Dispatch{Task: recent, Lane: record.ClassImplement, Key: token, Prompt: promptCanary + " " + token}
		}
		c.tell(c.dispatched)
	case OpFinish:
		c.tell(control.Finish{Task: recent, Summary: "by the console"})
	case OpRestore:
		c.tell(control.RestoreLost{Case: uint64(step.N)})
	case OpUndo:
		ask(c.link, control.ListTurns{Peer: step.Peer}, func(list control.Turns, _ *control.Error) {
			if len(list.Turns) > 0 {
				c.tell(control.Undo{Turn: list.Turns[step.N%min(3, len(list.Turns))].ID, Apply: true})
			}
		})
	case OpPause, OpResume:
		c.tell(control.Pause{Peer: step.Peer, Paused: step.Op == OpPause})
	case OpResolve:
		ask(c.link, control.ListQueue{Peer: step.Peer, Open: true}, func(open control.Rows, _ *control.Error) {
			if len(open.Rows) > 0 {
				row := open.Rows[step.N%len(open.Rows)]
				c.resolve(row.ID, row.Revision, []record.Action{record.ActionRetry, record.ActionDiscard, record.ActionCompleted}[step.way()])
			}
		})
	}
}

// handlePII takes the oldest unfinished PII task one step further, or proposes one.
func (c *console) handlePII(step Step) {
	witness := &c.world.witness
	for id := range envelope.TaskID(len(witness.stored)) {
		if task := witness.stored[id+1]; task.PII && !task.State.Finished() {
			c.tell([]control.Command{
				control.Finish{Task: task.ID, Summary: canary},
				control.Review{Task: task.ID, Verdict: "approved", Note: canary},
				control.Assign{Task: task.ID, Peer: step.Peer},
				control.Cancel{Task: task.ID, Reason: canary},
			}[step.way()])
			c.world.agent(step.Peer).takeOn(task.ID)
			return
		}
	}
	c.tell(control.Propose{
		Title: canary + " " + witness.newToken(), Detail: piiText, Refs: record.Refs{Paths: []string{"src", canary}},
	})
}

func (c *console) resolve(row string, revision uint64, action record.Action) {
	c.tell(control.Resolve{Row: row, Revision: revision, Action: action, Reason: "looked at it"})
}

const (
	drainLimit    = 30 * time.Minute
	drainInterval = 5 * time.Second
)

// Drain is the last phase of a run: faults stop, a person resolves what waits on them, and all
// work must then come to an end.
func (w *World) Drain() {
	w.narratef(Stepped, consoleLane, "", "the last phase begins: faults stop, and the console resolves what waits on it")
	w.mishapRate = 0
	w.after(drainInterval*4, func() { w.draining = true })
	for _, a := range w.agents {
		a.Chattiness = 0
	}
	for deadline := w.elapsed + drainLimit; w.Violation() == nil; {
		if w.Advance(drainInterval); w.Violation() != nil {
			return
		}
		unfinished := w.console.tidy()
		if unfinished == "" {
			w.witness.checkStore()
			w.witness.checkEvents()
			return
		}
		if w.elapsed > deadline {
			w.witness.fail(Drains, "%v after the last fault, %s", drainLimit, unfinished)
		}
	}
}

// tidy does what only a person can, and names something that is still unfinished.
func (c *console) tidy() (unfinished string) {
	w := c.world
	if w.server.engine == nil || w.server.engine.Unflushed() > 0 || len(c.link.pending) > 0 {
		return "the hub is not at rest"
	}
	c.disableBudgets()
	stored := w.server.disk.reader()
	for _, peer := range must(engine.All[record.Peer](stored, record.PeerPrefix)) {
		if w.witness.failing[peer.ID] = peer.Failing(); peer.QuotaPaused || w.witness.quotaPause(peer.ID) != nil {
			unfinished = string(peer.ID) + " is still paused by its quota"
		} else if peer.Paused {
			unfinished = string(peer.ID) + " is still paused"
			w.narratef(Stepped, consoleLane, "", "resume %s", peer.ID)
			c.tell(control.Pause{Peer: peer.ID})
		}
	}
	for _, row := range must(engine.All[record.Row](stored, record.OpenRowPrefix)) {
		if row.State == record.Queued && row.Items[0].Passive {
			continue // it waits for a turn that something else starts
		}
		unfinished = "a row of " + string(row.Peer) + " is still " + string(row.State)
		c.attendTo(row)
	}
	for _, task := range must(engine.All[record.Task](stored, record.LiveTaskPrefix)) {
		if w.witness.canFinish(task) || task.Blocked && !w.witness.waits(task) {
			unfinished = task.Line()
		}
		if task.State == record.InReview && task.Reviewer == envelope.User && task.Owner != "" {
			c.tell(control.Review{Task: task.ID, Verdict: string(record.Approved), Note: canary})
		}
	}
	if w.cockpits.lagging() {
		unfinished = "a cockpit still lacks the hub's board"
	}
	return cmp.Or(c.rouse(), unfinished)
}

// rouse starts the agents that are not running, prompts those with chores, and names one that is at work.
func (c *console) rouse() (unfinished string) {
	for _, a := range c.world.agents {
		a.launch()
		if len(a.chores) > 0 || a.session.client.busy() {
			unfinished = string(a.ID) + " is still at work"
			if !a.session.client.busy() {
				a.session.client.prompt()
			}
		}
	}
	return unfinished
}

// attendTo does for an open row what status tells a person to do.
func (c *console) attendTo(row *record.Row) {
	a := c.world.agent(row.Peer)
	if a.session == nil || a.session.client.busy() || len(a.chores) > 0 {
		return
	}
	stored := must(engine.Get[record.Peer](c.world.server.disk.reader(), record.PeerPrefix+string(a.ID)))
	switch {
	case stored.Turn != nil && stored.Turn.Quiet && row.State != record.Queued:
		a.session.client.prompt() // its turn ended unseen, and the next one shows that
	case row.State == record.NeedsReview:
		c.world.narratef(Stepped, consoleLane, "", "resolve %s %s", row.Peer, retryOrDiscard(row))
		c.resolve(row.ID, row.Revision, retryOrDiscard(row))
	case row.State.Active() && a.Kind != record.KindMCP && stored.Turn == nil:
		a.chores = append(a.chores, func(_ *link, done func()) { a.session.inbox(0, done) })
	}
}

func retryOrDiscard(row *record.Row) record.Action {
	for _, item := range row.Items {
		if !item.Withdrawn {
			return record.ActionRetry
		}
	}
	return record.ActionDiscard
}
