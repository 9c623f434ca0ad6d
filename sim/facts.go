package sim

import (
	"slices"
	"strings"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// coverage is what the witness knows of one agent's facts.
type coverage struct {
	// since holds, for each file that has been covered at one of its boundaries, the number of
	// writes that it need not be shown: they came before that, or it was told to read the file.
	since map[string]int
	// unread holds the facts that it was offered and has not seen, oldest first.
	unread []offeredFact
}

type offeredFact struct {
	id string
	at time.Duration
}

// factRead checks the credits of a fact that an agent sees, and notes what it excuses.
func (w *witness) factRead(a *agent, text string) {
	w.contained("a fact", []byte(text))
	a.coverage.unread = slices.DeleteFunc(a.coverage.unread, func(fact offeredFact) bool { return strings.Contains(text, fact.id) })
	path, authors := "", ""
	for line := range strings.SplitSeq(text, "\n") {
		name, credit, _ := strings.Cut(line, " (")
		switch {
		case slices.Contains(files, name):
			path = name
			authors, _ = strings.CutPrefix(strings.TrimSuffix(credit, "):"), "changed by ")
		case strings.HasPrefix(line, "Earlier changes are not covered"):
			clear(a.coverage.since)
		case strings.Contains(line, "read them"):
			for _, named := range w.namedFor(a.ID) { // it may have left a cohort since the offer
				if strings.Contains(line, named) {
					a.coverage.since[named] = len(a.tree().writes)
				}
			}
		case path != "" && strings.HasPrefix(line, "+"):
			if w.checkShown(a, path, line[1:]); authors != "attribution unknown" && !slices.ContainsFunc(a.tree().writes, func(made write) bool {
				return made.adds(line[1:]) && strings.Contains(authors, string(made.by))
			}) {
				w.fail(NoFalseCredit, "%s was told that %s added %q to %s", a.ID, authors, line[1:], path)
			}
		}
	}
}

// watchBoundary is called as a boundary that can carry a fact is sent, and returns what to call with
// its answer. If that is empty, the agent must know every line that was written under its eyes.
func (w *witness) watchBoundary(a *agent) func(control.Fact) {
	world := w.world
	writes, named, upsets := len(a.tree().writes), w.namedFor(a.ID), w.upsets
	return func(fact control.Fact) {
		c := &a.coverage
		if fact.ID != "" {
			c.unread = append(c.unread, offeredFact{fact.ID, world.elapsed})
		}
		if w.upsets != upsets || w.private() {
			return
		}
		// The hub does not repeat itself while a readback may be on its way, which matters only if the agent missed that fact.
		missed := len(c.unread) > 0 && world.elapsed-c.unread[len(c.unread)-1].at <= 3*time.Second
		complete := fact.ID == "" && !missed && w.peers[a.ID] != nil && w.peers[a.ID].ContextPath != ""
		for _, path := range without(named, without(named, w.namedFor(a.ID))) {
			since, covered := c.since[path]
			if !covered {
				c.since[path] = len(a.tree().writes)
			} else if complete && since < writes {
				w.checkKnown(a, path, since, writes)
			}
		}
	}
}

func (w *witness) checkKnown(a *agent, path string, since, until int) {
	tree := a.tree()
	for _, line := range linesOf(tree.states[until][path]) {
		stands := func(state content) bool { return strings.Contains(state[path], line) }
		absent := func(state content) bool { return !stands(state) }
		if !a.memory.lines[line] && !slices.ContainsFunc(tree.states[:since+1], stands) && !slices.ContainsFunc(tree.states[until:], absent) {
			w.fail(NoFactLost, "%s was never shown %q in %s, and the hub has nothing more to offer it", a.ID, line, path)
		}
	}
}

// namedFor returns the files that the cohorts of a peer's open tasks name outright in its work tree.
func (w *witness) namedFor(peer envelope.PeerID) (named []string) {
	for _, path := range files {
		for _, cohort := range w.cohorts {
			if slices.ContainsFunc(cohort.Members, func(m record.Member) bool { return m.Owner == peer && m.Open }) &&
				slices.ContainsFunc(cohort.Members, func(m record.Member) bool {
					return slices.Contains(m.Work.Paths, path) && w.world.treeOf(m.Owner) == w.world.treeOf(peer)
				}) {
				named = append(named, path)
				break
			}
		}
	}
	return named
}

func (w *witness) private() bool {
	for _, task := range w.stored {
		if task.PII && task.State.Open() {
			return true
		}
	}
	return false
}

// linesStored follows an owner's lines. now is nil if none are watched any more.
func (w *witness) linesStored(key string, now *record.OwnLines) {
	was := w.lines[key]
	if w.lines[key] = now; now != nil {
		w.checkAuthorship(now)
	}
	if was == nil {
		return
	}
	dropped := *was
	if now != nil {
		dropped.Lines = without(was.Lines, now.Lines)
	}
	if task := w.stored[was.Task]; !w.private() && !task.State.Finished() && task.Owner == was.Owner {
		w.commit.checks = append(w.commit.checks, func() { w.checkReported(&dropped) })
	}
}

func (w *witness) checkAuthorship(owned *record.OwnLines) {
	for _, line := range owned.Lines {
		if !slices.ContainsFunc(w.world.treeAt(owned.Linked).writes, func(made write) bool { return made.by == owned.Owner && made.adds(line) }) {
			w.fail(NoFalseCredit, "%s is taken to have written %q", owned.Owner, line)
		}
	}
}

// checkReported requires that each line which is no longer watched was removed knowingly, or is in a case.
func (w *witness) checkReported(dropped *record.OwnLines) {
	for _, line := range dropped.Lines {
		knowing := func(made write) bool {
			return (made.by == dropped.Owner || made.path == dropped.Path && made.known[line]) && made.removes(line) ||
				slices.Contains(made.removed, line) && !slices.Contains(made.unwitting, line)
		}
		if !w.reported[line] && !slices.ContainsFunc(w.world.treeAt(dropped.Linked).writes, knowing) {
			w.fail(NoSilentOverwrite, "%q of %s is no longer watched in %s, and nobody was told", line, dropped.Owner, dropped.Path)
		}
	}
}

func (w *witness) lossStored(lost *record.LostEdit) {
	for _, line := range lost.Lines {
		w.reported[line] = true
		if !slices.ContainsFunc(w.world.treeAt(lost.Linked).writes, func(made write) bool {
			return made.removes(line) && (lost.Writer == "" || made.by == lost.Writer)
		}) {
			w.fail(NoFalseCredit, "%q is reported as removed by %q, which it was not", line, lost.Writer)
		}
	}
}

// watchLosses is called as the boundary after a tool is sent, and returns what to call with its
// answer. Unless another tool may yet own up, no line that was gone by then may still be watched.
func (w *witness) watchLosses(a *agent) func() {
	tree, upsets, othersBusy := a.tree(), w.upsets, w.othersBusy(a.ID)
	writes, turns := len(tree.writes), w.turnChanges
	return func() {
		// A search that another look began may still run, or wait for its commit.
		s := &w.world.server
		searching := s.observing > 0 || s.engine != nil && s.engine.Unflushed() > 0
		if othersBusy || w.turnChanges != turns || w.upsets != upsets || len(tree.writes) != writes || searching {
			return
		}
		for _, path := range files {
			for _, owned := range w.lines {
				if owned != nil && owned.Path == path && owned.Linked == a.workTree() && len(without(owned.Lines, linesOf(tree.now()[path]))) > 0 {
					w.fail(NoSilentOverwrite, "lines of an owner are gone from %s, and a boundary of %s did not notice", path, a.ID)
				}
			}
		}
	}
}

func (w *witness) othersBusy(than envelope.PeerID) bool {
	return slices.ContainsFunc(w.world.agents, func(other *agent) bool {
		stored := w.peers[other.ID]
		return other.ID != than && (stored != nil && stored.Turn != nil || other.session != nil && other.session.client.busy())
	})
}
