package record

import "ahub/protocol/codec"

// Request is the result of the latest change that one caller asked for. A caller has one change
// in flight at a time, so this is all that a retry can ask for.
type Request struct {
	Caller string `json:"caller"`
	Seq    uint64 `json:"seq"`
	// AwakeMs dates it on a clock that leaves out sleep and downtime, through which a retry may wait.
	AwakeMs int64     `json:"awakeMs"`
	Result  codec.Raw `json:"result,omitzero"`
	Refusal string    `json:"refusal,omitzero"`
}

// Key implements Record.
func (r *Request) Key() string { return RequestPrefix + r.Caller }
