package accounts

import (
	"cmp"
	"math"
	"slices"
	"time"

	"ahub/cmd/ahub/internal/transcript"
	"ahub/protocol/observation/usage"
	"ahub/protocol/record"
	"ahub/protocol/shape"
)

// reading is a measurement of a meter.
type reading struct {
	usage.Meter
	at, resetsAt time.Time
	percent      float64
	by           usage.SessionRef // empty for a poll outside any session
}

// windowOf returns "" for a length that the format has no name for.
func windowOf(length time.Duration) usage.Window {
	switch length {
	case record.FiveHours.Length():
		return usage.FiveHours
	case record.Week.Length():
		return usage.Weekly
	}
	return ""
}

// tidy removes the noise of binary fractions from a percentage.
func tidy(percent float64) float64 { return math.Round(percent*1e6) / 1e6 }

func (l *ledger) takeLimits(log *transcript.Log, by usage.SessionRef, account usage.AccountRef) {
	for _, limit := range log.Limits.Items {
		meter := usage.Meter{
			Vendor: l.vendor, Account: account, Limit: shape.Ident(cmp.Or(limit.ID, string(l.vendor))), Window: windowOf(time.Duration(limit.Minutes) * time.Minute),
		}
		switch {
		case meter.Window == "" || limit.At.Before(l.Since):
		case !shape.Allows(meter.Limit):
			l.fellShort(usage.ShapeMismatch)
		default:
			l.readings = append(l.readings, reading{Meter: meter, at: limit.At, resetsAt: limit.ResetsAt, percent: limit.UsedPercent, by: by})
		}
	}
}

// series returns the readings of each meter, oldest first.
func (l *ledger) series() (all [][]reading) {
	slices.SortStableFunc(l.readings, func(a, b reading) int { return a.at.Compare(b.at) })
	places := map[usage.Meter]int{}
	for _, r := range l.readings {
		if _, known := places[r.Meter]; !known {
			places[r.Meter], all = len(all), append(all, nil)
		}
		all[places[r.Meter]] = append(all[places[r.Meter]], r)
	}
	return all
}

// quotas returns each meter's last reading, and a row for each window that has none.
func (l *ledger) quotas() (rows []usage.Quota) {
	for _, readings := range l.series() {
		rows = append(rows, readings[len(readings)-1].row())
	}
	cause := usage.NoReading
	if !l.configured {
		cause = usage.NotConfigured
	}
	for _, window := range []usage.Window{usage.FiveHours, usage.Weekly} {
		if !slices.ContainsFunc(rows, func(q usage.Quota) bool { return q.Window == window }) {
			rows = append(rows, usage.Quota{Vendor: l.vendor, Window: window, Source: usage.NoSource, Availability: usage.Unavailable, Reason: &cause})
		}
	}
	return rows
}

func (r reading) row() usage.Quota {
	q := usage.Quota{
		Vendor: r.Vendor, LimitID: &r.Limit, Window: r.Window, UsedPercent: &r.percent, ObservedAt: new(shape.InstantOf(r.at)),
		ResetsAt: new(shape.InstantOf(r.resetsAt)), Source: usage.FromPoll, Availability: usage.Available,
	}
	if r.Account != "" {
		q.AccountRef = &r.Account
	}
	if r.by != "" {
		q.Source, q.ObservedBy = usage.FromSession, &r.by
	}
	if r.resetsAt.IsZero() || !shape.Allows(*q.ResetsAt) {
		q.ResetsAt, q.Availability, q.Reason = nil, usage.Partial, new(usage.NoReading)
	}
	return q
}

// gaps returns the rises that no session can have caused, whichever account that session is on.
func (l *ledger) gaps() (gaps []usage.Gap) {
	if l.shortfall != "" {
		return nil
	}
	for _, readings := range l.series() {
		for i, to := range readings[1:] {
			from := readings[i]
			rise := tidy(to.percent - from.percent)
			oneEpoch := to.resetsAt.Equal(from.resetsAt) && to.at.Before(to.resetsAt)
			if to.Account != "" && rise > 0 && oneEpoch && from.at.Before(to.at) && !l.activeWithin(from.at, to.at) {
				gaps = append(gaps, to.Gap(shape.InstantOf(from.at), shape.InstantOf(to.at), rise))
			}
		}
	}
	return gaps
}

func (l *ledger) activeWithin(from, to time.Time) bool {
	return slices.ContainsFunc(l.activity, func(s stretch) bool { return !s.from.After(to) && (s.until.IsZero() || !s.until.Before(from)) })
}
