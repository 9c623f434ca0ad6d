package facts

import (
	"ahub/actors/change"
	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

// overrun is an edit that its tool reported as made, and of which the file shows nothing. Two
// tools that each read a file and write it back can do that to each other, between two looks.
type overrun struct {
	peer envelope.PeerID
	text string // the file with the edit
}

// noteOverrun ties such an edit to the change that was seen during its call.
func (a *Actor) noteOverrun(s *engine.Step, peer envelope.PeerID, f *file, edit control.Edit, call *toolCall, room *int) {
	if len(f.transitions) == 0 || !change.Quotes(edit) {
		return
	}
	t := f.transitions[len(f.transitions)-1]
	if t.observedAt <= call.began || t.before.kind != msg.Text || t.after.kind != msg.Text || t.overrun != nil {
		return
	}
	if text, applies := change.Apply(t.before.text, edit); applies {
		t.overrun = &overrun{peer: peer, text: text}
		a.blameOverrun(s, f, t, room)
	}
}

// blameOverrun acts once that change is known to be exactly another agent's, which leaves no room for the edit.
func (a *Actor) blameOverrun(s *engine.Step, f *file, t *transition, room *int) {
	lost := t.overrun
	if lost == nil || t.by == "" || t.by == lost.peer {
		return
	}
	if t.knew == nil { // it quoted what it removed from the file that it had read
		t.knew = change.Squeeze(t.before.text).Has
	}
	a.own(s, lost.peer, f, &transition{seq: t.seq - 1, before: t.before, after: &version{kind: msg.Text, text: lost.text}}, room)
}
