package board

import (
	"slices"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// cohorts is the board's copy of what the cohort actors decide.
type cohorts struct {
	byID map[record.CohortID]*record.Cohort
	of   map[envelope.TaskID]record.CohortID
	// verifying holds the connection of each peer whose context path is being probed.
	verifying map[envelope.PeerID]string
	openPII   int
	private   bool
}

func newCohorts(stored []*record.Cohort) cohorts {
	c := cohorts{byID: map[record.CohortID]*record.Cohort{}, of: map[envelope.TaskID]record.CohortID{}, verifying: map[envelope.PeerID]string{}}
	for _, cohort := range stored {
		c.note(*cohort)
	}
	return c
}

func (c *cohorts) note(now record.Cohort) {
	if was := c.byID[now.ID]; was != nil {
		for _, m := range was.Members {
			if c.of[m.Task] == now.ID {
				delete(c.of, m.Task)
			}
		}
	}
	now.Members = slices.Clone(now.Members)
	for _, m := range now.Members {
		c.of[m.Task] = now.ID
	}
	if c.byID[now.ID] = &now; len(now.Members) == 0 {
		delete(c.byID, now.ID)
	}
}

// silent reports whether two tasks share a silent cohort.
func (c *cohorts) silent(a, b envelope.TaskID) bool {
	cohort := c.byID[c.of[a]]
	return cohort != nil && cohort.Silent && c.of[a] == c.of[b]
}

// silences reports whether a peer is an unsettled member of a silent cohort with task.
func (c *cohorts) silences(peer envelope.PeerID, task envelope.TaskID) bool {
	cohort := c.byID[c.of[task]]
	return cohort != nil && cohort.Silent && slices.ContainsFunc(cohort.Members, func(m record.Member) bool { return m.Owner == peer && !m.Settled })
}

// unsettled reports whether a task is in a cohort, to which its owner's edits still belong.
func (c *cohorts) unsettled(task envelope.TaskID) bool {
	cohort := c.byID[c.of[task]]
	return cohort != nil && slices.ContainsFunc(cohort.Members, func(m record.Member) bool { return m.Task == task && !m.Settled })
}
