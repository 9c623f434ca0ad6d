// Package record defines what the hub stores. Each record is one JSON value under one key.
package record

import (
	"fmt"
	"strconv"
	"strings"

	"ahub/protocol/envelope"
)

// Format is the version of everything in this package. A store of another version is refused.
const Format = 1

// CheckFormat refuses what this version cannot read.
func CheckFormat(format int) error {
	if format == Format {
		return nil
	}
	return fmt.Errorf("the store has format %d and this ahub reads format %d; run the ahub that wrote it, or a newer one", format, Format)
}

// Record is a value that knows its key.
type Record interface{ Key() string }

// The key prefix of each kind of record. Live and finished things have separate prefixes,
// so that reading the live ones costs nothing for the history behind them.
const (
	MetaKey            = "meta"
	EventsKey          = "events"
	BoardKey           = "board"
	RequestPrefix      = "request/"
	MessagePrefix      = "message/"
	PeerPrefix         = "peer/"
	LimitPrefix        = "limit/"
	OpenRowPrefix      = "row/open/"
	SettledRowPrefix   = "row/settled/"
	LiveTaskPrefix     = "task/live/"
	FinishedTaskPrefix = "task/finished/"
	CancelledPrefix    = "task/cancelled/"
	FootprintPrefix    = "task/footprint/"
	TaskTurnPrefix     = "task/turn/"
	StandingPrefix     = "routing/standing/"
	ReviewsPrefix      = "routing/reviews/"
	ApprovalPrefix     = "routing/approval/"
	NotePrefix         = "note/"
	RecentTurnPrefix   = "turn/recent/"
	KeptTurnPrefix     = "turn/kept/"
	CohortPrefix       = "cohort/"
	OwnLinesPrefix     = "lines/own/"
	LostEditPrefix     = "lines/lost/"
	HistoryPrefix      = "task/history/"
	PermissionPrefix   = "permission/"
	DecidedPrefix      = "decided/"
	DispatchPrefix     = "dispatch/"
	QuotaPrefix        = "budget/quota/"
	BudgetPrefix       = "budget/execution/"
	UsageMarkPrefix    = "budget/usage/"
)

// Meta describes the store as a whole. Every commit writes it.
type Meta struct {
	Format     int    `json:"format"`
	Run        int    `json:"run"`   // how many times a hub has started on this store
	Round      uint64 `json:"round"` // the newest stored round; revisions are round numbers
	Stopped    bool   `json:"stopped,omitzero"`
	AfterCrash bool   `json:"afterCrash,omitzero"` // the run before this one did not stop cleanly
}

// Key implements Record.
func (Meta) Key() string { return MetaKey }

// Message is a stored envelope. Seq orders all messages of a hub.
type Message struct {
	Seq uint64 `json:"seq"`
	envelope.Envelope
	Held        []envelope.PeerID `json:"held,omitempty"`       // those from whom a silent cohort kept it
	Undelivered string            `json:"undelivered,omitzero"` // why somebody was not sent it
}

// Key implements Record.
func (m *Message) Key() string { return MessageKey(m.Seq) }

// MessageKey returns the key of the message numbered seq.
func MessageKey(seq uint64) string { return MessagePrefix + sortable(seq) }

// Limit is the latest per-sender limit that a peer ran into.
type Limit struct {
	Peer   envelope.PeerID `json:"peer"`
	Reason string          `json:"reason"`
	Until  envelope.Millis `json:"until"`
}

// Key implements Record.
func (l Limit) Key() string { return LimitPrefix + string(l.Peer) }

// sortable writes n so that keys sort in numeric order.
func sortable(n uint64) string {
	const width = 12
	digits := strconv.FormatUint(n, 10)
	return strings.Repeat("0", max(0, width-len(digits))) + digits
}
