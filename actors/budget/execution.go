package budget

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// maxBudgets keeps one admission within one commit, even if all of them apply.
const maxBudgets = 256

var (
	budgetID = regexp.MustCompile(`^[\w.:/#-]+$`)
	// workerName is what `ahub pi` and `ahub local` call themselves, and so may be budgeted before they attach.
	workerName = regexp.MustCompile(`^(pi|local)(-\d{1,3})?$`)
)

func (a *Actor) budget(id string) *record.Budget {
	if at := slices.IndexFunc(a.budgets, func(b *record.Budget) bool { return b.ID == id }); at >= 0 {
		return a.budgets[at]
	}
	return nil
}

func (a *Actor) applying(peer envelope.PeerID, tasks []envelope.TaskID) (budgets []*record.Budget) {
	for _, b := range a.budgets {
		if b.Covers(peer, tasks...) {
			budgets = append(budgets, b)
		}
	}
	return budgets
}

// admit charges a call to every budget that applies, or to none.
func (a *Actor) admit(s *engine.Step, m msg.Metered, unit record.Unit) {
	if unit != record.ModelCalls && unit != record.ToolCalls {
		s.Refuse(m.Call, control.Errorf(control.CodeMalformed, "a call is admitted as %s or %s", record.ModelCalls, record.ToolCalls))
		return
	}
	budgets := a.applying(m.Peer, m.Tasks)
	for _, b := range budgets {
		if bar := b.Bars(unit, s.Now()); bar != "" {
			refusal := fmt.Sprintf("the execution budget %s is exhausted: %s", b.ID, bar)
			s.Mark(msg.MarkBudgetExhausted)
			s.Noticef("BUDGET", "%s was stopped, since %s; see `ahub budget execution status`", m.Peer, refusal)
			s.Reply(m.Call, control.Admission{Refusal: refusal})
			return
		}
	}
	charge(s, budgets, unit, 1)
	s.Reply(m.Call, control.Admission{})
}

func charge(s *engine.Step, budgets []*record.Budget, unit record.Unit, amount int64) {
	for _, b := range budgets {
		b.Used[unit] += amount
		saveBudget(s, b)
	}
}

func saveBudget(s *engine.Step, b *record.Budget) {
	s.Put(b)
	s.Send(msg.Board, msg.BudgetChanged{Budget: b.Clone()})
}

func (a *Actor) configure(s *engine.Step, terms record.BudgetTerms) *control.Error {
	if refusal := a.checkTerms(terms); refusal != nil {
		return refusal
	}
	b := a.budget(terms.ID)
	switch {
	case b != nil && (b.Kind != terms.Kind || b.Task != terms.Task):
		return control.Refusef("the budget %s has another kind or task, which cannot change; give this one another id", b.ID)
	case b == nil && !a.makeRoom(s):
		return control.Refusef("the hub has %d execution budgets, which is its limit; disable one", maxBudgets)
	case b == nil:
		b = &record.Budget{ConfiguredAt: s.Now(), Used: map[record.Unit]int64{}}
		a.budgets = append(a.budgets, b)
	}
	b.BudgetTerms, b.Disabled = terms, false
	b.Peers = slices.Compact(slices.Sorted(slices.Values(terms.Peers)))
	saveBudget(s, b)
	s.Noticef("BUDGET", "the execution budget %s is in force for %s", b.ID, envelope.JoinPeers(b.Peers))
	return nil
}

// makeRoom forgets the oldest disabled budget if there is no room for another.
func (a *Actor) makeRoom(s *engine.Step) bool {
	if len(a.budgets) < maxBudgets {
		return true
	}
	var oldest *record.Budget
	for _, b := range a.budgets {
		if b.Disabled && (oldest == nil || b.ConfiguredAt < oldest.ConfiguredAt) {
			oldest = b
		}
	}
	if oldest != nil {
		s.Delete(oldest.Key())
		a.budgets = slices.DeleteFunc(a.budgets, func(b *record.Budget) bool { return b == oldest })
	}
	return oldest != nil
}

func (a *Actor) checkTerms(terms record.BudgetTerms) *control.Error {
	const maxPeers = 32
	switch {
	case len(terms.ID) > 80 || !budgetID.MatchString(terms.ID):
		return control.Refusef(`a budget needs an id of up to 80 letters, digits and _.:/#-, such as "run:nightly"`)
	case terms.Kind != record.RunBudget && terms.Kind != record.TaskBudget:
		return control.Refusef(`a budget needs the kind "run" or "task"`)
	case (terms.Kind == record.TaskBudget) != (terms.Task > 0) || terms.Task < 0:
		return control.Refusef("a task budget needs a taskId, and a run budget has none")
	case len(terms.Peers) == 0 || len(terms.Peers) > maxPeers:
		return control.Refusef(`a budget needs 1 to %d peers, such as ["pi", "local"]`, maxPeers)
	case len(terms.Limits) == 0:
		return control.Refusef("a budget needs limits, from %v", record.Units)
	}
	for _, unit := range slices.Sorted(maps.Keys(terms.Limits)) {
		if !slices.Contains(record.Units, unit) || terms.Limits[unit] < 0 {
			return control.Refusef("the limit %q is unknown or negative; give 0 or more of %v", envelope.Clip(string(unit), 40), record.Units)
		}
	}
	for _, peer := range terms.Peers {
		switch kind, known := a.kinds[peer]; {
		case known && !kind.Worker():
			return control.Refusef("%s is a %s peer, which does not ask before its calls; budget only Pi and the local worker", peer, kind)
		case !known && !workerName.MatchString(string(peer)):
			return control.Refusef("%q is no Pi or local worker that has attached; start it first, or name pi or local", envelope.Clip(string(peer), 64))
		}
	}
	return nil
}

func (a *Actor) disable(s *engine.Step, id string) *control.Error {
	b := a.budget(id)
	if b == nil {
		return control.UnknownBudget(id)
	}
	b.Disabled = true
	saveBudget(s, b)
	s.Noticef("BUDGET", "the execution budget %s is disabled", b.ID)
	return nil
}
