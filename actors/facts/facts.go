// Package facts is the actor that watches the work trees at tool boundaries. It keeps three things
// apart: what it has observed, what it has offered each peer, and what each has acknowledged. From
// those it makes facts in turn-free mode, and in both modes it notices when an owner's lines vanish.
package facts

import (
	"maps"
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/routing"
)

// Settings is what the tracker is told by its host.
type Settings struct {
	TurnFree bool
	Root     string
	Policy   *routing.Policy
}

// Stored is the part of the store that the tracker is built from. File contents are never stored.
type Stored struct {
	Peers   []*record.Peer
	Live    []*record.Task
	Cohorts []*record.Cohort
	Lines   []*record.OwnLines
	Lost    []*record.LostEdit // oldest first
}

// Actor is the facts tracker.
type Actor struct {
	Settings
	private bool // a PII task is open
	tasks   map[envelope.TaskID]msg.Assignment
	cohorts map[record.CohortID]record.Cohort
	peers   map[envelope.PeerID]*watcher
	files   map[spot]*file
	looks   map[string]*look // by the id of their job
	// clock counts observations, and so orders them against tool calls.
	clock   uint64
	ticking bool
	alarm   alarm
}

// New returns the tracker.
func New(settings Settings, stored Stored) *Actor {
	a := &Actor{
		Settings: settings, tasks: map[envelope.TaskID]msg.Assignment{}, cohorts: map[record.CohortID]record.Cohort{},
		peers: map[envelope.PeerID]*watcher{}, files: map[spot]*file{}, looks: map[string]*look{}, alarm: newAlarm(stored),
	}
	for _, task := range stored.Live {
		if a.private = a.private || task.PII && task.State.Open(); task.Owner != "" && !task.PII {
			a.tasks[task.ID] = msg.Assignment{Task: task.ID, Owner: task.Owner, State: task.State, Paths: task.Paths()}
		}
	}
	for _, cohort := range stored.Cohorts {
		a.cohorts[cohort.ID] = *cohort
	}
	for _, peer := range stored.Peers {
		w := a.watcher(peer.ID)
		w.path, w.linked = control.Via(peer.ContextPath), peer.Linked
	}
	return a
}

// Receive implements engine.Actor.
func (a *Actor) Receive(s *engine.Step, m msg.Message) {
	switch m := m.(type) {
	case msg.Started:
		a.started(s, m)
	case msg.Request:
		a.serve(s, m)
	case msg.Observed:
		a.observed(s, m)
	case msg.AskTarget:
		a.askTarget(s, m)
	case msg.Assignment:
		a.assign(s, m)
	case msg.CohortChanged:
		a.cover(s, m.Cohort)
	case msg.Privacy:
		a.setPrivacy(s, m.On)
	case msg.PolicyChanged:
		a.Policy = m.Policy
	case msg.Activity:
		a.endTools(a.watcher(m.Peer), "")
		a.judge(s, nil)
	case msg.ContextReset:
		a.resetContext(s, a.watcher(m.Peer), m.Why)
	case msg.Moved:
		a.move(a.watcher(m.Peer), m.Linked)
	case msg.PathLost:
		a.losePath(s, a.watcher(m.Peer), m.Why)
	case msg.ReadbackTick:
		a.tick(s)
	case msg.CohortOver:
		a.dismiss(m.Owners)
	case msg.ReleaseLines:
		a.releaseLines(s)
	case msg.JudgeLosses:
		a.judge(s, nil)
	case msg.Reinstated:
		a.reinstated(s, m)
	}
}

func (a *Actor) serve(s *engine.Step, r msg.Request) {
	switch command := r.Command.(type) {
	case control.Boundary:
		a.boundary(s, r.Call, a.watcher(r.Caller.Peer), command)
	case control.FactReceipt:
		a.receipt(s, a.watcher(r.Caller.Peer), command)
		s.Reply(r.Call, control.Done{})
	case control.RestoreLost:
		if refusal := a.restore(s, r.Call, command.Case); refusal != nil {
			s.Refuse(r.Call, refusal)
		}
	}
}

func (a *Actor) started(s *engine.Step, m msg.Started) {
	for _, w := range a.watchers() {
		if m.Restart {
			a.losePath(s, w, "the hub restarted")
		}
		a.uncover(w, "the hub restarted")
	}
	for _, lost := range a.alarm.cases {
		if lost.Restore != nil && lost.Restore.Orphan(s.Run()) {
			s.Put(lost)
		}
	}
	a.releaseLines(s)
}

func (a *Actor) watchers() []*watcher {
	all := make([]*watcher, 0, len(a.peers))
	for _, id := range slices.Sorted(maps.Keys(a.peers)) {
		all = append(all, a.peers[id])
	}
	return all
}

func (a *Actor) assign(s *engine.Step, m msg.Assignment) {
	was := a.tasks[m.Task]
	if a.tasks[m.Task] = m; m.Owner == "" || m.State.Finished() {
		delete(a.tasks, m.Task)
	}
	if m.State.Finished() || m.Owner != was.Owner {
		a.planRelease(s)
	}
}

// planRelease waits for the round's other news, since a task may be passing between cohorts.
func (a *Actor) planRelease(s *engine.Step) {
	if len(a.alarm.lines) > 0 {
		s.WhenQuiet(msg.ReleaseLines{})
	}
}

// cover takes in a cohort's change, and looks at its files at once: what is there now is where a
// member starts from, so that no change from here on escapes it.
func (a *Actor) cover(s *engine.Step, cohort record.Cohort) {
	was := a.cohorts[cohort.ID]
	if a.cohorts[cohort.ID] = cohort; len(cohort.Members) == 0 {
		delete(a.cohorts, cohort.ID)
		s.WhenQuiet(msg.CohortOver{Owners: was.Owners()}) // by when it is known whether it merged
	}
	a.planRelease(s)
	paths := namedBy(cohort)
	if a.TurnFree && !a.private && len(paths) > 0 && (!slices.Equal(paths, namedBy(was)) || !slices.Equal(cohort.Owners(), was.Owners())) {
		for _, linked := range a.workTrees(cohort.Owners()) {
			a.observe(s, &look{linked: linked, baseline: true}, paths)
		}
	}
}

// dismiss lets go of what was kept for peers that are now in no cohort.
func (a *Actor) dismiss(peers []envelope.PeerID) {
	for _, id := range peers {
		w := a.watcher(id)
		if len(a.membership(id)) > 0 {
			continue
		}
		w.listed, w.kept, w.cut, w.cutTold, w.untracked, w.notes = nil, nil, nil, nil, nil, nil
		clear(w.plans)
		maps.DeleteFunc(w.views, func(path string, _ *view) bool {
			return !slices.Contains(w.touched, path) && len(a.alarm.lines[w.at(path)]) == 0
		})
	}
}

// membership returns the members beside a peer in every cohort that it is in, even with its task closed.
func (a *Actor) membership(peer envelope.PeerID) (members []record.Member) {
	for _, cohort := range a.cohorts {
		if slices.Contains(cohort.Owners(), peer) {
			members = append(members, a.beside(peer, cohort)...)
		}
	}
	return members
}

func namedBy(cohort record.Cohort) (paths []string) {
	for _, member := range cohort.Members {
		paths = slices.Concat(paths, member.Work.Paths, member.Work.Edited)
	}
	return distinct(paths)
}

// fellows returns the members beside a peer in every cohort in which it has an open task.
func (a *Actor) fellows(peer envelope.PeerID) (members []record.Member) {
	for _, id := range slices.Sorted(maps.Keys(a.cohorts)) {
		cohort := a.cohorts[id]
		if slices.ContainsFunc(cohort.Members, func(m record.Member) bool { return m.Owner == peer && m.Open }) {
			members = append(members, a.beside(peer, cohort)...)
		}
	}
	return members
}

func (a *Actor) named(peer envelope.PeerID) []string {
	if !a.TurnFree {
		return nil
	}
	return namedBy(record.Cohort{Members: a.fellows(peer)})
}

// broughtIn reports whether another member has edited a file, be it in a plan or not. A view
// that started from the file as it is would hide that edit.
func (a *Actor) broughtIn(peer envelope.PeerID, path string) bool {
	return slices.ContainsFunc(a.fellows(peer), func(m record.Member) bool { return m.Owner != peer && slices.Contains(m.Work.Edited, path) })
}

// setPrivacy switches tracking at once. What changes while it is off is never shown or judged.
func (a *Actor) setPrivacy(s *engine.Step, on bool) {
	if a.private == on {
		return
	}
	a.private = on
	clear(a.files)
	for _, l := range a.looks {
		l.void = true
	}
	a.forgetLines(s)
	for _, w := range a.watchers() {
		if w.forget(); !on {
			a.uncover(w, "tracking was off")
		}
	}
}

func distinct(paths []string) []string {
	slices.Sort(paths)
	return slices.Compact(paths)
}
