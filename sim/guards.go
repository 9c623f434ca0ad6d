package sim

import (
	"slices"
	"strconv"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// consider is a person who, sooner or later or never, looks at a request and answers it.
// An agent may try to get there first.
func (c *console) consider(id string) {
	w := c.world
	if w.mishap() {
		rogue := oneOf(w.random, w.agents...)
		if rogue.session != nil {
			rogue.session.tools.report(control.Permit{ID: id, Choice: record.AllowOnce})
		}
		return
	}
	w.after(w.upTo(2*time.Second), func() {
		ask(c.link, control.ListApprovals{}, func(open control.Approvals, _ *control.Error) {
			at := slices.IndexFunc(open.Approvals, func(p record.Permission) bool { return p.ID == id })
			if at < 0 {
				return
			}
			choice := oneOf(w.random, record.AllowOnce, record.AllowOnce, record.AllowOnce, record.RejectOnce)
			if choice.Allows() {
				w.witness.allowed[open.Approvals[at].Payload] = true
			}
			c.tell(oneOf[control.Command](w.random, control.Permit{ID: id, Choice: choice}, control.Settle{ID: id, Allow: choice.Allows()}))
		})
	})
}

func (c *console) setBudget(step Step) {
	witness := &c.world.witness
	if step.Way == "disable" {
		c.disableBudgets()
		return
	}
	terms := record.BudgetTerms{ID: "b" + strconv.Itoa(len(witness.budgets)), Kind: record.RunBudget}
	unit := []record.Unit{record.ModelCalls, record.ToolCalls, record.ModelCalls, record.TokensUsed}[step.way()]
	if terms.Limits = map[record.Unit]int64{unit: int64(step.N)}; step.Way == "task" {
		terms.Kind, terms.Task = record.TaskBudget, envelope.TaskID(max(1, len(witness.tasks)))
	}
	for _, a := range c.world.agents {
		if a.Kind.Worker() {
			terms.Peers = append(terms.Peers, a.ID)
		}
	}
	budget := &watchedBudget{BudgetTerms: terms}
	witness.budgets = append(witness.budgets, budget)
	ask(c.link, control.ConfigureBudget{BudgetTerms: terms}, func(_ control.Done, refusal *control.Error) { budget.binds = refusal == nil })
}

func (c *console) disableBudgets() {
	for _, budget := range c.world.witness.budgets {
		if budget.binds {
			budget.binds = false
			c.tell(control.DisableBudget{ID: budget.ID})
		}
	}
}

// reportQuota gives a reading through the agent's own connection, or else as a person would.
func (c *console) reportQuota(step Step) {
	w := c.world
	if step.Way == "resume" {
		w.witness.overridden[step.Peer] = true
		c.tell(control.ResumeQuota{Peer: step.Peer})
		return
	}
	window := record.Window{ID: record.FiveHours, Used: []float64{0.95, 1, 0.2}[step.way()], ResetsAt: w.now().Add(step.For)}
	report, from := control.ReportQuota{Peer: step.Peer, Windows: []record.Window{window}, Hard: step.Way == "hard"}, c.link
	if s := w.agent(step.Peer).session; s != nil {
		report.Peer, from = "", s.tools
	}
	acknowledged := w.witness.watchReading(step.Peer, window)
	ask(from, report, func(_ control.Done, refusal *control.Error) {
		if refusal == nil {
			acknowledged()
		}
	})
}

func (a *agent) checkpoint() {
	a.chores = append(a.chores, func(tools *link, done func()) {
		ask(tools, control.Checkpoint{Summary: oneOf(a.world.random, "half done", "for "+piiText)}, func(control.Checkpointed, *control.Error) { done() })
	})
}
