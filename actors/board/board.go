// Package board is the actor that creates tasks, chooses who works on them, and tells owners
// where their work meets.
package board

import (
	"cmp"
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/routing"
)

// MaxLiveTasks bounds the tasks that are neither approved nor cancelled.
const MaxLiveTasks = 10_000

// Settings is what the board is told by its host.
type Settings struct {
	Config    config.Config
	Policy    *routing.Policy
	Root      string // of the project, which paths are relative to
	Triager   bool   // the host can run msg.Triage
	NewCohort func(record.Cohort) engine.Actor
	NewTask   func(record.Task) engine.Actor
}

// Stored is the part of the store that the board is built from.
type Stored struct {
	Board      *record.Board
	Peers      []*record.Peer
	Live       []*record.Task
	Cohorts    []*record.Cohort
	Footprints []*record.Footprint
	Cancelled  []*record.CancelledTask
	Standings  []*record.Standing
	Reviews    []*record.Reviews
	Approvals  []*record.Approval
	Quotas     []*record.Quota
	Dispatches []*record.Dispatch
	Budgets    []*record.Budget
	Notes      []*record.Note // the newest NoteWindow of each prefix
}

// Actor is the board.
type Actor struct {
	Settings
	board       record.Board
	peers       map[envelope.PeerID]msg.Presence
	live        []*card                 // by id
	load        map[envelope.PeerID]int // the open tasks of each owner
	cancelled   map[envelope.TaskID]bool
	records     records
	notebook    notebook
	sweeper     sweeper
	cohorts     cohorts
	stages      stages
	conflicts   map[conflictKey]bool // those that this run has announced
	quotas      map[envelope.PeerID]record.Quota
	dispatches  []*record.Dispatch       // oldest first
	budgets     map[string]record.Budget // those in force
	triageRests bool
}

// card is the board's copy of a live task.
type card struct {
	record.Task
	footprint record.Footprint
	due       bool     // its triage is over, so it goes to a busy peer as a new task would
	attempt   *attempt // nil unless it was handed out in this run
}

// New returns the board.
func New(settings Settings, stored Stored) *Actor {
	a := &Actor{
		Settings: settings, board: *stored.Board, records: newRecords(stored), notebook: newNotebook(stored.Notes),
		peers: map[envelope.PeerID]msg.Presence{}, cancelled: map[envelope.TaskID]bool{}, conflicts: map[conflictKey]bool{},
		cohorts: newCohorts(stored.Cohorts), load: map[envelope.PeerID]int{}, sweeper: sweeper{absences: map[envelope.PeerID]int{}},
		stages: newStages(), quotas: map[envelope.PeerID]record.Quota{}, dispatches: stored.Dispatches, budgets: map[string]record.Budget{},
	}
	for _, budget := range stored.Budgets {
		a.keepBudget(budget.Clone())
	}
	for _, quota := range stored.Quotas {
		a.quotas[quota.Peer] = *quota
	}
	for _, peer := range stored.Peers {
		a.peers[peer.ID] = msg.PresenceOf(peer)
	}
	for _, task := range stored.Live {
		a.live = append(a.live, &card{Task: *task, footprint: record.Footprint{Task: task.ID}})
		a.weigh(task, 1)
	}
	for _, footprint := range stored.Footprints {
		a.card(footprint.Task).footprint = *footprint
	}
	for _, cancelled := range stored.Cancelled {
		a.cancelled[cancelled.Task] = true
	}
	a.cohorts.private = a.cohorts.openPII > 0
	return a
}

// Receive implements engine.Actor.
func (a *Actor) Receive(s *engine.Step, m msg.Message) {
	switch m := m.(type) {
	case msg.Request:
		if refusal := a.serve(s, m); refusal != nil {
			s.Refuse(m.Call, refusal)
		}
	case msg.Presence:
		a.notePresence(s, m)
	case msg.BudgetChanged:
		a.noteBudget(s, m.Budget)
	case msg.PolicyChanged:
		a.Policy = m.Policy
		s.Send(msg.Bus, m)
		s.Send(msg.Facts, m)
		a.planSweep(s)
	case msg.TaskChanged:
		a.track(s, m)
	case msg.FindOwner:
		placement := a.route(s, &m.Task, wish{escalate: m.Event == record.TaskEscalated, former: m.Task.Owner}).Placement
		s.Send(msg.Task(m.Task.ID), msg.OwnerFound{Move: m.Move, Placement: placement})
	case msg.FindReviewer:
		reviewer := a.reviewerAtDone(s, &m.Task)
		s.Send(msg.Task(m.Task.ID), msg.ReviewerFound{Cause: m.Cause, Checked: m.Checked, Reviewer: reviewer, Apart: a.apart(reviewer, m.Task.Owner)})
	case msg.Survey:
		a.survey(s, m)
	case msg.Intend:
		if c := a.card(m.Task); c != nil {
			a.stages.done(s, c, m.By)
		}
		a.toCohort(s, m.Task, m)
	case msg.CohortChanged:
		a.cohorts.note(m.Cohort)
		a.liftIfApart(s, m.Cohort.ID)
	case msg.Gone:
		a.withoutCohort(s, m.Mail)
	case msg.Edited:
		a.edited(s, m)
	case msg.ProbeOverdue:
		if a.cohorts.verifying[m.Peer] == m.Generation {
			delete(a.cohorts.verifying, m.Peer)
			a.planSweep(s)
		}
	case msg.Touched:
		a.touched(s, m)
	case msg.Collided:
		a.collided(s, m)
	case msg.AskDuties:
		s.Send(msg.Peer(m.Peer), msg.Duties{Call: m.Call, Lines: a.briefing(m.Peer)})
	case msg.AskTenures:
		s.Send(msg.Budget, a.tenures(m))
	case msg.QuotaChanged:
		a.noteQuota(s, m.Quota)
	case msg.Triaged:
		a.triaged(s, m)
	case msg.CondenserRested:
		a.triageRests = false
	case msg.Started:
		a.abandonTriage(s)
		a.planSweep(s)
	case msg.Sweep:
		a.sweep(s, m)
	case msg.AbsenceTick:
		a.countAbsences(s)
	case msg.Expire:
		expire(s, m)
	}
}

func expire(s *engine.Step, m msg.Expire) {
	for _, key := range m.Keys {
		s.Delete(key)
	}
	s.Reply(m.Call, control.Done{})
}

func (a *Actor) serve(s *engine.Step, r msg.Request) *control.Error {
	command, refusal := normalize(cmp.Or(a.peers[r.Caller.Peer].Linked, a.Root), a.relative, r.Command)
	if refusal != nil {
		return refusal
	}
	if r.Caller.Private && !a.keepsPII(command) {
		return control.InPIITurn
	}
	cause := msg.Cause{Call: r.Call, By: r.Caller.Peer}
	switch command := command.(type) {
	case control.Propose:
		return a.propose(s, cause, command, r.Command.(control.Propose).Class == "")
	case control.Explain:
		return a.explain(s, r.Call, command)
	case control.Dispatch:
		return a.dispatch(s, r.Call, command)
	case control.Remember:
		return a.remember(s, cause, command)
	case control.CheckPath:
		s.Reply(r.Call, a.holders(command.Path, cause.By, command.Peer))
		return nil
	case control.TaskCommand:
		r.Command = command
		return a.change(s, r, command)
	default:
		return control.Errorf(control.CodeMalformed, "the board has no op %s", command.Op())
	}
}

// keepsPII reports whether all the text of a command stays with a PII task.
func (a *Actor) keepsPII(command control.Command) bool {
	change, onTask := command.(control.TaskCommand)
	return onTask && a.card(change.Target()) != nil && a.card(change.Target()).PII
}

func (a *Actor) find(id envelope.TaskID) (int, bool) {
	return slices.BinarySearchFunc(a.live, id, func(c *card, id envelope.TaskID) int { return cmp.Compare(c.ID, id) })
}

// card returns nil for a task that is not live.
func (a *Actor) card(id envelope.TaskID) *card {
	if at, live := a.find(id); live {
		return a.live[at]
	}
	return nil
}

func (a *Actor) exists(id envelope.TaskID) bool { return id >= 1 && id <= a.board.LastTask }

func (a *Actor) liveCard(id envelope.TaskID) (*card, *control.Error) {
	switch c := a.card(id); {
	case c != nil:
		return c, nil
	case !a.exists(id):
		return nil, control.UnknownTask(id)
	case a.cancelled[id]:
		return nil, control.Refusef("task #%d was cancelled, which is final; propose a new task for more work", id)
	default:
		return nil, control.Refusef("task #%d is approved already, which is final; propose a new task for more work", id)
	}
}

// track takes in a task's new state, and draws the consequences of each event that led there.
func (a *Actor) track(s *engine.Step, m msg.TaskChanged) {
	at, _ := a.find(m.Task.ID)
	c := a.live[at]
	was := c.Task
	c.Task = m.Task
	a.weigh(&was, -1)
	a.weigh(&c.Task, 1)
	if c.Owner != was.Owner {
		a.forgetEdits(s, c)
	}
	a.followTask(s, c, m.Entries)
	for _, entry := range m.Entries {
		a.records.note(s, &was, c, entry)
		a.stages.note(s, c, entry)
		a.fileOutcome(s, &c.Task, entry)
		if entry.Event == record.TaskDone {
			a.announceDone(s, c)
		}
	}
	if c.State.Finished() {
		a.retire(s, at)
	}
	if c.State.Finished() || c.Owner != was.Owner || c.State.Open() != was.State.Open() || a.pauseOf(c.Owner) != nil {
		a.planSweep(s)
	}
	if was.Triaging && !c.Triaging && c.Owner == "" && c.State == record.Proposed {
		c.due = true
		a.planSweep(s)
	}
}

func (a *Actor) weigh(task *record.Task, weight int) {
	if task.Owner != "" && task.State.Open() {
		a.load[task.Owner] += weight
	}
	if task.PII && task.State.Open() {
		a.cohorts.openPII += weight
	}
}

// forgetEdits drops what a former owner edited, which says nothing of where the next will work.
func (a *Actor) forgetEdits(s *engine.Step, c *card) {
	if len(c.footprint.Edited) > 0 {
		c.footprint.Edited = nil
		s.Put(&c.footprint)
	}
}

func (a *Actor) retire(s *engine.Step, at int) {
	c := a.live[at]
	a.live = slices.Delete(a.live, at, at+1)
	s.Delete(c.footprint.Key())
	if c.State == record.Approved {
		a.board.Approved++
	} else {
		a.board.Cancelled++
		a.cancelled[c.ID] = true
		s.Put(record.CancelledTask{Task: c.ID})
		a.warnDependants(s, c.ID)
	}
	s.Put(a.board)
}
