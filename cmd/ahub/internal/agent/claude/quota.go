package claude

import (
	"slices"
	"strings"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// planLimits is how much of a subscription's windows is used.
type planLimits struct {
	FiveHours *planWindow `json:"five_hour,omitzero"`
	Week      *planWindow `json:"seven_day,omitzero"`
}

// planWindow has one pair of names for a status line, and another in a headless session's stream.
type planWindow struct {
	Percent         *float64 `json:"used_percentage,omitzero"`
	PercentResetsAt float64  `json:"resets_at,omitzero"`
	Share           *float64 `json:"utilization,omitzero"`
	ShareResetsAt   float64  `json:"resetsAt,omitzero"`
}

func (l planLimits) windows() []record.Window {
	return append(l.FiveHours.as(record.FiveHours), l.Week.as(record.Week)...)
}

// as returns the window, or none if it does not say how much is used.
func (w *planWindow) as(id record.WindowID) []record.Window {
	window := func(used, resetsAtS float64) []record.Window {
		return []record.Window{{ID: id, Used: min(used, 1), ResetsAt: envelope.At(time.Unix(int64(resetsAtS), 0))}}
	}
	switch {
	case w != nil && w.Percent != nil:
		return window(*w.Percent/100, w.PercentResetsAt)
	case w != nil && w.Share != nil:
		return window(*w.Share, w.ShareResetsAt)
	default:
		return nil
	}
}

// limitEvent is a headless session's word on the plan's limits. It is about the window that Type names.
type limitEvent struct {
	planWindow
	Status  string     `json:"status"`
	Type    string     `json:"rateLimitType"`
	Overage bool       `json:"isUsingOverage"`
	All     planLimits `json:"unifiedWindows"`
}

func (e limitEvent) reading() control.ReportQuota {
	if e.Type == "five_hour" && e.All.FiveHours == nil {
		e.All.FiveHours = &e.planWindow
	} else if e.Type == "seven_day" && e.All.Week == nil {
		e.All.Week = &e.planWindow
	}
	return control.ReportQuota{Windows: e.All.windows(), MeasuredAt: envelope.At(time.Now())}
}

// refusal returns the hard limit that a refused turn has met. There is none after a passing 429.
func (e limitEvent) refusal() (quota control.ReportQuota, hard bool) {
	if e.Status != "rejected" || e.Overage || e.ShareResetsAt <= float64(time.Now().Unix()) {
		return quota, false
	}
	id := record.FiveHours
	if strings.HasPrefix(e.Type, "seven_day") { // also that of one model
		id = record.Week
	}
	e.Share = new(1.0)
	quota = e.reading()
	quota.Windows = append(slices.DeleteFunc(quota.Windows, func(w record.Window) bool { return w.ID == id }), e.as(id)...)
	quota.Hard = true
	return quota, true
}
