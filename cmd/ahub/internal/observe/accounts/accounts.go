// Package accounts makes the usage document from the sessions of a project's peers, the stores
// that a person names, and the quota readings in the hub's event file.
package accounts

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ahub/cmd/ahub/internal/project"
	"ahub/cmd/ahub/internal/seat"
	"ahub/protocol/envelope"
	"ahub/protocol/observation/usage"
	"ahub/protocol/record"
	"ahub/protocol/shape"
)

// Scope says what to read, and what to call it.
type Scope struct {
	Project project.Project
	Key     Key
	Since   time.Time
	Stores  []Store
	// Accounts has the name of the account that a peer, a Store's Home or else a vendor uses.
	Accounts map[string]string
	Seat     shape.Ident // by default the peer's name
	Label    shape.Ident // of the project
}

// ledger is what was found of one vendor.
type ledger struct {
	Scope
	vendor     usage.Vendor
	configured bool
	shortfall  usage.Cause // the first reason why something was not read

	sessions []usage.Session
	known    map[usage.SessionRef]bool
	inFile   map[string]usage.SessionRef
	readings []reading
	activity []stretch
}

func (l *ledger) kind() record.PeerKind { return record.PeerKind(l.vendor) }

func (l *ledger) fellShort(cause usage.Cause) { l.shortfall = cmp.Or(l.shortfall, cause) }

func (l *ledger) accountOf(peer envelope.PeerID, file string) usage.AccountRef {
	name := l.Accounts[string(peer)]
	for _, store := range l.Stores {
		if store.holds(file) {
			name = cmp.Or(name, l.Accounts[store.Home])
		}
	}
	return l.Key.account(l.vendor, cmp.Or(name, l.Accounts[string(l.vendor)]))
}

// Observe reads all that is in scope. What it cannot read shows in the coverage.
func Observe(ctx context.Context, scope Scope) (usage.Envelope, error) {
	launches, damage := seat.NewShelf(scope.Project).List()
	forgotten := len(launches) >= seat.Kept && launches[0].StartedAt.Time().After(scope.Since)
	var ledgers []*ledger
	for _, vendor := range []usage.Vendor{usage.Codex, usage.Claude} {
		l := &ledger{Scope: scope, vendor: vendor, known: map[usage.SessionRef]bool{}, inFile: map[string]usage.SessionRef{}}
		if damage != nil || forgotten {
			l.fellShort(usage.PartialScan)
		}
		l.configured = slices.ContainsFunc(launches, func(r seat.Record) bool { return r.Kind == l.kind() })
		l.readPeers(ctx)
		l.readStores(ctx)
		ledgers = append(ledgers, l)
	}
	readEvents(ctx, scope, launches, ledgers)

	now := time.Now() // after the reading, so that no record is younger
	e := usage.Envelope{SchemaVersion: 1, GeneratedAt: shape.InstantOf(now)}
	for _, l := range ledgers {
		l.dropFuture(now)
	}
	e.Sessions = newest(ledgers, usage.MaxSessions, func(l *ledger) []usage.Session { return l.sessions },
		func(s usage.Session) (usage.Vendor, shape.Instant) { return s.Vendor, s.ObservedAt })
	e.Quota = newest(ledgers, usage.MaxQuotas, (*ledger).quotas,
		func(q usage.Quota) (usage.Vendor, shape.Instant) {
			return q.Vendor, *cmp.Or(q.ObservedAt, new(shape.Instant))
		})
	e.Unattributed = newest(ledgers, usage.MaxGaps, (*ledger).gaps, func(g usage.Gap) (usage.Vendor, shape.Instant) { return g.Vendor, g.To })
	for _, l := range ledgers {
		e.Coverage = append(e.Coverage, l.cover(e.GeneratedAt))
	}
	return e, ctx.Err()
}

// newest returns at most limit rows, the newest first. A vendor that loses one has fallen short.
func newest[Row any](ledgers []*ledger, limit int, rowsOf func(*ledger) []Row, describe func(Row) (usage.Vendor, shape.Instant)) (rows []Row) {
	for _, l := range ledgers {
		rows = append(rows, rowsOf(l)...)
	}
	slices.SortStableFunc(rows, func(a, b Row) int {
		_, first := describe(a)
		_, second := describe(b)
		return cmp.Compare(second, first)
	})
	kept := min(limit, len(rows))
	for _, lost := range rows[kept:] {
		vendor, _ := describe(lost)
		ledgers[slices.IndexFunc(ledgers, func(l *ledger) bool { return l.vendor == vendor })].fellShort(usage.Oversize)
	}
	return rows[:kept]
}

// dropFuture leaves out what a clock that was ahead has dated, which the format cannot hold.
func (l *ledger) dropFuture(now time.Time) {
	all := len(l.sessions) + len(l.readings)
	l.sessions = slices.DeleteFunc(l.sessions, func(s usage.Session) bool { return s.ObservedAt.Time().After(now) })
	l.readings = slices.DeleteFunc(l.readings, func(r reading) bool { return r.at.After(now) })
	if len(l.sessions)+len(l.readings) < all {
		l.fellShort(usage.ShapeMismatch)
	}
}

func (l *ledger) cover(through shape.Instant) usage.Cover {
	cover := usage.Cover{Vendor: l.vendor, From: min(shape.InstantOf(l.Since), through), Through: through, State: usage.Complete}
	switch {
	case l.shortfall != "":
		cover.State, cover.Reason = usage.Partial, &l.shortfall
	case !l.configured:
		cover.State, cover.Reason = usage.Unavailable, new(usage.NotConfigured)
	}
	return cover
}

// Complete reports whether there was something to read, and all of it was read.
func Complete(e usage.Envelope) bool {
	has := func(state usage.Availability) bool {
		return slices.ContainsFunc(e.Coverage, func(c usage.Cover) bool { return c.State == state })
	}
	return has(usage.Complete) && !has(usage.Partial)
}
