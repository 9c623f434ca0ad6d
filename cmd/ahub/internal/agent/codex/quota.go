package codex

import (
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const minutesPerDay = 24 * 60

// rateLimits is a reading of one of the account's quotas.
type rateLimits struct {
	Bucket    string       `json:"limitId"`
	Primary   *limitWindow `json:"primary"`
	Secondary *limitWindow `json:"secondary"`
}

type limitWindow struct {
	UsedPercent float64 `json:"usedPercent"`
	Minutes     int64   `json:"windowDurationMins"`
	ResetsAtS   int64   `json:"resetsAt"`
}

// add names w by its length, since a plan's only window is "primary" however long it is.
// Of two with one name it keeps the fuller.
func (w *limitWindow) add(windows []record.Window, id record.WindowID) []record.Window {
	switch {
	case w == nil:
		return windows
	case w.Minutes >= minutesPerDay:
		id = record.Week
	case w.Minutes > 0:
		id = record.FiveHours
	}
	window := record.Window{ID: id, Used: min(w.UsedPercent/100, 1), ResetsAt: envelope.At(time.Unix(w.ResetsAtS, 0))}
	if len(windows) == 0 || windows[0].ID != id {
		return append(windows, window)
	}
	if window.Used > windows[0].Used {
		windows[0] = window
	}
	return windows
}

func (a *adapter) reportQuota(limits rateLimits) {
	windows := limits.Secondary.add(limits.Primary.add(nil, record.FiveHours), record.Week)
	// Another bucket belongs to one model, and would overwrite the plan's windows.
	if len(windows) > 0 && (limits.Bucket == "" || limits.Bucket == "codex") {
		a.hub.Report(control.ReportQuota{Windows: windows, MeasuredAt: envelope.At(time.Now())})
	}
}

// pollQuota asks for a reading now and after each interval. Without a login, Codex refuses.
func (a *adapter) pollQuota(interval time.Duration) {
	if interval <= 0 {
		return
	}
	a.call(readRateLimits{Brief: true}, func(r result, err error) {
		if err == nil {
			a.reportQuota(r.Limits)
		}
	})
	a.after(interval, func() { a.pollQuota(interval) })
}
