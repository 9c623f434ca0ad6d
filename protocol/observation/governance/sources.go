package governance

import (
	"slices"

	"ahub/protocol/shape"
)

// Sources says how far each source was read.
type Sources struct {
	Usage      Meter     `json:"usage"`
	Spend      Meter     `json:"spend"`
	Capacity   Meter     `json:"capacity"`
	Admissions Log       `json:"admissions"`
	Approvals  Approvals `json:"approvals"`
	Transports *Meter    `json:"transportAvailability,omitzero"`
}

// Status is what came of reading a source.
type Status string

// The statuses of a source.
const (
	NotConfigured Status = "not-configured"
	NotObserved   Status = "not-observed"
	Failed        Status = "failed"
	Discarded     Status = "discarded"
	WasRead       Status = "read"
)

// Fault is why a source failed, or why its evidence was left out.
type Fault string

// The faults that rules or producers name. The tags of Meter and Log list them all.
const (
	RequestFailed  Fault = "request-failed"
	Timeout        Fault = "timeout"
	LogUnreadable  Fault = "log-unreadable"
	FileUnreadable Fault = "file-unreadable"
	ShapeMismatch  Fault = "shape-mismatch"
	StaleSource    Fault = "stale-source"
	FutureSource   Fault = "future-source"
)

// Meter is the coverage of one regime's readings, or of the transports.
type Meter struct {
	Status     Status      `json:"status" shape:"is=not-configured/failed/discarded/read"`
	Reason     Fault       `json:"reason,omitzero" shape:"when=status:failed/discarded is=credential-unbound/spawn-failed/timeout/oversize/non-json/shape-mismatch/request-failed/cgroup-unreadable/log-unreadable/file-unreadable/stale-source/future-source"`
	ObservedAt Time        `json:"observedAt,omitzero" shape:"when=status:read"`
	ValidUntil Time        `json:"validUntil,omitzero" shape:"when=status:read"`
	Freshness  Freshness   `json:"freshness,omitzero" shape:"when=status:read is=fresh/stale"`
	Provenance shape.Ident `json:"provenance,omitzero" shape:"when=status:read"`
}

// Check implements shape.Checked.
func (m Meter) Check(at *shape.At) {
	ofTime := m.Reason == StaleSource || m.Reason == FutureSource
	at.Key("reason").Require(m.Reason == ShapeMismatch || ofTime == (m.Status == Discarded),
		"must be stale-source, future-source or shape-mismatch if the status is discarded, and neither of the first two otherwise")
}

// Log is the coverage of the recorded refusals.
type Log struct {
	Status      Status      `json:"status" shape:"is=not-configured/failed/read"`
	Reason      Fault       `json:"reason,omitzero" shape:"when=status:failed is=log-unreadable/shape-mismatch"`
	Records     *int        `json:"records,omitzero" shape:"when=status:read max=1000"`
	Empty       *bool       `json:"empty,omitzero" shape:"when=status:read"`
	Provenance  shape.Ident `json:"provenance,omitzero" shape:"when=status:read"`
	CollectedAt Time        `json:"collectedAt,omitzero" shape:"when=status:read"`
	Dropped     []Drop      `json:"dropped,omitzero" shape:"when=status:read max=3"`
}

// Drop is why records of the log were left out.
type Drop string

// Rule implements shape.Ruled.
func (Drop) Rule() shape.Rule { return shape.Among("admission-conflict", StaleSource, ShapeMismatch) }

// Check implements shape.Checked.
func (l Log) Check(at *shape.At) {
	at.Key("empty").Require(l.Status != WasRead || *l.Empty == (*l.Records == 0), "must be true exactly when records is 0")
	shape.Unique(at.Key("dropped"), l.Dropped, shape.Invalid, "must be given once", func(d Drop) Drop { return d })
}

// Approvals says that the document is no census of what waits for a person.
type Approvals struct {
	Status Status `json:"status" shape:"is=not-observed"`
}

type keyedMeter struct {
	Meter
	key string
}

// meters has the regimes' meters, in the order of their ranks.
func (s Sources) meters() []keyedMeter {
	return []keyedMeter{{s.Usage, "usage"}, {s.Spend, "spend"}, {s.Capacity, "capacity"}}
}

func (s Sources) metersAndTransports() []keyedMeter {
	if s.Transports == nil {
		return s.meters()
	}
	return append(s.meters(), keyedMeter{*s.Transports, "transportAvailability"})
}

// Sound reports whether no source failed, and no evidence was left out.
func (s Sources) Sound() bool {
	return s.Admissions.Status != Failed && len(s.Admissions.Dropped) == 0 &&
		!slices.ContainsFunc(s.metersAndTransports(), func(m keyedMeter) bool { return m.Status == Failed || m.Status == Discarded })
}

func (s Sources) checkIntervals(at *shape.At, evaluatedAt Time) {
	for _, meter := range s.metersAndTransports() {
		if meter.Status == WasRead {
			checkInterval(at.Key(meter.key), meter.ObservedAt, meter.ValidUntil, meter.Freshness, evaluatedAt)
		}
	}
}
