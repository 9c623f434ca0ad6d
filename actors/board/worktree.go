package board

import (
	"cmp"
	"fmt"
	"path"

	"ahub/actors/overlap"
	"ahub/protocol/envelope"
)

// apart reports whether two peers work in different work trees.
func (a *Actor) apart(one, other envelope.PeerID) bool {
	return a.peers[one].Linked != a.peers[other].Linked
}

func (a *Actor) workTreeOf(peer envelope.PeerID) string {
	return fmt.Sprintf("the work tree %q", a.Policy.Screen(cmp.Or(a.peers[peer].Linked, a.Root)))
}

// seenBy names a peer, with its work tree if that is not the reader's.
func (a *Actor) seenBy(reader, peer envelope.PeerID) string {
	if a.apart(reader, peer) {
		return fmt.Sprintf("%s in %s", peer, a.workTreeOf(peer))
	}
	return string(peer)
}

// relative returns a path as tasks name it: below the innermost work tree that has it.
func (a *Actor) relative(name string) string {
	if !path.IsAbs(name) {
		return path.Clean(name)
	}
	innermost := ""
	for _, peer := range a.peers {
		if len(peer.Linked) > len(innermost) && !path.IsAbs(overlap.Relative(peer.Linked, name)) {
			innermost = peer.Linked
		}
	}
	return overlap.Relative(cmp.Or(innermost, a.Root), name)
}
