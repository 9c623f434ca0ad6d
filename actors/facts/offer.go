package facts

import (
	"maps"
	"slices"
	"time"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
)

const (
	maxOffers = 8
	maxProbes = 3
	// A path is lost when maxUnread offers have each waited readbackLimit for a readback.
	maxUnread     = 3
	readbackLimit = time.Minute
	tickInterval  = 30 * time.Second
	// repeatWait spares a peer the same fact twice while the first readback is on its way.
	repeatWait = 2 * time.Second
	probeText  = "This line checks that context reaches you. No reply is needed."
)

// offer is a fact that has not been acknowledged.
type offer struct {
	*draft
	id   string
	n    int
	via  control.Via
	at   envelope.Millis
	text string
	// logged says that its event is written. A steer's waits for the client's answer.
	logged bool
}

// offer returns the fact for a peer's boundary, or a probe if its path is not verified, or nothing.
func (a *Actor) offer(s *engine.Step, l *look, via control.Via) control.Fact {
	w := l.watcher
	if a.checkReadbacks(s, w); via != control.ViaDone && w.path == "" && w.unread(s.Now(), 0) >= maxUnread {
		return control.Fact{}
	}
	d, text := a.draft(w)
	if text == "" && via != control.ViaDone && w.path == "" && w.probes < maxProbes {
		text, d.counts.Probe = probeText, true
	}
	if text == "" || via != control.ViaDone && slices.ContainsFunc(w.offers, func(o *offer) bool {
		return o.text == text && o.via == via && s.Now().Sub(o.at).Abs() < repeatWait
	}) {
		return control.Fact{}
	}
	if w.offered++; d.counts.Probe {
		w.probes++
	}
	o := &offer{draft: d, id: s.NewID(), n: w.offered, via: via, at: s.Now(), text: text}
	if w.offers = append(w.offers, o); len(w.offers) > maxOffers {
		w.offers = slices.Delete(w.offers, maxUnread, maxUnread+1) // the oldest stay, to tell a dead path
	}
	fact := control.Fact{ID: o.id, Text: envelope.FrameFact(o.id, text)}
	c := &o.counts
	c.Peer, c.ID, c.Via, c.Bytes, c.Ms = w.id, o.id, string(via), len(fact.Text), max(0, int64(s.Now()-l.began))
	if via == control.ViaHook {
		c.HookMs = new(l.boundary.HookMs)
	}
	if via != control.ViaSteer {
		o.log(s)
	}
	if !a.ticking {
		a.ticking = true
		s.After(tickInterval, msg.ReadbackTick{})
	}
	return fact
}

func (o *offer) log(s *engine.Step) {
	if !o.logged {
		o.logged = true
		s.Emit(o.counts)
	}
}

func (w *watcher) pending(id string) int {
	return slices.IndexFunc(w.offers, func(o *offer) bool { return o.id == id })
}

func (a *Actor) receipt(s *engine.Step, w *watcher, r control.FactReceipt) {
	at := w.pending(r.Fact)
	if at < 0 || w.offers[at].via == control.ViaDone { // a tool result is in the transcript too; the next done speaks for it
		return
	}
	o := w.offers[at]
	if o.via == control.ViaSteer && !o.logged {
		o.counts.Accepted, o.counts.Unanswered = new(r.Fate == control.FactAccepted || r.Fate == control.FactReadBack), r.Fate == control.FactUnanswered
		if r.Fate == control.FactAccepted {
			o.counts.RttMs = new(r.RttMs)
		}
		o.log(s)
	}
	switch r.Fate {
	case control.FactRefused:
		if w.offers = slices.Delete(w.offers, at, at+1); o.counts.Probe {
			w.probes--
		}
	case control.FactReadBack:
		a.acknowledge(s, w, o.id)
		if w.path == "" {
			w.path = o.via
			s.Emit(event.Capability{Peer: w.id, State: "verified", Via: string(o.via)})
			s.Send(msg.Peer(w.id), msg.PathChanged{Via: o.via})
		}
	}
}

// acknowledge moves a peer's views to what an offer showed. Earlier offers are then beside the point.
func (a *Actor) acknowledge(s *engine.Step, w *watcher, id string) {
	at := w.pending(id)
	if at < 0 {
		return
	}
	o := w.offers[at]
	w.offers = slices.DeleteFunc(w.offers, func(other *offer) bool {
		return other == o || other.n < o.n && other.via != control.ViaDone
	})
	s.Emit(event.FactAck{Peer: w.id, ID: o.id, Via: string(o.via), Ms: max(0, int64(s.Now()-o.at))})
	for _, path := range slices.Sorted(maps.Keys(o.views)) {
		shown, v := o.views[path], w.views[path]
		if v == nil {
			v = shown
			w.views[path] = v
		} else if shown.seq > v.seq {
			v.base, v.seq = shown.base, shown.seq
		}
		v.skipped = 0
		if v.tell(o.lines[path], o.n); slices.Contains(w.listed, path) || slices.Contains(w.kept, path) {
			a.keep(w, path)
		}
	}
	maps.Copy(w.plans, o.plans)
	w.cutTold = append(w.cutTold, o.cut...)
	w.notes = slices.DeleteFunc(w.notes, func(note string) bool { return slices.Contains(o.notes, note) })
	w.untracked = slices.DeleteFunc(w.untracked, func(path string) bool { return slices.Contains(o.untracked, path) })
}

// unread counts the offers that have waited at least so long for a readback.
func (w *watcher) unread(now envelope.Millis, wait time.Duration) (count int) {
	for _, o := range w.offers {
		if o.via != control.ViaDone && max(0, now.Sub(o.at)) >= wait {
			count++
		}
	}
	return count
}

func (a *Actor) checkReadbacks(s *engine.Step, w *watcher) {
	if w.unread(s.Now(), readbackLimit) >= maxUnread {
		a.losePath(s, w, "three offers were not read back")
	}
}

func (a *Actor) tick(s *engine.Step) {
	a.ticking = false
	for _, w := range a.watchers() {
		a.checkReadbacks(s, w)
		a.ticking = a.ticking || w.path != "" && w.unread(s.Now(), 0) >= maxUnread
	}
	if a.ticking {
		s.After(tickInterval, msg.ReadbackTick{})
	}
}

func (a *Actor) losePath(s *engine.Step, w *watcher, why string) {
	if w.path == "" {
		return
	}
	s.Emit(event.Capability{Peer: w.id, State: "lost", Via: string(w.path)})
	s.Mark(msg.MarkPathLost)
	s.Logf("FACTS", "the context path of %s is lost: %s", w.id, why)
	w.path = ""
	s.Send(msg.Peer(w.id), msg.PathChanged{})
}
