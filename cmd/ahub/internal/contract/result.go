package contract

import (
	"errors"
	"fmt"

	"ahub/protocol/codec"
	"ahub/protocol/shape"
)

// Result is the verdict on a document. Its JSON is the result object of the document's format.
type Result struct {
	OK     bool       `json:"ok"`
	Reason shape.Code `json:"reason,omitzero"`
	Detail string     `json:"detail,omitzero"`
	*version
	Problems shape.Problems `json:"problems"`

	accepted func() ([]byte, error) // encoded only on demand, since that costs as much as the check
}

type version struct {
	Schema   *int64 `json:"schema"`
	Protocol *int64 `json:"protocol"`
}

func resultOf[T any](key string, document T, err error) Result {
	problems, _ := errors.AsType[shape.Problems](err)
	return Result{OK: err == nil, Problems: problems, accepted: func() ([]byte, error) {
		encoded, err := codec.Marshal(document)
		return fmt.Appendf(nil, `{"ok":true,%q:%s}`, key, encoded), err
	}}
}

func (r *Result) giveReason(data []byte) {
	if len(r.Problems) == 0 {
		return
	}
	if r.Reason = r.Problems[0].Code; r.Reason == shape.UnsupportedSchema {
		r.version = &version{}
		r.Schema, r.Protocol, _ = shape.Version(data)
	} else {
		r.Detail = r.Problems[0].Field + " " + r.Problems[0].Rule
	}
}

// MarshalJSON implements json.Marshaler.
func (r Result) MarshalJSON() ([]byte, error) {
	if r.OK {
		return r.accepted()
	}
	type refusal Result // without this method
	return codec.Marshal(refusal(r))
}
