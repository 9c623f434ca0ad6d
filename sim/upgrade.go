package sim

import (
	"maps"
	"time"

	"ahub/actors/hub"
	"ahub/actors/view"
	"ahub/protocol/record"
)

// upgrade does what the daemon does for `ahub upgrade`, and gives up after patience.
func (s *server) upgrade(patience time.Duration) {
	const poll = 50 * time.Millisecond
	w := &s.world.witness
	s.drainedAt = 0
	upsets := w.upsets
	if s.admit(hub.Drain(patience > 0)); patience <= 0 {
		return
	}
	if s.engine.Drain() != nil || len(must(view.Unquiet(s.disk.reader()))) > 0 {
		if s.engine.Failure() == nil {
			s.drainedAt, s.drained = upsets, maps.Clone(w.peers)
		}
		s.later(poll, func() { s.upgrade(patience - poll) })
		return
	}
	_ = s.engine.Stop() // one that fails is a crash
	left := must(view.Inventory(s.disk.reader(), false))
	s.crash(0)
	s.settings.Upgraded = true
	defer func() { s.settings.Upgraded = false }()
	if s.start(); s.engine != nil && s.engine.Drain() == nil {
		if missing := left.Lasting().Missing(must(view.Inventory(s.disk.reader(), true))); len(missing) > 0 {
			w.fail(UpgradeKeepsAll, "after an upgrade the hub lacks %s", missing[0])
		}
	}
}

// checkDraining excuses a reload, which forgets the order, and a peer that has first attached since.
func (w *witness) checkDraining(row *record.Row) {
	s := &w.world.server
	if s.drainedAt == w.upsets && row.HandOver.Route == record.RoutePrompt && s.drained[row.Peer] != nil {
		w.fail(UpgradeKeepsAll, "row %s starts a turn of %s while the hub waits for quiet", row.ID, row.Peer)
	}
}
