package view

import (
	"ahub/actors/engine"
	"ahub/protocol/cockpit"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Admission lists the peers, their quotas and the refusals of dispatches that still stand.
func Admission(r engine.Reader, since, now envelope.Millis) (state control.AdmissionState, err error) {
	if state.Peers, err = peerStatuses(r, now); err != nil {
		return state, err
	}
	err = engine.Each(r, record.QuotaPrefix, engine.Ascending, func(q *record.Quota) bool {
		quota := record.Quota{Peer: q.Peer, Readings: q.Readings}
		if q.Pause != nil { // without its checkpoint, which is an agent's text
			quota.Pause = &record.QuotaPause{ResetsAt: q.Pause.ResetsAt, Asking: q.Pause.Asking}
		}
		state.Quotas = append(state.Quotas, quota)
		return true
	})
	if err != nil {
		return state, err
	}
	superseded := map[envelope.TaskID]bool{}
	err = engine.Each(r, record.DispatchPrefix, engine.Descending, func(d *record.Dispatch) bool {
		if d.At >= since && d.Reason != "" && !superseded[d.Task] {
			state.Refused = append(state.Refused, *d)
		}
		superseded[d.Task] = true
		return d.At >= since
	})
	return state, err
}

// Subscription returns that regime as a cockpit's board would show it.
func Subscription(state control.AdmissionState, budget config.Budget, now envelope.Millis) cockpit.Regime {
	m := Mirror{Budget: budget, quotas: map[string]*record.Quota{}}
	for _, quota := range state.Quotas {
		m.quotas[quota.Key()] = &quota
	}
	var peers []*record.Peer
	for _, peer := range state.Peers {
		peers = append(peers, &record.Peer{ID: peer.ID, Kind: peer.Kind})
	}
	return m.subscription(peers, now)
}
