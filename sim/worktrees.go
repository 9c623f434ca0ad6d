package sim

import (
	"slices"
	"strings"

	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

const (
	projectDir = "/project"
	// linkedDir lies below the main work tree, so that a path in it is below both.
	linkedDir = projectDir + "/trees/linked"
)

// treeAt returns the work tree that a hello, a job or a record names.
func (w *World) treeAt(dir string) *tree {
	if dir == linkedDir {
		return &w.linked
	}
	return &w.tree
}

func (w *World) treeOf(peer envelope.PeerID) *tree {
	if stored := w.witness.peers[peer]; stored != nil {
		return w.treeAt(stored.WorkTree)
	}
	return &w.tree
}

// workTree is what the agent's hello says.
func (c *Cast) workTree() string { return when(c.Linked, linkedDir) }

func (a *agent) tree() *tree { return a.world.treeAt(a.workTree()) }

// writeCounts is a moment in the history of both work trees.
type writeCounts struct{ main, linked int }

func (w *World) writeCounts() writeCounts {
	return writeCounts{len(w.tree.writes), len(w.linked.writes)}
}

func (c writeCounts) in(t *tree) int {
	if t.dir == linkedDir {
		return c.linked
	}
	return c.main
}

func (w *World) allWrites() []write { return slices.Concat(w.tree.writes, w.linked.writes) }

// checkShown requires that a line in a fact has stood in its reader's work tree.
func (w *witness) checkShown(a *agent, path, line string) {
	if !slices.ContainsFunc(a.tree().states, func(state content) bool { return strings.Contains(state[path], line) }) {
		w.fail(TreesStayApart, "%s was shown %q, which %s never had in %s", a.ID, line, a.tree().dir, path)
	}
}

// checkRunsFor requires that a job which is done for a peer is done in its work tree.
func (w *witness) checkRunsFor(peer envelope.PeerID, job, dir string) {
	if a := w.world.agent(peer); a != nil && a.tree() != w.world.treeAt(dir) {
		w.fail(TreesStayApart, "%s of %s ran in %q", job, peer, dir)
	}
}

func (w *witness) conflictStored(e *event.Conflict) {
	if w.world.treeOf(e.Peer) != w.world.treeOf(e.Owner) {
		w.fail(TreesStayApart, "%s and %s, in two work trees, were told of an edit conflict", e.Peer, e.Owner)
	}
}

func (w *witness) checkSilence(cohort *record.Cohort) {
	open := slices.DeleteFunc(slices.Clone(cohort.Members), func(m record.Member) bool { return !m.Open })
	for _, m := range open {
		if cohort.Silent && w.world.treeOf(m.Owner) != w.world.treeOf(open[0].Owner) {
			w.fail(TreesStayApart, "cohort %d is silent, though %s and %s are in two work trees", cohort.ID, open[0].Owner, m.Owner)
		}
	}
}
