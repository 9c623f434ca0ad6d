package board

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/config"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const (
	// maxMembers, with the bounds in member, keeps a cohort's record within one commit.
	maxMembers   = 48
	maxWorkBytes = 1500
	maxEdited    = 64
)

const inOtherTrees = "its members are in different work trees"

func (a *Actor) turnFree() bool { return a.Config.Coordination == config.TurnFree }

func (a *Actor) member(c *card) record.Member {
	m := record.Member{Task: c.ID, Owner: c.Owner, Open: c.State.Open()}
	if c.State == record.Cancelled {
		m.Owner = ""
	}
	if !a.turnFree() {
		return m
	}
	first, _, _ := strings.Cut(c.Summary, "\n")
	m.Work = record.Work{
		Paths: within(2*maxWorkBytes, a.Policy.Harmless(c.Paths())), Edited: within(2*maxWorkBytes, c.footprint.Edited),
		Plan:       envelope.Clip(strings.Join(a.Policy.Harmless(planTexts(c.Plan)), "; "), maxWorkBytes/3),
		Signatures: within(maxWorkBytes/3, a.Policy.Harmless(c.Plan.Signatures)), Summary: envelope.Clip(a.Policy.Screen(first), maxLineChars),
	}
	return m
}

// within returns names if they fit so many bytes, or else the project's root, which stands for them all.
func within(room int, names []string) []string {
	for _, name := range names {
		if room -= len(name) + 3; room < 0 {
			return []string{"."}
		}
	}
	return names
}

// loudness says why owners cannot be silent together, or returns "".
func (a *Actor) loudness(owners []envelope.PeerID) string {
	switch {
	case !a.turnFree():
		return "the project is advisory"
	case a.cohorts.private:
		return "a PII task is open"
	}
	for _, id := range owners {
		if !a.peers[id].Verified {
			return fmt.Sprintf("%s has no verified context path", id)
		}
		if a.apart(id, owners[0]) {
			return inOtherTrees
		}
	}
	return ""
}

// enlist puts a task into one cohort with all that it overlaps, and reports whether that changed any.
func (a *Actor) enlist(s *engine.Step, c *card, meetings []meeting) bool {
	var ids []record.CohortID
	var join msg.Join
	var owners []envelope.PeerID
	size, loud := 0, ""
	for _, m := range append([]meeting{{other: c}}, meetings...) {
		cohort, grows := a.cohorts.byID[a.cohorts.of[m.other.ID]], 1
		if cohort != nil {
			grows = len(cohort.Members)
		}
		switch {
		case cohort != nil && slices.Contains(ids, cohort.ID):
		case size+grows > maxMembers && size > 0:
			loud = fmt.Sprintf("more than %d tasks overlap", maxMembers)
			if cohort != nil {
				a.lift(s, cohort, loud)
			}
		case cohort == nil:
			size, join.Members, owners = size+1, append(join.Members, a.member(m.other)), append(owners, m.other.Owner)
		default:
			if size, ids = size+grows, append(ids, cohort.ID); !cohort.Silent {
				loud = "it has joined a cohort that is not silent"
			}
			owners = append(owners, atWork(cohort)...)
		}
	}
	if join.Loud = a.loudness(owners); join.Loud == "" {
		join.Loud = loud
	}
	return a.unite(s, ids, join)
}

// liftIfApart covers the members that come to work without joining: by a new owner, or a reopened task.
func (a *Actor) liftIfApart(s *engine.Step, id record.CohortID) {
	if cohort := a.cohorts.byID[id]; cohort != nil && cohort.Silent {
		owners := slices.DeleteFunc(atWork(cohort), func(owner envelope.PeerID) bool { return owner == "" })
		if slices.ContainsFunc(owners, func(owner envelope.PeerID) bool { return a.apart(owner, owners[0]) }) {
			a.lift(s, cohort, inOtherTrees)
		}
	}
}

// atWork returns the owners whose context paths still matter to a cohort.
func atWork(cohort *record.Cohort) (owners []envelope.PeerID) {
	for _, m := range cohort.Members {
		if m.Open || !m.Settled {
			owners = append(owners, m.Owner)
		}
	}
	return owners
}

// unite merges cohorts into the oldest, or forms one, and has the newcomers join it.
func (a *Actor) unite(s *engine.Step, ids []record.CohortID, join msg.Join) bool {
	slices.Sort(ids)
	if len(ids)+len(join.Members) < 2 {
		if len(ids) == 1 && join.Loud != "" {
			a.lift(s, a.cohorts.byID[ids[0]], join.Loud)
		}
		return false
	}
	if len(ids) == 0 {
		a.board.LastCohort++
		s.Put(a.board)
		ids = append(ids, a.board.LastCohort)
		a.cohorts.byID[ids[0]] = &record.Cohort{ID: ids[0], Silent: true}
		s.Spawn(msg.Cohort(ids[0]), a.NewCohort(record.Cohort{ID: ids[0]}))
	}
	into := a.cohorts.byID[ids[0]]
	if len(join.Members) > 0 {
		s.Send(msg.Cohort(into.ID), join)
	}
	for _, m := range join.Members {
		a.cohorts.of[m.Task] = into.ID
	}
	for _, id := range ids {
		cohort := a.cohorts.byID[id]
		if join.Loud != "" {
			a.lift(s, cohort, join.Loud)
		}
		if cohort != into {
			s.Send(msg.Cohort(id), msg.Merge{Into: into.ID})
			for _, m := range cohort.Members {
				a.cohorts.of[m.Task] = into.ID
			}
		}
	}
	return true
}

func (a *Actor) lift(s *engine.Step, cohort *record.Cohort, why string) {
	if cohort.Silent {
		cohort.Silent = false
		s.Send(msg.Cohort(cohort.ID), msg.Lift{Why: why})
	}
}

func (a *Actor) liftAll(s *engine.Step, why string, chosen func(*record.Cohort) bool) {
	for _, id := range slices.Sorted(maps.Keys(a.cohorts.byID)) {
		if cohort := a.cohorts.byID[id]; chosen(cohort) {
			a.lift(s, cohort, why)
		}
	}
}

// followTask passes a task's change on to its cohort and to the facts tracker.
func (a *Actor) followTask(s *engine.Step, c *card, entries []record.HistoryEntry) {
	if private := a.cohorts.openPII > 0; private != a.cohorts.private {
		a.cohorts.private = private
		s.Send(msg.Facts, msg.Privacy{On: private})
		a.liftAll(s, "a PII task is open", func(*record.Cohort) bool { return private })
	}
	if c.PII {
		return
	}
	cohort := a.cohorts.byID[a.cohorts.of[c.ID]]
	if cohort != nil {
		changed := msg.MemberChanged{Member: a.member(c)}
		for _, entry := range entries {
			switch entry.Event {
			case record.TaskCheckFailed, record.TaskCheckInterrupted, record.TaskCheckLate, record.TaskChangesRequested:
				changed.Withdrawn = c.Check == nil
			}
		}
		if was := cohort.Member(c.ID); was != nil && c.Owner != was.Owner && c.Owner != "" {
			others := slices.DeleteFunc(atWork(cohort), func(id envelope.PeerID) bool { return id == was.Owner })
			changed.Loud = a.loudness(append(others, c.Owner))
			cohort.Silent = cohort.Silent && changed.Loud == ""
		}
		if s.Send(msg.Cohort(cohort.ID), changed); changed.Member.Owner == "" {
			delete(a.cohorts.of, c.ID)
		}
	}
	s.Send(msg.Facts, msg.Assignment{Task: c.ID, Owner: c.Owner, State: c.State, Paths: c.Paths()})
}

// edited counts a verified edit toward a task's overlaps, and its cohort's target.
func (a *Actor) edited(s *engine.Step, m msg.Edited) {
	c := a.card(m.Task)
	if c == nil || !c.State.Open() && !a.cohorts.unsettled(c.ID) {
		return
	}
	edited := c.footprint.Edited
	for _, path := range m.Paths {
		if !slices.Contains(edited, path) && len(edited) < maxEdited {
			edited = append(slices.Clip(edited), path)
		}
	}
	if len(edited) == len(c.footprint.Edited) {
		return
	}
	c.footprint.Edited = edited
	s.Put(&c.footprint)
	if a.followTask(s, c, nil); !c.State.Open() {
		return
	}
	meetings := a.meetings(c)
	if a.enlist(s, c, meetings) {
		a.recordSplit(s, c, meetings)
	}
	if fresh := a.announceOverlaps(s, c, meetings, false); len(fresh) > 0 {
		s.Send(msg.Peer(c.Owner), msg.Preface{Line: fmt.Sprintf("Your edits for task #%d: %s", c.ID, a.overlapWarning(c, fresh))})
	}
}

// toCohort sends a task's cohort a message, or treats that as come back if there is none.
func (a *Actor) toCohort(s *engine.Step, task envelope.TaskID, m msg.Message) {
	if id := a.cohorts.of[task]; id != 0 {
		s.Send(msg.Cohort(id), m)
	} else {
		a.withoutCohort(s, m)
	}
}

// withoutCohort handles mail for a cohort that was over by the time it got there.
func (a *Actor) withoutCohort(s *engine.Step, m msg.Message) {
	switch m := m.(type) {
	case msg.Intend:
		s.Send(msg.Task(m.Task), msg.Verdict{Intend: m})
	case msg.Hold:
		s.Send(msg.Bus, m.Notice)
	case msg.Join:
		for _, member := range m.Members {
			delete(a.cohorts.of, member.Task)
		}
		for _, member := range m.Members {
			if c := a.card(member.Task); c != nil && c.State.Open() {
				a.enlist(s, c, a.meetings(c))
			}
		}
	}
}
