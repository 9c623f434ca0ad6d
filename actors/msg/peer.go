package msg

import (
	"time"

	"ahub/protocol/envelope"
)

// HandOver tells a peer that the round is quiet, so that what it decides now holds at the commit.
type HandOver struct{ message }

// Bounced says that the reply which carried a hand-over provably did not get out.
type Bounced struct {
	message
	Delivery string
	Seq      uint64
}

// BatchRipe says that the messages up to Seq have waited long enough for company.
type BatchRipe struct {
	message
	Seq uint64
}

// CatchUp has a peer go on dropping stale notices, of which one round had no room for more.
type CatchUp struct{ message }

// InboxWaited ends one stretch of a wait in hub_inbox.
type InboxWaited struct {
	message
	Call Call
	Left time.Duration
}

// RetryDue ends the rest after a rejected delivery.
type RetryDue struct{ message }

// WatchdogTick is one of the ticks that the watchdog counts. Counting, unlike comparing times,
// is blind to sleep, downtime and clock jumps.
type WatchdogTick struct {
	message
	Turn string
}

// TurnOverdue says that a turn which the hub asked for should have begun by now.
type TurnOverdue struct {
	message
	Turn string
}

// Condense is the job of summing up a batch of messages with a model.
type Condense struct {
	ID       string
	Messages []envelope.Envelope
}

// Failed implements Job.
func (c Condense) Failed(reason string) Message { return Condensed{ID: c.ID, Failure: reason} }

// Condensed is the result of Condense.
type Condensed struct {
	message
	ID      string
	Summary string
	Failure string
}

// CondenserRested ends the rest after a failed Condense.
type CondenserRested struct{ message }
