package meters

import (
	"ahub/protocol/cockpit"
	"ahub/protocol/envelope"
	"ahub/protocol/observation/governance"
	"ahub/protocol/record"
	"ahub/protocol/shape"
)

const dispatchReader = "reader:hub-dispatches"

// admissions leaves out what was refused for the task's own sake, such as a blocked one: no regime covers that.
func (e Evidence) admissions(now envelope.Millis) (governance.Log, []governance.Admission) {
	log := governance.Log{Status: governance.WasRead, Provenance: dispatchReader, CollectedAt: timeOf(now), Dropped: []governance.Drop{}}
	var admissions []governance.Admission
	for _, d := range e.Hub.Refused {
		regime, state := regimeOf(d.Reason)
		switch until := d.At.Add(RefusalValidity); {
		case regime == "" || until < now:
		case d.At > now: // the clock was set back
			log.Dropped = []governance.Drop{governance.Drop(governance.ShapeMismatch)}
		default:
			admissions = append(admissions, governance.Admission{
				Item: int64(d.Task), Regime: regime, State: state, Reason: shape.Ident(d.Reason),
				ObservedAt: timeOf(d.At), ValidUntil: timeOf(until), Freshness: governance.Fresh, Provenance: dispatchReader,
			})
		}
	}
	log.Records, log.Empty = new(len(admissions)), new(len(admissions) == 0)
	return log, admissions
}

func regimeOf(reason string) (cockpit.RegimeKind, cockpit.RegimeState) {
	switch reason {
	case "quota-paused":
		return cockpit.Subscription, cockpit.Pause
	case "budget-exhausted":
		return cockpit.Metered, cockpit.Pause
	case "no-peer":
		return cockpit.Capacity, cockpit.Throttle
	}
	return "", ""
}

func (e Evidence) transports(now envelope.Millis) (governance.Meter, *governance.Transports) {
	meter := wasRead("reader:hub-peers", now, now.Add(glanceValidity))
	transports := &governance.Transports{ObservedAt: meter.ObservedAt, ValidUntil: meter.ValidUntil}
	for _, name := range []governance.TransportName{governance.Claude, governance.Codex, governance.Agy} {
		obstacle := e.obstacleTo(record.PeerKind(name))
		transports.Rows = append(transports.Rows, governance.Transport{Transport: name, Available: obstacle == nil, Reason: obstacle})
	}
	return meter, transports
}

// obstacleTo never blames an unread or stale meter, since the hub offers work without a reading.
func (e Evidence) obstacleTo(kind record.PeerKind) *governance.Obstacle {
	obstacle := governance.NoCapacity
	for _, peer := range e.Hub.Peers {
		switch {
		case peer.Kind != kind || peer.State == record.Offline || peer.Failing || peer.Paused:
		case !peer.QuotaPaused:
			return nil
		case record.Fullest(e.quotaOf(peer.ID).Readings).ID == record.Week:
			obstacle = governance.WeeklyCeiling
		default:
			obstacle = governance.FiveHourCeiling
		}
	}
	return &obstacle
}
