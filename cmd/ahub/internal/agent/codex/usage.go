package codex

import (
	"crypto/sha256"
	"fmt"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
)

const usageSource = "codex-app-server"

// tokens is Codex's count of one call, or of a whole thread. Input includes the cached tokens.
type tokens struct {
	Input      int64 `json:"inputTokens"`
	Output     int64 `json:"outputTokens"`
	CacheRead  int64 `json:"cachedInputTokens"`
	CacheWrite int64 `json:"cacheWriteInputTokens"`
	Total      int64 `json:"totalTokens"`
}

func (t tokens) minus(u tokens) tokens {
	return tokens{t.Input - u.Input, t.Output - u.Output, t.CacheRead - u.CacheRead, t.CacheWrite - u.CacheWrite, t.Total - u.Total}
}

type tokenUsage struct {
	Total tokens `json:"total"`
	Last  tokens `json:"last"`
}

// meter finds a thread's model calls in the growth of its total. Codex also sends that total
// unchanged: as a replay, with a new estimate of the context, and with each refusal.
type meter struct {
	model    string
	total    *tokens // nil while the thread's history is unknown
	answered bool    // the model has produced something since the last update
}

func (m *meter) growth(now tokenUsage) (grown tokens) {
	if m.total != nil {
		grown = now.Total.minus(*m.total)
	}
	// An overflow of the context resets the total, which then says as little as an unknown one.
	if m.total == nil || min(grown.Input, grown.Output, grown.CacheRead, grown.CacheWrite, grown.Total) < 0 {
		if grown = (tokens{}); m.answered {
			grown = now.Last
		}
	}
	m.total, m.answered = &now.Total, false
	return grown
}

func (a *adapter) meterOf(thread string) *meter {
	if a.meters[thread] == nil {
		a.meters[thread] = &meter{}
	}
	return a.meters[thread]
}

// watchUsage counts for every thread that app-server tells of, since a subagent's calls are the peer's.
func (a *adapter) watchUsage(method string, n notice) {
	switch method {
	case "thread/started":
		m := a.meterOf(n.Thread.ID)
		if m.model = n.Thread.Model; m.total == nil && n.Thread.ForkedFrom == "" && n.Thread.Parent == "" {
			m.total = &tokens{}
		}
	case "thread/settings/updated":
		a.meterOf(n.ThreadID).model = n.Settings.Model
	case "thread/reverted":
		a.meterOf(n.ThreadID).total = nil
	case "item/started":
		if n.Item.byModel() {
			a.meterOf(n.ThreadID).answered = true
		}
	case "thread/tokenUsage/updated":
		m := a.meterOf(n.ThreadID)
		if call := m.growth(n.Usage); call.Input+call.Output > 0 {
			a.hub.Report(control.ReportUsage{Usage: event.Usage{
				Source: usageSource, ID: fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendln(nil, n.ThreadID, n.TurnID, n.Usage.Total))),
				MeasuredAt: envelope.At(time.Now()), RequestedModel: m.model,
				InputTokens: &call.Input, OutputTokens: &call.Output, TotalTokens: &call.Total,
				CacheReadTokens: &call.CacheRead, CacheWriteTokens: &call.CacheWrite,
			}})
		}
	}
}
