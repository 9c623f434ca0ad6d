package facts

import (
	"slices"

	"ahub/actors/change"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

const (
	maxTransitions = 64
	// openTransitions is how many of the newest keep their texts, for evidence that comes late.
	openTransitions = 4
	// spareFiles is how many files may be kept beyond those that somebody has a view of.
	spareFiles = 64
	// unobserved is the seq of a version from before a file's first, so that no change since has a known author.
	unobserved = -1
)

// version is a file's content at some time. One with no hash is made up: a view plus its peer's own edit, or what a peer read.
type version struct {
	kind msg.FileKind
	hash uint64
	text string
}

func (v *version) equals(other *version) bool {
	if v.kind != other.kind {
		return false
	}
	return v.hash == other.hash && v.hash != 0 || v.kind == msg.Absent ||
		v.kind == msg.Text && (v.hash == 0 || other.hash == 0) && change.Same(v.text, other.text)
}

// file is what has been observed of one path.
type file struct {
	spot
	current     *version
	seq         int // counts its transitions
	transitions []*transition
	unchecked   bool // it has been given lines to watch that no observation has shown in it
	observedAt  uint64
}

// transition is one observed change.
type transition struct {
	seq           int
	before, after *version
	by            envelope.PeerID // only on effect evidence
	// knew says whether its writer had been shown a line when it wrote. It is nil if the edit quoted what it removed.
	knew       func(line string) bool
	observedAt uint64
	overrun    *overrun
}

// take applies an observation, and returns the transition that it shows, if any.
func (f *file) take(state msg.FileState) *transition {
	if f.current.kind == state.Kind && f.current.hash == state.Hash {
		return nil
	}
	f.seq++
	t := &transition{seq: f.seq, before: f.current, after: &version{kind: state.Kind, hash: state.Hash, text: state.Text}}
	f.current, f.transitions = t.after, append(f.transitions[max(0, len(f.transitions)+1-maxTransitions):], t)
	if closed := len(f.transitions) - 1 - openTransitions; closed >= 0 {
		f.transitions[closed].before, f.transitions[closed].after = nil, nil
	}
	return t
}

// explainedBy returns the uncredited transition after seq that is exactly the effect of edit.
func (f *file) explainedBy(edit control.Edit, seq int) *transition {
	for _, t := range slices.Backward(f.transitions) {
		if t.seq <= seq || t.before == nil {
			break
		}
		if t.by != "" || t.before.kind == msg.Opaque || edit.Deleted != (t.after.kind == msg.Absent) || t.after.kind == msg.Opaque {
			continue
		}
		if result, applies := change.Apply(t.before.text, edit); applies && change.Same(result, t.after.text) {
			return t
		}
	}
	return nil
}

// authors returns who made the transitions after seq, and whether any is unaccounted for.
func (f *file) authors(seq int) (authors []envelope.PeerID, unknown bool) {
	unknown = f.seq-seq > len(f.transitions)
	for _, t := range f.transitions {
		if t.seq > seq && t.by == "" {
			unknown = true
		} else if t.seq > seq && !slices.Contains(authors, t.by) {
			authors = append(authors, t.by)
		}
	}
	return authors, unknown
}

// editedUpTo reports whether a transition up to seq is credited to somebody other than peer.
func (f *file) editedUpTo(seq int, peer envelope.PeerID) bool {
	return slices.ContainsFunc(f.transitions, func(t *transition) bool { return t.seq <= seq && t.by != "" && t.by != peer })
}

// prune forgets the files that nothing refers to, once there are enough of them.
func (a *Actor) prune() {
	needed := len(a.alarm.lines)
	for _, w := range a.peers {
		needed += len(w.views)
	}
	if len(a.files) <= needed+spareFiles || len(a.looks) > 0 {
		return
	}
	for at := range a.files {
		wanted, path := len(a.alarm.lines[at]) > 0, at.path
		for _, w := range a.peers {
			wanted = wanted || w.linked == at.linked &&
				(w.views[path] != nil || slices.Contains(w.listed, path) || len(w.tools) > 0 && slices.Contains(w.touched, path))
		}
		if !wanted {
			delete(a.files, at)
		}
	}
}
