package facts

import (
	"maps"
	"slices"

	"ahub/actors/change"
	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

// weigh takes a tool's own word on what it did, where the files bear that out.
func (a *Actor) weigh(s *engine.Step, w *watcher, b *control.Boundary) {
	call := w.tools[b.Tool]
	if call == nil {
		call = &toolCall{offered: w.offered, began: a.clock - 1} // with the look that has just been taken
	}
	for _, path := range b.Paths {
		if f := a.handle(w, path, b.Subagent); f != nil && b.Phase == control.BeforeTool {
			if call.seqs == nil {
				call.seqs = map[string]int{}
			}
			call.seqs[path] = f.seq
		}
	}
	if read := b.Read; read != nil && !b.Subagent {
		if f := a.handle(w, read.Path, false); f != nil {
			w.read(f, read)
		}
	}
	a.reportWrites(s, w, b.Edits)
	room := linesRoomBytes
	for _, edit := range b.Edits {
		if f := a.files[w.at(edit.Path)]; f != nil && f.observedAt == a.clock {
			a.credit(s, w, f, edit, call, b.Subagent, &room)
		}
	}
}

// reportWrites tells a peer's silent cohorts which files its edit tool was at, for their targets.
func (a *Actor) reportWrites(s *engine.Step, w *watcher, edits []control.Edit) {
	wrote := msg.Wrote{Peer: w.id}
	for _, edit := range edits {
		if a.files[w.at(edit.Path)] != nil && !a.Policy.Sensitive(edit.Path) {
			wrote.Paths = append(wrote.Paths, edit.Path)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(a.cohorts)) {
		if cohort := a.cohorts[id]; len(wrote.Paths) > 0 && cohort.Silent && slices.Contains(cohort.Owners(), w.id) {
			s.Send(msg.Cohort(id), wrote)
		}
	}
}

// handle notes that a peer's tool is at a file, and returns it if it could be observed.
func (a *Actor) handle(w *watcher, path string, subagent bool) *file {
	f := a.files[w.at(path)]
	if f == nil || f.observedAt != a.clock {
		return nil
	}
	if !subagent {
		a.touch(w, path)
		w.start(f)
	}
	return f
}

func (w *watcher) read(f *file, read *control.Read) {
	v, text := w.views[f.path], change.LF(read.Content)
	if !read.Whole || f.current.kind != msg.Text {
		v.seen = envelope.Clip(text+"\n"+v.seen, control.MaxFileBytes)
		return
	}
	// A view that it has seen nothing of may have been started after the read, even by this look.
	first := v.seen == ""
	if v.seen, v.skipped = text, 0; change.Same(text, f.current.text) {
		v.base, v.seq = f.current, f.seq
		return
	}
	for _, t := range slices.Backward(f.transitions) { // it changed again between the read and this look
		if t.before != nil && (first || t.seq > v.seq) && t.before.kind == msg.Text && change.Same(text, t.before.text) {
			v.base, v.seq = t.before, t.seq-1
			return
		}
	}
	if first && v.seq == f.seq {
		v.base, v.seq = &version{kind: msg.Text, text: text}, unobserved
	}
}

// credit gives a peer the transition that is exactly the effect of its edit, if there is one.
func (a *Actor) credit(s *engine.Step, w *watcher, f *file, edit control.Edit, call *toolCall, subagent bool, room *int) {
	t := f.explainedBy(edit, call.seqs[f.path])
	if t == nil && f.seq == 0 && f.current.kind == msg.Text && !a.viewed(f.spot) {
		t = firstSight(f, edit)
	}
	if t == nil {
		a.handle(w, f.path, subagent)
		a.noteOverrun(s, w.id, f, edit, call, room)
		return
	}
	v := w.views[f.path]
	if v == nil {
		v = &view{base: t.before, seq: max(0, t.seq-1)}
	}
	if t.by = w.id; !change.Quotes(edit) && !subagent {
		t.knew = v.knowledge(call.offered)
	} else if !change.Quotes(edit) {
		t.knew = func(string) bool { return false } // what a subagent has read is not followed
	}
	a.own(s, w.id, f, t, room)
	a.blameOverrun(s, f, t, room)
	if subagent {
		v.ownSeq = max(v.ownSeq, t.seq)
		return
	}
	if w.views[f.path] = v; !change.Quotes(edit) && !v.base.equals(t.before) && len(a.named(w.id)) > 0 {
		w.note("Your write replaced changes that you had not been shown in: " + a.names([]string{f.path}))
	}
	a.touch(w, f.path)
	v.advance(t, edit)
	for _, o := range w.offers {
		if offered := o.views[f.path]; offered != nil {
			offered.advance(t, edit)
		}
	}
}

func (a *Actor) viewed(at spot) bool {
	for _, w := range a.peers {
		if w.linked == at.linked && w.views[at.path] != nil {
			return true
		}
	}
	return false
}

// firstSight returns the transition that a patch implies, for a file that was first observed after it.
func firstSight(f *file, edit control.Edit) *transition {
	before, fits := change.Unapply(f.current.text, edit)
	if edit.Content != nil {
		before, fits = "", change.Same(change.LF(*edit.Content), f.current.text)
	}
	if !fits {
		return nil
	}
	return &transition{before: &version{kind: msg.Text, text: before}, after: f.current}
}

// advance puts a peer's own edit into its view, so that it is not shown back. What others
// changed before it stays to be shown.
func (v *view) advance(t *transition, edit control.Edit) {
	if v.seq >= t.seq && t.seq > 0 {
		return
	}
	if !change.Quotes(edit) {
		v.seen, v.skipped = t.after.text, 0
	}
	if !change.Quotes(edit) || v.base.equals(t.before) {
		v.base, v.seq = t.after, t.seq
	} else if text, applies := change.Apply(v.base.text, edit); applies {
		v.base = &version{kind: msg.Text, text: text}
	} else {
		v.ownSeq = max(v.ownSeq, t.seq)
	}
}
