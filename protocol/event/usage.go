package event

import (
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Usage is one call of a model, as its provider counted it. A counter that is absent is unknown.
type Usage struct {
	Peer   envelope.PeerID `json:"peer"`
	Source string          `json:"source"` // where the numbers were read, such as "claude-transcript"
	ID     string          `json:"id"`     // opaque, and the same whenever this call is reported

	MeasuredAt     envelope.Millis `json:"measuredAt,omitzero"`
	RequestedModel string          `json:"requestedModel,omitzero"`
	ServedModel    string          `json:"servedModel,omitzero"` // only if the provider named it
	Provider       string          `json:"provider,omitzero"`

	InputTokens      *int64 `json:"inputTokens,omitzero"`
	OutputTokens     *int64 `json:"outputTokens,omitzero"`
	CacheReadTokens  *int64 `json:"cacheReadTokens,omitzero"`
	CacheWriteTokens *int64 `json:"cacheWriteTokens,omitzero"`
	TotalTokens      *int64 `json:"totalTokens,omitzero"`
}

// Tokens returns the provider's total, or else the sum of the counters that it gave.
func (u *Usage) Tokens() (n int64, known bool) {
	if u.TotalTokens != nil {
		return *u.TotalTokens, true
	}
	for _, counter := range []*int64{u.InputTokens, u.OutputTokens, u.CacheReadTokens, u.CacheWriteTokens} {
		if counter != nil {
			n, known = n+*counter, true
		}
	}
	return n, known
}

// Tokens is what a Usage added to its peer's count.
type Tokens struct {
	Peer envelope.PeerID `json:"peer"`
	N    int64           `json:"n"`
}

// Quota is a reading that differs from the peer's last.
type Quota struct {
	Peer       envelope.PeerID `json:"peer"`
	Windows    []record.Window `json:"windows"`
	Hard       bool            `json:"hard"`
	MeasuredAt envelope.Millis `json:"measuredAt,omitzero"`
}

// Approval is a request for a person's approval that was "asked", "allowed", "denied", "expired" or "withdrawn".
type Approval struct {
	ID    string          `json:"id"`
	Peer  envelope.PeerID `json:"peer"`
	Event string          `json:"event"`
}

// Type implements Event.
func (Usage) Type() string { return "usage" }

// Type implements Event.
func (Tokens) Type() string { return "tokens" }

// Type implements Event.
func (Quota) Type() string { return "quota" }

// Type implements Event.
func (Approval) Type() string { return "approval" }
