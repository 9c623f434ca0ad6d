package accounts

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"ahub/cmd/ahub/internal/history"
	"ahub/cmd/ahub/internal/seat"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/observation/usage"
	"ahub/protocol/record"
	"ahub/protocol/shape"
)

// readEvents adds what only the hub has seen: Claude's quota, Codex's while it is idle, and the
// turns of a session whose file is gone.
func readEvents(ctx context.Context, scope Scope, launches []seat.Record, ledgers []*ledger) {
	damaged, err := history.EachEvent(ctx, scope.Project.EventFile(), scope.Since, func(header event.Header, line []byte) error {
		if !slices.Contains([]string{event.Quota{}.Type(), event.TurnStart{}.Type(), event.TurnEnd{}.Type()}, header.Type) {
			return nil
		}
		var e event.Quota // of a turn, only the peer
		if err := history.Decode(line, &e); err != nil {
			return err
		}
		at := shape.Instant(header.At).Time()
		launch := launchAt(launches, e.Peer, envelope.At(at))
		for _, l := range ledgers {
			switch {
			case l.kind() != launch.Kind:
			case header.Type != e.Type():
				l.activity = append(l.activity, stretch{at, at})
			case e.MeasuredAt != 0: // which a reading that was given by hand lacks
				l.takeReport(e, launch)
			}
		}
		return nil
	})
	for _, l := range ledgers {
		if l.configured && (damaged > 0 || err != nil && !errors.Is(err, fs.ErrNotExist)) {
			l.fellShort(usage.PartialScan)
		}
	}
}

func launchAt(launches []seat.Record, peer envelope.PeerID, at envelope.Millis) seat.Record {
	for _, launch := range slices.Backward(launches) {
		if launch.Peer == peer && launch.StartedAt <= at {
			return launch
		}
	}
	return seat.Record{}
}

func (l *ledger) takeReport(report event.Quota, launch seat.Record) {
	file := ""
	for i, visit := range launch.Visits {
		if i == 0 || visit.Since <= report.MeasuredAt {
			file = visit.Path
		}
	}
	by := l.inFile[file]
	if by == "" && l.vendor == usage.Claude { // which is never polled, so the reading has no source left to name
		return
	}
	for _, w := range report.Windows {
		r := reading{
			Meter: usage.Meter{Vendor: l.vendor, Account: l.accountOf(launch.Peer, file), Limit: shape.Ident(l.vendor), Window: windowOf(w.ID.Length())},
			at:    report.MeasuredAt.Time(), percent: tidy(100 * min(max(w.Used, 0), 1)), by: by,
		}
		if w.ResetsAt > 0 {
			r.resetsAt = w.ResetsAt.Time()
		}
		if w.ID != record.Tokens && !r.at.Before(l.Since) {
			l.readings = append(l.readings, r)
		}
	}
}
