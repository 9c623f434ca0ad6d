package board

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"ahub/actors/engine"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const (
	standingHalfLife = 24 * time.Hour
	recordSpan       = 7 * 24 * time.Hour
	demotionFailures = 1.5
	maxApprovals     = 1024
)

// records is how each peer has fared, as an owner and as a reviewer.
type records struct {
	standings map[standingKey]record.Standing
	reviews   map[record.Pairing]record.Reviews
	approvals []*record.Approval // oldest first
}

type standingKey struct {
	peer  envelope.PeerID
	class record.Class
}

func newRecords(stored Stored) records {
	r := records{standings: map[standingKey]record.Standing{}, reviews: map[record.Pairing]record.Reviews{}, approvals: stored.Approvals}
	for _, standing := range stored.Standings {
		r.standings[standingKey{standing.Peer, standing.Class}] = *standing
	}
	for _, reviews := range stored.Reviews {
		r.reviews[reviews.Pairing] = *reviews
	}
	slices.SortStableFunc(r.approvals, func(a, b *record.Approval) int { return cmp.Compare(a.At, b.At) })
	return r
}

// route gathers the situation of a task and assigns it.
func (a *Actor) route(s *engine.Step, task *record.Task, w wish) decision {
	return assign(a.situation(s, task, w))
}

func (a *Actor) situation(s *engine.Step, task *record.Task, w wish) situation {
	at := situation{wish: w, task: task, policy: a.Policy}
	if task.Blocked {
		at.blockage = a.blockage(task)
	}
	for _, id := range slices.Sorted(maps.Keys(a.peers)) {
		c := candidate{Presence: a.peers[id], load: a.load[id], exhausted: a.exhausted(s.Now(), id, task.ID)}
		if id == task.Owner && task.State.Open() {
			c.load--
		}
		if c.roles, c.bound = a.Config.Roles[id]; !c.bound {
			c.roles = usualRoles[c.Kind]
		}
		standing := a.records.standing(s.Now(), id, task.Class)
		c.demoted = standing.Failures >= demotionFailures && standing.Failures > standing.Successes
		c.headroom, c.metered = a.headroom(s.Now(), id)
		at.peers = append(at.peers, c)
	}
	at.held = func(owner, reviewer envelope.PeerID) (float64, bool) {
		reviews := a.records.reviews[record.Pairing{Implementer: owner, Reviewer: reviewer, Class: task.Class}]
		reviewed := reviews.Reviewed()
		return float64(reviewed-reviews.Contradicted) / float64(max(1, reviewed)), a.Config.Review.Adaptive && reviewed >= a.Config.Review.MinReviews
	}
	return at
}

// reviewerAtDone keeps a task's reviewer, unless that one is unavailable and another is not.
func (a *Actor) reviewerAtDone(s *engine.Step, task *record.Task) envelope.PeerID {
	if task.Reviewer == envelope.User || task.Reviewer != "" && unavailable(a.peers[task.Reviewer]) == "" {
		return task.Reviewer
	}
	var d decision
	if d.Owner = task.Owner; task.Owner != "" || task.PII { // what the console did itself needs no agent's review
		d.chooseReviewer(a.situation(s, task, wish{}))
	}
	return cmp.Or(d.Reviewer, task.Reviewer)
}

// standing returns a peer's standing as it has decayed by now.
func (r *records) standing(now envelope.Millis, peer envelope.PeerID, class record.Class) record.Standing {
	was := r.standings[standingKey{peer, class}]
	standing := record.Standing{Peer: peer, Class: class, At: now}
	if age := max(0, now.Sub(was.At)); was.At != 0 && age < recordSpan {
		// Rounded, so that what is stored does not depend on a processor's last digit.
		left := math.Round(1000*math.Exp2(-float64(age)/float64(standingHalfLife))) / 1000
		standing.Failures, standing.Successes = was.Failures*left, was.Successes*left
	}
	return standing
}

// note counts one event of a task that was as was before it.
func (r *records) note(s *engine.Step, was *record.Task, c *card, entry record.HistoryEntry) {
	if was.Owner == "" {
		return
	}
	pairing := record.Pairing{Implementer: was.Owner, Reviewer: was.Reviewer, Class: was.Class}
	switch entry.Event {
	case record.TaskCheckFailed, record.TaskChangesRequested:
		r.score(s, was, 1, 0)
		r.contradict(s, c)
	case record.TaskEscalated:
		if entry.By == envelope.User {
			r.score(s, was, 1, 0)
		}
		if was.Rejections > 0 {
			r.count(s, pairing, func(reviews *record.Reviews) { reviews.Escalated++ })
		}
	case record.TaskDone:
		if c.State == record.Approved {
			r.score(s, was, 0, 1)
		}
	case record.TaskApproved:
		r.score(s, was, 0, 1)
		if entry.By == was.Reviewer && !was.PII {
			r.approved(s, pairing, c, was.Rejections > 0)
		}
	}
}

func (r *records) score(s *engine.Step, task *record.Task, failures, successes float64) {
	standing := r.standing(s.Now(), task.Owner, task.Class)
	standing.Failures += failures
	standing.Successes += successes
	r.standings[standingKey{task.Owner, task.Class}] = standing
	s.Put(standing)
}

func (r *records) count(s *engine.Step, pairing record.Pairing, change func(*record.Reviews)) {
	reviews := r.reviews[pairing]
	reviews.Pairing = pairing
	change(&reviews)
	r.reviews[pairing] = reviews
	s.Put(reviews)
}

func (r *records) approved(s *engine.Step, pairing record.Pairing, c *card, afterRejection bool) {
	r.count(s, pairing, func(reviews *record.Reviews) {
		if afterRejection {
			reviews.Caught++
		} else {
			reviews.Approved++
		}
	})
	files := c.files()
	approval := &record.Approval{Pairing: pairing, Task: c.ID, At: s.Now(), Paths: files[:min(len(files), record.MaxListItems)], Symbols: c.Plan.Symbols}
	if len(approval.Paths)+len(approval.Symbols) == 0 {
		return
	}
	s.Put(approval)
	if r.approvals = append(r.approvals, approval); len(r.approvals) > maxApprovals {
		s.Delete(r.approvals[0].Key())
		r.approvals = r.approvals[1:]
	}
}

// contradict holds a failure against the recent approvals of the very same files and symbols.
func (r *records) contradict(s *engine.Step, failed *card) {
	names := map[string]bool{}
	for _, name := range append(failed.files(), failed.Plan.Symbols...) {
		names[name] = name != "."
	}
	failedOn := func(name string) bool { return names[name] }
	r.approvals = slices.DeleteFunc(r.approvals, func(approval *record.Approval) bool {
		if s.Now().Sub(approval.At) > recordSpan || !slices.ContainsFunc(approval.Paths, failedOn) && !slices.ContainsFunc(approval.Symbols, failedOn) {
			return false
		}
		r.count(s, approval.Pairing, func(reviews *record.Reviews) { reviews.Contradicted++ })
		s.Delete(approval.Key())
		return true
	})
}

// files returns the paths that a task names and those that its turns changed.
func (c *card) files() []string {
	files := c.Paths()
	for _, path := range c.footprint.Touched {
		if !slices.Contains(files, path) {
			files = append(files, path)
		}
	}
	return files
}
