package view

import (
	"errors"
	"strings"

	"ahub/actors/engine"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

func (o *overview) addMessages() error {
	recent, err := RecentMessages(o.r, maxRemarks)
	o.Messages = make([]control.Remark, len(recent))
	bySeq := make(map[uint64]*control.Remark, len(recent))
	for i, m := range recent {
		remark := &o.Messages[i]
		remark.Envelope, bySeq[m.Seq] = *m.Public(), remark
		remark.Body = o.text(remark.Body)
		for _, peer := range m.Held {
			remark.Setbacks = append(remark.Setbacks, control.Setback{Kind: control.SetbackHeld, Peer: peer, Reason: "they share a silent cohort"})
		}
		if m.Undelivered != "" && len(m.Held) == 0 {
			remark.Setbacks = append(remark.Setbacks, control.Setback{Kind: control.SetbackDropped, Reason: o.text(m.Undelivered)})
		}
	}
	unfinished := func(stored []byte) bool { return !strings.Contains(string(stored), `"state":"completed"`) } // few are
	for _, prefix := range []string{record.OpenRowPrefix, record.SettledRowPrefix} {
		err = errors.Join(err, engine.EachWhere(o.r, prefix, engine.Ascending, unfinished, func(row *record.Row) bool {
			for _, item := range row.Items {
				if remark, kind := bySeq[item.Seq], setbackOf(row); remark != nil && kind != "" {
					remark.Setbacks = append(remark.Setbacks, control.Setback{Kind: kind, Peer: row.Peer, Reason: o.text(row.Reason)})
				}
			}
			return true
		}))
	}
	return err
}

func setbackOf(row *record.Row) control.SetbackKind {
	switch {
	case row.State == record.Queued:
		return control.SetbackQueued
	case row.State == record.NeedsReview:
		return control.SetbackUncertain
	case row.State == record.Discarded && strings.HasPrefix(row.Reason, record.StaleReason):
		return control.SetbackStale
	case row.State == record.Discarded, row.State == record.Failed && row.Resolution == nil:
		return control.SetbackDropped
	default:
		return ""
	}
}
