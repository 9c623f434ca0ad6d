package facts

import (
	"cmp"
	"slices"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// spot is a path in one work tree. Nothing that is known of it says anything about another tree.
type spot struct {
	linked string // empty for the project's root
	path   string
}

func (p spot) compare(other spot) int {
	return cmp.Or(cmp.Compare(p.linked, other.linked), cmp.Compare(p.path, other.path))
}

func (w *watcher) at(path string) spot { return spot{w.linked, path} }

func spotOf(owned *record.OwnLines) spot { return spot{owned.Linked, owned.Path} }

// move starts a peer afresh in another work tree. Its lines in the old one stay watched.
func (a *Actor) move(w *watcher, linked string) {
	w.forget()
	w.linked, w.touched = linked, nil
	for _, l := range a.looks {
		if l.watcher == w && l.suspects == nil {
			l.void = true
		}
	}
}

// beside returns the members of a cohort that share a peer's work tree.
func (a *Actor) beside(peer envelope.PeerID, cohort record.Cohort) []record.Member {
	return slices.DeleteFunc(slices.Clone(cohort.Members), func(m record.Member) bool { return a.watcher(m.Owner).linked != a.watcher(peer).linked })
}

func (a *Actor) workTrees(peers []envelope.PeerID) (linked []string) {
	for _, id := range peers {
		linked = append(linked, a.watcher(id).linked)
	}
	return distinct(linked)
}

func (a *Actor) watchersIn(linked string) []*watcher {
	return slices.DeleteFunc(a.watchers(), func(w *watcher) bool { return w.linked != linked })
}
