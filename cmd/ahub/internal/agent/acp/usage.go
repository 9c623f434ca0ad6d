package acp

import (
	"crypto/rand"

	sdk "github.com/coder/acp-go-sdk"

	"ahub/protocol/control"
	"ahub/protocol/event"
)

const usageSource = "acp"

// countCall reports the usage of one model call, which Qwen Code attaches to a message chunk.
func (a *adapter) countCall(meta sdk.Meta) {
	var usage sdk.Usage
	if meta.Get("usage", &usage) != nil {
		return
	}
	if a.turn != nil {
		a.turn.counted = true
	}
	a.count(usage)
}

// countTurn stands in for the calls of a turn that told of none. Without usage it is a record with
// no counters, so that a report shows the gap.
func (a *adapter) countTurn(usage *sdk.Usage) {
	if usage == nil {
		usage = &sdk.Usage{}
	}
	a.count(*usage)
}

// count needs no stable id: history is never counted, and a report that is sent again keeps its own.
func (a *adapter) count(u sdk.Usage) {
	a.hub.Report(control.ReportUsage{Usage: event.Usage{
		Source: usageSource, ID: rand.Text(),
		InputTokens: known(&u.InputTokens), OutputTokens: known(&u.OutputTokens), TotalTokens: known(&u.TotalTokens),
		CacheReadTokens: known(u.CachedReadTokens), CacheWriteTokens: known(u.CachedWriteTokens),
	}})
}

// known drops a zero, which is what an agent writes when its provider gave no number.
func known(counter *int64) *int64 {
	if counter == nil || *counter <= 0 {
		return nil
	}
	return counter
}
