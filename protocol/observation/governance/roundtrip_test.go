package governance_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"ahub/protocol/cockpit"
	"ahub/protocol/observation/governance"
	"ahub/protocol/observation/tree/treetest"
	"ahub/protocol/shape"
)

// draft draws a snapshot around the moment of its observation.
type draft struct {
	*rapid.T
	governance.Snapshot
	observed time.Time
}

func (d *draft) time(from, to int) governance.Time {
	at := d.observed.Add(time.Duration(rapid.IntRange(from, to).Draw(d.T, "ms")) * time.Millisecond)
	zone := time.FixedZone("", 60*rapid.IntRange(-1439, 1439).Draw(d.T, "offset"))
	return governance.Time(at.In(zone).Format(time.RFC3339Nano))
}

func (d *draft) label(i int) governance.Label {
	return governance.Label(fmt.Sprint(rapid.StringMatching(`[\pL\pS "\\]{0,40}`).Draw(d.T, "label"), i))
}

func (d *draft) number(most float64) float64 { return rapid.Float64Range(0, most).Draw(d.T, "number") }

// interval returns one that holds the observation, and has the snapshot expire no later.
func (d *draft) interval() (from, until governance.Time, freshness governance.Freshness) {
	from, until = d.time(-5000, 0), d.time(0, 5000)
	if d.ValidUntil == nil || until.Time().Before(d.ValidUntil.Time()) {
		d.ValidUntil = &until
	}
	return from, until, governance.FreshnessAt(d.EvaluatedAt, until)
}

func (d *draft) meter() (meter governance.Meter, leaves int) {
	if leaves = rapid.IntRange(0, 3).Draw(d.T, "leaves"); leaves == 0 {
		return rapid.SampledFrom([]governance.Meter{
			{Status: governance.NotConfigured}, {Status: governance.Failed, Reason: governance.Timeout}, {Status: governance.Discarded, Reason: governance.FutureSource},
		}).Draw(d.T, "unread"), 0
	}
	meter = governance.Meter{Status: governance.WasRead, Provenance: "reader"}
	meter.ObservedAt, meter.ValidUntil, meter.Freshness = d.interval()
	return meter, leaves
}

func (d *draft) regimes() []governance.Regime {
	accounts, providers, hosts, leaves := []governance.Account{}, []governance.Spend{}, []governance.Host{}, 0
	for d.Sources.Usage, leaves = d.meter(); leaves > 0; leaves-- {
		window := governance.Window{Label: d.label(0), WindowMinutes: d.number(1e300), UsedPercent: d.number(100), ResetsAt: new(d.time(0, 1e9))}
		accounts = append(accounts, governance.Account{
			Seam: d.label(0), Account: d.label(leaves), State: cockpit.Pause, Windows: []governance.Window{window}, ObservedAt: &d.Sources.Usage.ObservedAt,
		})
	}
	for d.Sources.Spend, leaves = d.meter(); leaves > 0; leaves-- {
		providers = append(providers, governance.Spend{Provider: d.label(leaves), SpentUSD: d.number(1e6), WindowLabel: d.label(0), ObservedAt: &d.Sources.Spend.ObservedAt})
	}
	for d.Sources.Capacity, leaves = d.meter(); leaves > 0; leaves-- {
		total := d.number(1e18)
		hosts = append(hosts, governance.Host{Host: d.label(leaves), RAMTotalBytes: &total, RAMUsedBytes: new(d.number(total)), ObservedAt: &d.Sources.Capacity.ObservedAt})
	}
	note := new(governance.Prose(d.label(0)))
	return rapid.Permutation([]governance.Regime{
		{Regime: cockpit.Subscription, State: cockpit.Pause, Accounts: accounts, Note: note},
		{Regime: cockpit.Metered, State: cockpit.Throttle, Providers: providers, Note: note},
		{Regime: cockpit.Capacity, State: cockpit.Allow, Hosts: hosts, Note: note},
	}).Draw(d.T, "regimes")
}

func TestAnySnapshotComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := &draft{T: t, observed: time.UnixMilli(rapid.Int64Range(0, 1e14).Draw(t, "observed"))}
		d.Snapshot = governance.Snapshot{Schema: 1, Protocol: 1, Producer: "test", EvaluatedAt: d.time(0, 5000)}
		state := &governance.State{GeneratedAt: d.time(-9, 0), Regimes: d.regimes()}
		for _, item := range rapid.SliceOfNDistinct(rapid.Int64Range(1, shape.MaxInt), 0, 3, rapid.ID).Draw(t, "items") {
			a := governance.Admission{Item: item, Regime: cockpit.Metered, State: cockpit.Pause, Provenance: "reader", Reason: "spent"}
			a.ObservedAt, a.ValidUntil, a.Freshness = d.interval()
			d.Admissions = append(d.Admissions, a)
		}
		d.Sources.Approvals.Status = governance.NotObserved
		d.Sources.Admissions = governance.Log{
			Status: governance.WasRead, Records: new(len(d.Admissions)), Empty: new(len(d.Admissions) == 0), Provenance: "reader",
			CollectedAt: d.time(0, 0), Dropped: []governance.Drop{},
		}
		if d.Availability, d.UnavailableReason = governance.Unavailable, new(governance.NothingRead); d.ValidUntil != nil {
			d.Availability, d.UnavailableReason = governance.FreshnessAt(d.EvaluatedAt, *d.ValidUntil), nil
			d.ObservedAt, d.Provenance, d.State, d.Complete = new(d.time(0, 0)), new(shape.Ident("reader")), state, d.Sources.Sound()
		}
		written, err := governance.Write(d.Snapshot)
		if err != nil {
			t.Fatal(err)
		}
		sorted, _ := governance.Read(written)
		if sorted.EvaluatedAt != d.EvaluatedAt || len(sorted.Admissions) != len(d.Admissions) {
			t.Fatalf("%+v came back as %s", d.Snapshot, written)
		}
		treetest.RequireComesBack(t, sorted, governance.Read)
	})
}
