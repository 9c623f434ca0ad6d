package cockpit

// The paths of the protocol. The commands are POSTs of JSON, and MuxPath is a WebSocket.
const (
	SnapshotPath = "/api/snapshot"
	DispatchPath = "/api/dispatch"
	ApprovePath  = "/api/approve"
	MuxPath      = "/api/remote.mux"
)

// A client offers Subprotocol, and with a bearer token also BearerPrefix and that token.
const (
	Subprotocol  = "dsh.v1"
	BearerPrefix = "dsh.bearer."
)

// SnapshotCommand asks for the board. Its reason is for logs: cold-start, reconnect, manual or gap.
type SnapshotCommand struct {
	Reason string `json:"reason,omitzero"`
}

// DispatchCommand asks for work on a task. The prompt travels only inward.
type DispatchCommand struct {
	Item           int      `json:"item"`
	Lane           string   `json:"lane"`
	Prompt         string   `json:"prompt"`
	Timeout        *float64 `json:"timeout,omitzero"`
	IdempotencyKey string   `json:"idempotencyKey"`
}

// DispatchAnswer has an Admitted or a Refused. Admitted does not mean launched.
type DispatchAnswer struct {
	Accepted  bool `json:"accepted"`
	*Admitted `json:",inline"`
	*Refused  `json:",inline"`
}

// Admitted is a dispatch that was taken.
type Admitted struct {
	RunID    *string  `json:"runId"`
	Item     int      `json:"item"`
	Identity Identity `json:"identity"`
	At       Time     `json:"at"`
}

// Refused is a dispatch that a rule turned down. Its reasons are open.
type Refused struct {
	Reason   string    `json:"reason"`
	Detail   string    `json:"detail"`
	Approval *Approval `json:"approval,omitzero"`
}

// ApproveCommand answers an Approval.
type ApproveCommand struct {
	ID             string  `json:"id"`
	Verdict        Verdict `json:"verdict"`
	Reason         string  `json:"reason,omitzero"`
	IdempotencyKey string  `json:"idempotencyKey"`
}

// ApproveAnswer is the verdict that stands.
type ApproveAnswer struct {
	Resolution
	AlreadySettled bool `json:"alreadySettled"`
}

// ErrorCode classifies an Error.
type ErrorCode string

// The codes.
const (
	Unauthorized     ErrorCode = "unauthorized"
	NotFound         ErrorCode = "not-found"
	Malformed        ErrorCode = "malformed"
	Unavailable      ErrorCode = "unavailable"
	Internal         ErrorCode = "internal"
	ProtocolMismatch ErrorCode = "protocol-mismatch"
)

// Error is a command that got no answer.
type Error struct {
	Code      ErrorCode `json:"error"`
	Detail    string    `json:"detail"`
	Retryable bool      `json:"retryable"`
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Detail }
