package sim

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"ahub/actors/overlap"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

// cohortWatch is what the witness remembers about cohorts.
type cohortWatch struct {
	cohorts map[record.CohortID]*record.Cohort
	// spoken holds the cohorts that may never be silent again.
	spoken map[record.CohortID]bool
	// quietable holds who was an unsettled member of a silent cohort at some time in this commit.
	quietable map[envelope.PeerID]bool
	// closedIn and intendedIn hold the turn that a member's owner was in when its task closed, and at its done.
	closedIn, intendedIn map[envelope.TaskID]string
	// dones holds the number of writes when each task's first done since its last request was sent.
	dones map[envelope.TaskID]writeCounts
	// asked holds the span of writes within which each task's latest request looked at the files.
	asked map[envelope.TaskID][2]writeCounts
	// doneAgain and consoleDone hold the tasks for which the owner, since its request, or the console has sent a done.
	doneAgain, consoleDone map[envelope.TaskID]bool
	ended                  map[string]int // the commit in which each held notice did
}

func newCohortWatch() cohortWatch {
	return cohortWatch{
		cohorts: map[record.CohortID]*record.Cohort{}, spoken: map[record.CohortID]bool{}, quietable: map[envelope.PeerID]bool{},
		closedIn: map[envelope.TaskID]string{}, intendedIn: map[envelope.TaskID]string{},
		dones: map[envelope.TaskID]writeCounts{}, asked: map[envelope.TaskID][2]writeCounts{},
		doneAgain: map[envelope.TaskID]bool{}, consoleDone: map[envelope.TaskID]bool{}, ended: map[string]int{},
	}
}

func (w *witness) doneSent(task envelope.TaskID, by envelope.PeerID) {
	w.doneAgain[task], w.consoleDone[task] = true, w.consoleDone[task] || by == envelope.User
	if _, earlier := w.dones[task]; !earlier {
		w.dones[task] = w.world.writeCounts()
	}
}

func (w *witness) turnOf(peer envelope.PeerID) string {
	if turn := w.peers[peer].Turn; turn != nil {
		return turn.Name
	}
	return ""
}

// cohortStored checks one change of a cohort. One that is over has no members.
func (w *witness) cohortStored(now *record.Cohort) {
	was := w.cohorts[now.ID]
	if was == nil {
		was = &record.Cohort{}
	}
	if w.cohorts[now.ID] = now; now.Silent && w.spoken[now.ID] {
		w.fail(SettlementIsFinal, "cohort %d is silent after it was lifted or over", now.ID)
	}
	w.spoken[now.ID] = !now.Silent
	w.noteQuietable(now)
	w.checkSilence(now)
	for _, owner := range was.Owners() { // what is covered anew starts from how it is then
		if a, named := w.world.agent(owner), w.namedFor(owner); a != nil {
			maps.DeleteFunc(a.coverage.since, func(path string, _ int) bool { return !slices.Contains(named, path) })
		}
	}
	for _, m := range now.Members {
		if before := was.Member(m.Task); before != nil && before.Owner == m.Owner {
			w.checkMember(*before, m)
		} else if _, merged := w.closedIn[m.Task]; !merged || before != nil {
			w.closedIn[m.Task], w.intendedIn[m.Task] = "", ""
		}
	}
	for _, held := range was.Held {
		if !slices.ContainsFunc(now.Held, func(other record.HeldNotice) bool { return other.ID == held.ID }) {
			isStale := func() bool { return w.stored[held.Task].Owner != held.To || !w.stored[held.Task].State.Open() }
			stale, answered := isStale(), held.Carried && w.doneAgain[held.Task]
			// One that went along in a merge may go stale in a later round of the same commit.
			w.commit.checks = append(w.commit.checks, func() { w.checkEnding(held, stale || len(now.Members) == 0 && isStale(), answered) })
		}
	}
	if now.Integration != nil {
		w.checkIntegration(now, was.Integration)
	}
}

func (w *witness) noteQuietable(cohort *record.Cohort) {
	for _, m := range cohort.Members {
		w.quietable[m.Owner] = w.quietable[m.Owner] || cohort.Silent && !m.Settled
	}
}

func (w *witness) checkMember(was, now record.Member) {
	turn := w.turnOf(now.Owner)
	if was.Open && !now.Open {
		w.closedIn[now.Task] = turn
	}
	if !was.Intent && now.Intent {
		w.intendedIn[now.Task] = turn
	}
	if was.Settled && !now.Settled || !was.Settled && now.Settled && now.Open {
		w.fail(SettlementIsFinal, "task #%d went from settled %v to %v, and is open: %v", now.Task, was.Settled, now.Settled, now.Open)
	}
	closedIn, intendedIn := w.closedIn[now.Task], w.intendedIn[now.Task]
	w.commit.checks = append(w.commit.checks, func() { // the peer's record may come later in the round
		switch turn := w.turnOf(now.Owner); {
		case turn == "":
		case !was.Settled && now.Settled && turn == closedIn:
			w.fail(SettlementIsFinal, "task #%d settled before %s had stopped after its close", now.Task, now.Owner)
		case !was.Stopped && now.Stopped && turn == intendedIn:
			w.fail(IntegrationFenced, "%s counts as stopped in the turn that finished task #%d", now.Owner, now.Task)
		}
	})
}

// checkEnding requires that a notice which its cohort no longer holds has exactly one ending in this commit.
func (w *witness) checkEnding(held record.HeldNotice, stale, answered bool) {
	for _, cohort := range w.cohorts {
		if slices.ContainsFunc(cohort.Held, func(other record.HeldNotice) bool { return other.ID == held.ID }) {
			return // it went along in a merge
		}
	}
	discarded := bytes.Contains(w.commit.events, []byte(`"type":"stale","id":"`+held.ID))
	lifted := slices.ContainsFunc(w.commit.messages, func(m *record.Message) bool {
		return m.Task == held.Task && m.To[0] == held.To && strings.Contains(m.Body, "is lifted") && strings.Contains(m.Body, held.Body)
	})
	// A done after a request acknowledges that request, and the console's own done shows it the notice.
	answered = answered || w.consoleDone[held.Task]
	switch {
	case w.ended[held.ID] != 0 && w.ended[held.ID] != w.commits, discarded && lifted:
		w.fail(NoHeldMessageLost, "the notice %s for %s ended twice", held.ID, held.To)
	case discarded && !stale:
		w.fail(NoHeldMessageLost, "the notice %s was discarded while %s had task #%d open", held.ID, held.To, held.Task)
	case !discarded && !lifted && !answered:
		w.fail(NoHeldMessageLost, "the notice %s for %s vanished: %s", held.ID, held.To, held.Body)
	}
	w.ended[held.ID] = w.commits
}

func (w *witness) checkIntegration(cohort *record.Cohort, was *record.Integration) {
	now, writes := cohort.Integration, w.world.writeCounts()
	same := was != nil && was.Revision == now.Revision
	if same && was.Task != now.Task {
		w.fail(IntegrationFenced, "tasks #%d and #%d both integrate revision %d of cohort %d", was.Task, now.Task, now.Revision, cohort.ID)
	}
	if now.State == record.IntegrationRequested && (!same || was.Requests != now.Requests) {
		w.asked[now.Task], w.doneAgain[now.Task] = [2]writeCounts{w.dones[now.Task], writes}, false
		delete(w.dones, now.Task)
	}
	if now.State != record.Integrated || same && was.State == record.Integrated {
		return
	}
	var paths []string
	for _, m := range cohort.Members {
		paths = slices.Concat(paths, m.Work.Paths, m.Work.Edited, m.Wrote)
		if !m.Stopped && m.Owner != cohort.Member(now.Task).Owner {
			w.fail(IntegrationFenced, "task #%d was integrated before %s had stopped", now.Task, m.Owner)
		}
	}
	tree := w.world.treeOf(cohort.Member(now.Task).Owner)
	states, asked := tree.states, w.asked[now.Task]
	for _, then := range states[asked[0].in(tree) : asked[1].in(tree)+1] {
		for _, since := range states[w.dones[now.Task].in(tree):] {
			if !slices.ContainsFunc(differing(then, since), func(path string) bool { return overlap.Claims(paths, path) }) {
				return
			}
		}
	}
	w.fail(IntegrationFenced, "task #%d was integrated though its files changed after the request", now.Task)
}

func (w *witness) quietStored(e *event.Quiet) {
	switch {
	case e.From.Reserved():
		w.fail(WorkflowNeverHeld, "a message from %s was held back", e.From)
	case w.messages[e.ID] == nil:
		w.fail(NoHeldMessageLost, "message %s was held back and not stored", e.ID)
	case !w.quietable[e.From]:
		w.fail(SettlementIsFinal, "a message of %s was held back, which is no unsettled member of a silent cohort", e.From)
	}
}
