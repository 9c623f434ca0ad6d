// Package hub puts the actors together, and says which of them a client's command goes to.
// The daemon and the simulator both start here.
package hub

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"ahub/actors/approval"
	"ahub/actors/board"
	"ahub/actors/budget"
	"ahub/actors/bus"
	"ahub/actors/cohort"
	"ahub/actors/engine"
	"ahub/actors/facts"
	"ahub/actors/msg"
	"ahub/actors/peer"
	"ahub/actors/task"
	"ahub/actors/turns"
	"ahub/actors/view"
	"ahub/protocol/config"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/routing"
)

// Settings is what a hub's actors are told by their host.
type Settings struct {
	Config config.Config
	// Policy returns the routing policy in force. A change is also to be admitted, as Reroute.
	Policy     func() *routing.Policy
	Root       string // of the project
	Condenser  bool   // the host can run msg.Condense and msg.Triage
	Unattended bool   // nobody is asked for approval
	Upgraded   bool   // the last run handed over to this one
	Snapshots  bool   // the host can run msg.Snapshot and msg.Restore
}

// Reroute returns the input that puts a changed policy in force.
func Reroute(policy *routing.Policy) engine.Input {
	return engine.Input{To: msg.Board, Message: msg.PolicyChanged{Policy: policy}}
}

// Drain returns the input after which the hub starts no turn, or with on false does again.
// It holds for the peers and the load of the actors that there are now.
func Drain(on bool) engine.Input { return engine.Input{To: msg.Bus, Message: msg.Draining{On: on}} }

// Expire returns the input that deletes what view.Expired has found, and answers call once that is stored.
func Expire(call msg.Call, keys []string) engine.Input {
	return engine.Input{To: msg.Board, Message: msg.Expire{Call: call, Keys: keys}, Call: call}
}

// Assemble builds the actors of a hub from its store.
func (settings Settings) Assemble(r engine.Reader) ([]engine.Placed, error) {
	mail, mailErr := loadMail(r)
	messages, messagesErr := loadOpenMessages(r, mail)
	tasks, tasksErr := loadBoard(r, mail.Peers)
	recent, turnsErr := engine.All[record.TurnLog](r, record.RecentTurnPrefix)
	mail.Cohorts = tasks.Cohorts
	watched := facts.Stored{Peers: mail.Peers, Live: tasks.Live}
	// A cohort changes what it is built from, so it gets a copy of its own.
	var cohorts []*record.Cohort
	factsErr := errors.Join(
		load(r, record.CohortPrefix, &cohorts), load(r, record.OwnLinesPrefix, &watched.Lines), load(r, record.LostEditPrefix, &watched.Lost))
	watched.Cohorts = tasks.Cohorts
	meters := budget.Stored{Peers: mail.Peers, Quotas: tasks.Quotas}
	var approvals approval.Stored
	guardsErr := errors.Join(
		load(r, record.BudgetPrefix, &meters.Budgets), load(r, record.UsageMarkPrefix, &meters.Marks),
		load(r, record.PermissionPrefix, &approvals.Open), load(r, record.DecidedPrefix, &approvals.Decided))
	tasks.Budgets = meters.Budgets
	if err := cmp.Or(mailErr, messagesErr, tasksErr, turnsErr, factsErr, guardsErr); err != nil {
		return nil, err
	}

	c, policy := settings.Config, settings.Policy()
	recorded, turnFree := settings.Snapshots && c.Snapshots.Enabled, c.Coordination == config.TurnFree
	peerSettings := peer.Settings{Config: c, Condenser: settings.Condenser, Recorded: recorded, Upgraded: settings.Upgraded, Root: settings.Root}
	taskSettings := &task.Settings{Checks: c.Checks, Snapshots: recorded, TurnFree: turnFree}
	newCohort := func(stored record.Cohort) engine.Actor { return cohort.New(turnFree, stored) }
	newPeer := func(id envelope.PeerID) engine.Actor { return peer.New(peerSettings, id) }
	newTask := func(stored record.Task) engine.Actor { return task.New(taskSettings, stored) }
	boardSettings := board.Settings{
		Config: c, Policy: policy, Root: settings.Root, NewTask: newTask, NewCohort: newCohort, Triager: settings.Condenser && c.Inference.Triage,
	}
	actors := []engine.Placed{
		{Address: msg.Bus, Actor: bus.New(c, policy, mail, newPeer)},
		{Address: msg.Board, Actor: board.New(boardSettings, tasks)},
		{Address: msg.Turns, Actor: turns.New(c.Snapshots.Keep, recent, tasks.Live)},
		{Address: msg.Approvals, Actor: approval.New(approval.Settings{Approvals: c.Approvals, Unattended: settings.Unattended}, approvals)},
		{Address: msg.Budget, Actor: budget.New(c.Budget, meters)},
	}
	for _, stored := range cohorts { // before the peers, so that a restart is what lifts them
		actors = append(actors, engine.Placed{Address: msg.Cohort(stored.ID), Actor: newCohort(*stored)})
	}
	rows := map[envelope.PeerID][]*record.Row{}
	for _, row := range mail.Open {
		rows[row.Peer] = append(rows[row.Peer], row)
	}
	for _, stored := range mail.Peers {
		actors = append(actors, engine.Placed{Address: msg.Peer(stored.ID), Actor: peer.Restore(peerSettings, *stored, rows[stored.ID], messages)})
	}
	for _, stored := range tasks.Live {
		actors = append(actors, engine.Placed{Address: msg.Task(stored.ID), Actor: newTask(*stored)})
	}
	tracker := facts.New(facts.Settings{TurnFree: turnFree, Root: settings.Root, Policy: policy}, watched)
	return append(actors, engine.Placed{Address: msg.Facts, Actor: tracker}), nil
}

func loadBoard(r engine.Reader, peers []*record.Peer) (board.Stored, error) {
	stored := board.Stored{Peers: peers}
	var err error
	stored.Board, err = engine.GetOrZero[record.Board](r, record.BoardKey)
	for _, outcomes := range []bool{false, true} {
		room := board.NoteWindow
		err = errors.Join(err, engine.Each(r, record.NotePrefixOf(outcomes), engine.Descending, func(note *record.Note) bool {
			stored.Notes = append(stored.Notes, note)
			room--
			return room > 0
		}))
	}
	err = errors.Join(err,
		load(r, record.LiveTaskPrefix, &stored.Live), load(r, record.FootprintPrefix, &stored.Footprints),
		load(r, record.CancelledPrefix, &stored.Cancelled), load(r, record.StandingPrefix, &stored.Standings),
		load(r, record.CohortPrefix, &stored.Cohorts), load(r, record.ReviewsPrefix, &stored.Reviews), load(r, record.ApprovalPrefix, &stored.Approvals),
		load(r, record.QuotaPrefix, &stored.Quotas), load(r, record.DispatchPrefix, &stored.Dispatches),
	)
	return stored, err
}

func load[R any](r engine.Reader, prefix string, into *[]*R) (err error) {
	*into, err = engine.All[R](r, prefix)
	return err
}

func loadMail(r engine.Reader) (mail bus.Stored, err error) {
	if mail.Peers, err = engine.All[record.Peer](r, record.PeerPrefix); err != nil {
		return mail, err
	}
	if mail.Open, err = engine.All[record.Row](r, record.OpenRowPrefix); err != nil {
		return mail, err
	}
	if mail.Settled, err = engine.All[record.Row](r, record.SettledRowPrefix); err != nil {
		return mail, err
	}
	slices.SortStableFunc(mail.Settled, func(a, b *record.Row) int { return cmp.Compare(a.Revision, b.Revision) })
	mail.Recent, err = view.RecentMessages(r, bus.Window)
	return mail, err
}

// loadOpenMessages returns at least the messages that may still be handed over.
func loadOpenMessages(r engine.Reader, mail bus.Stored) (map[uint64]*record.Message, error) {
	messages := map[uint64]*record.Message{}
	for _, m := range mail.Recent {
		messages[m.Seq] = m
	}
	for _, row := range mail.Open {
		for _, item := range row.Items {
			if messages[item.Seq] != nil {
				continue
			}
			m, err := engine.Get[record.Message](r, record.MessageKey(item.Seq))
			if err != nil {
				return nil, fmt.Errorf("the message of delivery %s: %w", row.ID, err)
			}
			messages[item.Seq] = m
		}
	}
	return messages, nil
}
