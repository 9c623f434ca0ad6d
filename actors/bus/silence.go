package bus

import (
	"slices"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const heldBack = "you share a silent cohort, so it sees your changes at its tool calls and needs no message; " +
	"the console got this one, and you should not send it again"

// silences reports whether a silent cohort holds back what from says to to: both are in it, and
// from has not settled. A path that was lost in this very round counts already.
func (a *Actor) silences(from, to envelope.PeerID) bool {
	for _, members := range a.silent {
		speaks := slices.ContainsFunc(members, func(m record.Member) bool { return m.Owner == from && !m.Settled })
		if speaks && slices.ContainsFunc(members, func(m record.Member) bool { return m.Owner == to }) && a.peers[from].Verified {
			return true
		}
	}
	return false
}

func (a *Actor) noteCohort(cohort record.Cohort) {
	if a.silent[cohort.ID] = cohort.Members; !cohort.Silent || len(cohort.Members) == 0 {
		delete(a.silent, cohort.ID)
	}
}
