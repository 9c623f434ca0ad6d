package facts

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/actors/overlap"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

// maxToolFiles bounds the files of one tool call that are looked at, and the calls of a peer at once.
const maxToolFiles = 64

// look is an observation under way, and what it is for.
type look struct {
	linked string // the work tree
	began  envelope.Millis
	void   bool // it failed, or tracking was switched or its peer moved meanwhile, so nothing may rest on it

	watcher  *watcher
	call     msg.Call
	boundary *control.Boundary
	target   *msg.AskTarget
	baseline bool
	suspects []*suspicion // it searches the tree for their lines
}

func (a *Actor) observe(s *engine.Step, l *look, paths []string) {
	l.began = s.Now()
	id := s.NewID()
	a.looks[id] = l
	s.Start(msg.Observe{ID: id, Linked: l.linked, Paths: paths})
}

func (a *Actor) boundary(s *engine.Step, call msg.Call, w *watcher, b control.Boundary) {
	handled := a.relative(w, &b)
	if b.Phase == control.BeforeTool && len(w.tools) < maxToolFiles {
		w.tools[b.Tool] = &toolCall{offered: w.offered, began: a.clock}
	}
	if b.Blind {
		a.losePath(s, w, "its transcript cannot be read")
	}
	l := &look{linked: w.linked, watcher: w, call: call, boundary: &b, began: s.Now()}
	var paths []string
	if !a.private {
		paths = a.watchlist(w)
		// Outside turn-free mode a file matters only once a task's lines may be in it.
		if a.TurnFree || b.Read == nil && a.taskOf(w.id, "") != 0 || b.Read != nil && a.beingEdited(b.Read.Path) {
			paths = distinct(append(paths, handled...))
		}
	}
	if len(paths) > 0 {
		a.observe(s, l, paths)
		return
	}
	a.conclude(s, l)
}

// beingEdited reports whether a running tool is to edit a file, which may so have lines that nobody has reported yet.
func (a *Actor) beingEdited(path string) bool {
	for _, w := range a.peers {
		for _, call := range w.tools {
			if _, edits := call.seqs[path]; edits {
				return true
			}
		}
	}
	return false
}

// relative rewrites the paths of b as tasks name them, and returns them all.
func (a *Actor) relative(w *watcher, b *control.Boundary) (handled []string) {
	add := func(path *string) {
		*path = overlap.Relative(cmp.Or(w.linked, a.Root), *path)
		handled = append(handled, *path)
	}
	b.Paths, b.Edits = slices.Clone(b.Paths[:min(len(b.Paths), maxToolFiles)]), slices.Clone(b.Edits[:min(len(b.Edits), maxToolFiles)])
	for i := range b.Paths {
		add(&b.Paths[i])
	}
	for i := range b.Edits {
		add(&b.Edits[i].Path)
	}
	if b.Read != nil {
		b.Read = new(*b.Read)
		add(&b.Read.Path)
	}
	return handled
}

// watchlist returns what to look at on each of a peer's boundaries.
func (a *Actor) watchlist(w *watcher) []string {
	var paths []string
	for at := range a.alarm.lines {
		if at.linked == w.linked {
			paths = append(paths, at.path)
		}
	}
	for _, lost := range a.alarm.cases {
		if lost.Linked == w.linked && a.mayReturn(lost) {
			paths = append(paths, lost.Path)
		}
	}
	if named := a.named(w.id); len(named) > 0 {
		paths = slices.Concat(paths, named, w.touched, w.kept)
	}
	return distinct(paths)
}

func (a *Actor) askTarget(s *engine.Step, ask msg.AskTarget) {
	l, paths := &look{linked: a.watcher(ask.Owner).linked, target: &ask}, slices.Clone(ask.Paths)
	if ask.Peer != "" {
		l.watcher = a.watcher(ask.Peer)
		a.acknowledge(s, l.watcher, ask.Seen)
		paths = append(paths, a.watchlist(l.watcher)...)
	}
	a.observe(s, l, distinct(paths))
}

func (a *Actor) observed(s *engine.Step, m msg.Observed) {
	l := a.looks[m.ID]
	if l == nil {
		return
	}
	delete(a.looks, m.ID)
	if m.Failure != "" {
		s.Mark(msg.MarkLookFailed)
		s.Logf("FACTS", "the work tree could not be read: %s", m.Failure)
	}
	if l.suspects != nil {
		a.sentence(s, l, m)
		return
	}
	if l.void = l.void || m.Failure != "" || a.private; !l.void {
		a.apply(l, m)
		a.watchReturned(s)
	}
	if l.target != nil {
		answer := msg.Target{ID: l.target.ID}
		if !l.void {
			answer.Hash = hashOf(l.target.Paths, m)
		}
		if l.watcher != nil && !l.void {
			fact := a.offer(s, l, control.ViaDone)
			answer.FactID, answer.Facts = fact.ID, fact.Text
		}
		s.Send(msg.Cohort(l.target.Cohort), answer)
	}
	if l.boundary != nil && !l.void {
		a.weigh(s, l.watcher, l.boundary)
	}
	a.conclude(s, l)
}

// apply takes in what was read.
func (a *Actor) apply(l *look, m msg.Observed) {
	a.clock++
	for _, state := range m.Files {
		at := spot{l.linked, state.Path}
		f := a.files[at]
		if f == nil {
			f = &file{spot: at, current: &version{kind: state.Kind, hash: state.Hash, text: state.Text}}
			a.files[at] = f
			a.suspect(f, &transition{after: f.current})
		} else if t := f.take(state); t != nil {
			t.observedAt = a.clock
			a.suspect(f, t)
		} else if f.unchecked {
			a.suspect(f, &transition{after: f.current})
		}
		f.unchecked = false
		f.observedAt = a.clock
	}
	members := []*watcher{l.watcher}
	if l.baseline {
		members = a.watchersIn(l.linked)
	}
	for _, w := range members {
		if w == nil {
			continue
		}
		named := a.named(w.id)
		for _, path := range named {
			if f := a.files[w.at(path)]; f != nil && f.observedAt == a.clock && w.views[path] == nil && !a.broughtIn(w.id, path) {
				w.start(f)
			}
		}
		if !l.baseline {
			a.list(w, named, m.Listings)
		}
	}
}

func (a *Actor) list(w *watcher, named []string, listings []msg.Listing) {
	was := w.listed
	w.listed, w.cut = nil, nil
	for _, listing := range listings {
		if slices.Contains(named, listing.Path) {
			if w.listed = append(w.listed, listing.Files...); listing.Rest != 0 {
				w.cut = append(w.cut, listing.Path)
			}
		}
	}
	w.listed = distinct(w.listed)
	for _, path := range was {
		if _, listed := slices.BinarySearch(w.listed, path); !listed && w.views[path] != nil && !slices.Contains(w.kept, path) {
			a.keep(w, path)
		}
	}
}

// hashOf sums up the files that paths stand for.
func hashOf(paths []string, m msg.Observed) string {
	sum, counts := sha256.New(), map[string]bool{}
	for _, path := range paths {
		counts[path] = true
	}
	for _, listing := range m.Listings {
		if slices.Contains(paths, listing.Path) {
			fmt.Fprintf(sum, "%q %d\n", listing.Path, listing.Rest)
			for _, path := range listing.Files {
				counts[path] = true
			}
		}
	}
	states := map[string]msg.FileState{}
	for _, state := range m.Files {
		states[state.Path] = state
	}
	for _, path := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(sum, "%q %d %d\n", path, states[path].Kind, states[path].Hash)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:16])
}

// conclude ends the tool call of a look, has what was lost judged, and answers its boundary.
func (a *Actor) conclude(s *engine.Step, l *look) {
	if l.boundary != nil && l.boundary.Phase == control.AfterTool {
		a.endTools(l.watcher, l.boundary.Tool)
	}
	if !a.judge(s, l) {
		a.answer(s, l)
	}
	a.prune()
}

func (a *Actor) answer(s *engine.Step, l *look) {
	if b := l.boundary; b == nil {
		return
	} else if !a.TurnFree || a.private || l.void || b.Via == "" || b.Blind || b.Subagent {
		s.Reply(l.call, control.Fact{})
	} else {
		s.Reply(l.call, a.offer(s, l, b.Via))
	}
}
