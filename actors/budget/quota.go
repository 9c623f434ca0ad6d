package budget

import (
	"cmp"
	"slices"
	"time"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

const (
	// resumeMargin keeps a peer whose readings hover at the gate from being paused again and again.
	resumeMargin = 0.1
	// refreshGap is how often an unchanged reading is stored, since a status line repeats it all the time.
	refreshGap = time.Minute
	// furthestReset keeps a reset in the wrong unit from pausing a peer for good.
	furthestReset = 32 * 24 * time.Hour
)

type quota struct {
	record.Quota
	askedIn uint64 // the round of the request for a checkpoint
}

func (a *Actor) quota(peer envelope.PeerID) *quota {
	at, found := slices.BinarySearchFunc(a.quotas, peer, func(q *quota, peer envelope.PeerID) int { return cmp.Compare(q.Peer, peer) })
	if !found {
		a.quotas = slices.Insert(a.quotas, at, &quota{Quota: record.Quota{Peer: peer}})
	}
	return a.quotas[at]
}

func (q *quota) save(s *engine.Step) {
	s.Put(&q.Quota)
	s.Send(msg.Board, msg.QuotaChanged{Quota: q.Clone()})
}

func (a *Actor) read(s *engine.Step, peer envelope.PeerID, report control.ReportQuota) *control.Error {
	if a.kinds[peer] == record.KindLocal {
		return control.Refusef("%s is a local worker, which has no quota; bound it with `ahub budget execution configure`", peer)
	}
	windows := slices.Clone(report.Windows)
	for i, w := range windows {
		if !slices.Contains(record.Windows, w.ID) || !(w.Used >= 0) || i >= len(record.Windows) || w.ResetsAt > s.Now().Add(furthestReset) {
			return control.Refusef("a reading needs a window from %v, a share of 0 or more, and a reset within a month", record.Windows)
		}
		windows[i].Used = min(w.Used, 1)
	}
	q := a.quota(peer)
	changed, refreshed := q.take(windows, min(cmp.Or(report.MeasuredAt, s.Now()), s.Now()), a.config.Staleness())
	if changed || report.Hard && !q.paused() {
		s.Emit(event.Quota{Peer: peer, Windows: windows, Hard: report.Hard, MeasuredAt: report.MeasuredAt})
	}
	if changed || refreshed {
		q.save(s)
	}
	// A refusal that is reported only after its window has reset is over.
	over := slices.ContainsFunc(windows, func(w record.Window) bool { return w.Used >= a.config.Gate && w.ResetsAt != 0 && w.ResetsAt <= s.Now() })
	a.judge(s, q, report.Hard && !over, changed)
	return nil
}

// take replaces the readings of these windows.
func (q *quota) take(windows []record.Window, at envelope.Millis, staleness time.Duration) (changed, refreshed bool) {
	for _, w := range windows {
		i := slices.IndexFunc(q.Readings, func(r record.Reading) bool { return r.ID == w.ID })
		if i < 0 {
			i, q.Readings = len(q.Readings), append(q.Readings, record.Reading{})
		}
		switch was := q.Readings[i]; {
		case was.Window != w:
			changed = true
		case at.Sub(was.At).Abs() >= refreshGap:
			refreshed = true
		default:
			continue
		}
		q.Readings[i] = record.Reading{Window: w, At: at, StaleAt: at.Add(staleness)}
	}
	return changed, refreshed
}

// judge starts, prolongs or ends a pause by the readings that count now.
func (a *Actor) judge(s *engine.Step, q *quota, hard, changed bool) {
	live := q.Live(s.Now())
	var resets envelope.Millis
	fullest := record.Fullest(live)
	for _, w := range a.atGate(s.Now(), q) {
		resets = max(resets, w.ResetsAt)
	}
	if soon := s.Now().Add(record.FiveHours.Length()); hard && resets == 0 && s.Now() >= q.OverriddenUntil { // no reading says which window it is
		resets = min(soon, cmp.Or(fullest.ResetsAt, soon))
	}
	switch {
	case resets == 0:
		if q.Pause != nil && changed && len(live) > 0 && fullest.Used < a.config.Gate-resumeMargin {
			a.resume(s, q, "a new reading is well below the gate")
		}
	case q.Pause != nil:
		if changed && resets != q.Pause.ResetsAt {
			q.Pause.ResetsAt = resets
			q.save(s)
		}
		if hard && q.asking() {
			a.pause(s, q)
		}
	default:
		q.Pause = &record.QuotaPause{ResetsAt: resets, Asking: true}
		s.Send(msg.Board, msg.AskTenures{Peer: q.Peer, Hard: hard})
	}
}

// atGate returns the full windows that nobody has overridden, each with its reset. During a pause
// a stale reading counts too, since a paused peer gives no new one.
func (a *Actor) atGate(now envelope.Millis, q *quota) (full []record.Window) {
	readings := q.Readings
	if q.Pause == nil {
		readings = q.Live(now)
	}
	for _, r := range readings {
		overridden := slices.ContainsFunc(q.Overridden, func(w record.Window) bool { return w.ID == r.ID && w.ResetsAt > now })
		if r.Used >= a.config.Gate && r.End() > now && !overridden {
			full = append(full, record.Window{ID: r.ID, Used: r.Used, ResetsAt: r.End()})
		}
	}
	return full
}
