package cockpit

import (
	"math"
	"slices"

	"ahub/protocol/codec"
)

// Kind says what a frame carries.
type Kind string

// The kinds of frame from a server, with their payloads.
const (
	KindHello             Kind = "hello"              // Hello
	KindSnapshot          Kind = "snapshot"           // Snapshot
	KindTaskUpserted      Kind = "task.upserted"      // Task
	KindTaskRemoved       Kind = "task.removed"       // Removal
	KindRunUpserted       Kind = "run.upserted"       // Run
	KindGovernanceChanged Kind = "governance.changed" // Governance
	KindApprovalRequested Kind = "approval.requested" // Approval
	KindApprovalResolved  Kind = "approval.resolved"  // Resolution
	KindAnomaliesChanged  Kind = "anomalies.changed"  // Anomalies
)

var kinds = []Kind{
	KindHello, KindSnapshot, KindTaskUpserted, KindTaskRemoved, KindRunUpserted,
	KindGovernanceChanged, KindApprovalRequested, KindApprovalResolved, KindAnomaliesChanged,
}

// Frame is one message from a server.
type Frame struct {
	Kind       Kind      `json:"kind"`
	Generation int       `json:"generation"` // of the connection, from 1
	Seq        int       `json:"seq"`        // within it, from 0
	At         Time      `json:"at"`
	Payload    codec.Raw `json:"payload"`
}

// Hello opens a stream.
type Hello struct {
	Protocol int  `json:"protocol"`
	Repo     Repo `json:"repo"`
}

// Removal names a task that has left the board.
type Removal struct {
	Number int `json:"number"`
}

// Anomalies replaces a board's.
type Anomalies struct {
	Complete  bool      `json:"complete"`
	Anomalies []Anomaly `json:"anomalies"`
}

// KindResync is the kind of a Resync.
const KindResync Kind = "resync"

// Resync is the one frame from a client. It asks for a snapshot.
type Resync struct {
	Kind       Kind `json:"kind"`
	Generation int  `json:"generation"`
	LastSeq    *int `json:"lastSeq,omitzero"`
}

// Legibility is what came of reading a frame.
type Legibility int

// The three verdicts. A frame of an unknown kind still has its place in the stream.
const (
	Unreadable Legibility = iota
	UnknownKind
	Readable
)

// Reading is a frame, unless it is Unreadable, which Detail then explains.
type Reading struct {
	Legibility
	Frame
	Detail string
}

// Read checks a frame's envelope and leaves its payload alone, so that a server may add to that.
func Read(message []byte) Reading {
	var fields struct {
		Kind       *Kind     `json:"kind"`
		Generation *float64  `json:"generation"`
		Seq        *float64  `json:"seq"`
		At         *Time     `json:"at"`
		Payload    codec.Raw `json:"payload"`
	}
	whole := func(n *float64) bool { return n != nil && *n == math.Trunc(*n) && math.Abs(*n) < 1<<53 }
	switch err := codec.Unmarshal(message, &fields); {
	case err != nil:
		return Reading{Detail: "it is no JSON object, or a key of its envelope has the wrong type"}
	case fields.Kind == nil || fields.At == nil:
		return Reading{Detail: "kind and at must be strings"}
	case !whole(fields.Generation) || !whole(fields.Seq):
		return Reading{Detail: "generation and seq must be integers"}
	case len(fields.Payload) == 0:
		return Reading{Detail: "it has no payload"}
	}
	reading := Reading{Legibility: UnknownKind, Frame: Frame{*fields.Kind, int(*fields.Generation), int(*fields.Seq), *fields.At, fields.Payload}}
	if slices.Contains(kinds, reading.Kind) {
		reading.Legibility = Readable
	}
	return reading
}
