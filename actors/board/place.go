package board

import (
	"maps"
	"slices"

	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// unavailable says why a peer can take no work now, or returns "".
func unavailable(peer msg.Presence) string {
	switch {
	case peer.State == record.Offline:
		return "it is offline; start it, or name another peer"
	case peer.State == record.Paused:
		return "it is paused; `ahub resume` it, or name another peer"
	case peer.Failing:
		return "its last three deliveries failed; start it again, or name another peer"
	}
	return ""
}

func (a *Actor) checkOwner(id envelope.PeerID) *control.Error {
	peer, known := a.peers[id]
	if !known {
		return control.UnknownPeer(id, slices.Sorted(maps.Keys(a.peers)))
	}
	if why := unavailable(peer); why != "" {
		return control.Refusef("%s cannot own the task: %s", id, why)
	}
	return nil
}

// pick returns an available peer that is not excluded, an idle one if there is one.
func (a *Actor) pick(excluded ...envelope.PeerID) (picked envelope.PeerID) {
	for _, id := range slices.Sorted(maps.Keys(a.peers)) {
		switch peer := a.peers[id]; {
		case unavailable(peer) != "" || slices.Contains(excluded, id):
		case peer.State == record.Idle:
			return id
		case picked == "":
			picked = id
		}
	}
	return picked
}

func (a *Actor) nextOwner(task *record.Task) envelope.PeerID {
	return a.pick(append(slices.Clone(task.Decliners), task.Owner)...)
}

// reviewer keeps a task's reviewer unless it is unavailable and another peer is not.
func (a *Actor) reviewer(task *record.Task, owner envelope.PeerID) envelope.PeerID {
	if task.Class == record.ClassReview || owner == "" {
		return ""
	}
	current := task.Reviewer
	if current == owner {
		current = ""
	}
	if other := a.pick(owner); other != "" && (current == "" || unavailable(a.peers[current]) != "") {
		return other
	}
	return current
}

func (a *Actor) place(task *record.Task, owner envelope.PeerID) msg.Placement {
	return msg.Placement{Owner: owner, Reviewer: a.reviewer(task, owner), WorkTree: a.peers[owner].WorkTree}
}
