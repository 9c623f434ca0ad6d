package board

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const pathWaitLimit = 10 * time.Second

// followPath lifts the cohorts of a peer that loses its context path, and has a new session's path probed.
func (a *Actor) followPath(s *engine.Step, was, now msg.Presence) {
	if was.Verified && !now.Verified {
		a.liftAll(s, fmt.Sprintf("the context path of %s was lost", now.Peer), func(cohort *record.Cohort) bool {
			return slices.Contains(atWork(cohort), now.Peer)
		})
	}
	if now.Verified || now.State == record.Offline {
		delete(a.cohorts.verifying, now.Peer)
	}
	// After a mere reconnection, a peer with work is verified by that work.
	attached := now.Generation != was.Generation && now.Generation != "" && (now.Session != was.Session || a.load[now.Peer] == 0)
	if attached && a.turnFree() && !a.cohorts.private && now.Kind.TakesFacts() && !now.Paused {
		a.cohorts.verifying[now.Peer] = now.Generation
		s.Send(msg.Peer(now.Peer), msg.Probe{})
		s.After(pathWaitLimit, msg.ProbeOverdue{Peer: now.Peer, Generation: now.Generation})
	}
}

// awaitPaths puts an assignment off while another peer's path is being verified, since a cohort
// that forms before that can never be silent.
func (a *Actor) awaitPaths(by envelope.PeerID) *control.Error {
	for _, id := range slices.Sorted(maps.Keys(a.cohorts.verifying)) {
		if id != by {
			return control.Errorf(control.CodeWait, "the context path of %s is being verified; try again in a moment", id)
		}
	}
	return nil
}
