// Package meters makes the governance document from a hub's state and this host's memory.
package meters

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/mem"

	"ahub/protocol/cockpit"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/observation/governance"
	"ahub/protocol/shape"
)

const (
	// RefusalValidity is how long a refused dispatch is reported.
	RefusalValidity = 5 * time.Minute
	// glanceValidity is that of what is measured on the spot, and may change at any moment.
	glanceValidity = time.Minute
)

// Evidence is what was collected, or why it was not.
type Evidence struct {
	Hub       control.AdmissionState
	HubErr    error
	Budget    config.Budget
	Host      governance.Label
	Memory    *mem.VirtualMemoryStat
	MemoryErr error
}

// Snapshot evaluates the evidence at a time after its collection.
func (e Evidence) Snapshot(now envelope.Millis) governance.Snapshot {
	s := governance.Snapshot{Schema: 1, Protocol: 1, Producer: "ahub", EvaluatedAt: timeOf(now)}
	s.Sources = governance.Sources{
		Spend: governance.Meter{Status: governance.NotConfigured}, Approvals: governance.Approvals{Status: governance.NotObserved},
		Transports: new(governance.Meter),
	}
	s.Notes = []governance.Prose{"approvals are not observed here; `ahub permit` lists them"}
	state := governance.State{GeneratedAt: s.EvaluatedAt, Regimes: []governance.Regime{
		unread(cockpit.Subscription, "the hub did not answer"), unread(cockpit.Metered, "the hub knows no prices"), {},
	}}
	var transports *governance.Transports
	if e.HubErr == nil {
		s.Sources.Usage, state.Regimes[0] = e.subscription(now)
		s.Sources.Admissions, s.Admissions = e.admissions(now)
		*s.Sources.Transports, transports = e.transports(now)
	} else {
		s.Sources.Usage = governance.Meter{Status: governance.Failed, Reason: governance.RequestFailed}
		if errors.Is(e.HubErr, context.DeadlineExceeded) {
			s.Sources.Usage.Reason = governance.Timeout
		}
		s.Sources.Admissions, *s.Sources.Transports = governance.Log{Status: governance.Failed, Reason: governance.LogUnreadable}, s.Sources.Usage
	}
	s.Transports = &transports
	s.Sources.Capacity, state.Regimes[2] = e.capacity(now)

	expiries := []governance.Time{s.Sources.Usage.ValidUntil, s.Sources.Capacity.ValidUntil}
	for _, admission := range s.Admissions {
		expiries = append(expiries, admission.ValidUntil)
	}
	if expiries = slices.DeleteFunc(expiries, func(t governance.Time) bool { return t == "" }); len(expiries) == 0 {
		s.Availability, s.UnavailableReason = governance.Unavailable, new(governance.NothingRead)
		return s
	}
	s.Availability, s.Provenance, s.State = governance.Fresh, new(shape.Ident("reader:composed")), &state
	s.ObservedAt, s.ValidUntil = new(s.EvaluatedAt), new(slices.Min(expiries)) // all are in UTC, and sort as text
	s.Complete = s.Sources.Sound() && !e.lacksReadings(now)
	return s
}

func (e Evidence) capacity(now envelope.Millis) (governance.Meter, governance.Regime) {
	if e.MemoryErr != nil || e.Memory.Total == 0 || e.Memory.Available > e.Memory.Total {
		return governance.Meter{Status: governance.Failed, Reason: governance.FileUnreadable}, unread(cockpit.Capacity, "the system does not tell its memory")
	}
	host := governance.Host{
		Host: e.Host, RAMUsedBytes: new(float64(e.Memory.Total - e.Memory.Available)), RAMTotalBytes: new(float64(e.Memory.Total)), ObservedAt: new(timeOf(now)),
	}
	return wasRead("reader:host-memory", now, now.Add(glanceValidity)), governance.Regime{
		Regime: cockpit.Capacity, State: cockpit.Allow, Hosts: []governance.Host{host},
		Note: new(governance.Prose("the whole host's memory, whatever a container allows; no GPU is read, and the hub admits no work by memory")),
	}
}

func timeOf(at envelope.Millis) governance.Time { return governance.TimeOf(at.Time()) }

func wasRead(reader shape.Ident, at, until envelope.Millis) governance.Meter {
	return governance.Meter{Status: governance.WasRead, ObservedAt: timeOf(at), ValidUntil: timeOf(until), Freshness: governance.Fresh, Provenance: reader}
}

func unread(kind cockpit.RegimeKind, why governance.Prose) governance.Regime {
	regime := governance.Regime{Regime: kind, State: cockpit.Allow, Note: new("not read: " + why)}
	switch kind {
	case cockpit.Subscription:
		regime.Accounts = []governance.Account{}
	case cockpit.Metered:
		regime.Providers = []governance.Spend{}
	case cockpit.Capacity:
		regime.Hosts = []governance.Host{}
	}
	return regime
}
