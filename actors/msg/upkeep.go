package msg

// Draining stops the hub from starting turns, or lets it again. It is not stored, so a restart ends it.
type Draining struct {
	message
	On bool
}

// Expire has the board delete records that are past their retention.
type Expire struct {
	message
	Call Call
	Keys []string
}

// ReturnOverdue ends a peer's wait for its client after an upgrade.
type ReturnOverdue struct{ message }
