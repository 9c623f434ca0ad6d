// Package report sums up a hub's events, in memory that does not grow with their number.
package report

import (
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Scope is what a report's usage stands for.
const Scope = "Usage covers recorded calls only, not a whole account or bill. No price is derived."

// Report is what happened in a stretch of history. A nil number is unknown, which is not zero.
type Report struct {
	Since   string `json:"since,omitzero"`
	From    string `json:"from,omitzero"` // the earliest event
	To      string `json:"to,omitzero"`
	Events  int    `json:"events"`
	Damaged int    `json:"damagedLines"`
	// Partial says that there were too many distinct names or tasks to break all of them down.
	Partial bool `json:"partial"`

	Peers      []*Peer   `json:"peers"`
	Usage      []*Usage  `json:"usage"`
	UsageScope string    `json:"usageScope"`
	Messages   Messages  `json:"messages"`
	Overlaps   Overlaps  `json:"overlaps"`
	Conflicts  int       `json:"conflicts"`
	LostEdits  LostEdits `json:"lostEdits"`
	TaskEvents Counts    `json:"taskEvents"`
	Approvals  Counts    `json:"approvals"`
	Quotas     []*Quota  `json:"quotas"`
}

// Counts says how often each name came up.
type Counts map[string]int

// Peer is the work of one peer.
type Peer struct {
	ID          envelope.PeerID `json:"peer"`
	Turns       int             `json:"turns"`
	Endings     Counts          `json:"endings"`
	BusyMinutes float64         `json:"busyMinutes"` // of the turns that ended
	Calls       int             `json:"calls"`
	Tokens      Counter         `json:"tokens"`
	// SeveralProviders says that Tokens has no sum, because only each Usage has a meaningful one.
	SeveralProviders bool `json:"severalProviders,omitzero"`

	busyMs  int64
	running bool
}

// Usage is a peer's recorded calls of one provider, as read from one source.
type Usage struct {
	Account
	Calls           int     `json:"calls"`
	Input           Counter `json:"inputTokens"`
	Output          Counter `json:"outputTokens"`
	CacheRead       Counter `json:"cacheReadTokens"`
	CacheWrite      Counter `json:"cacheWriteTokens"`
	Total           Counter `json:"totalTokens"`
	RequestedModels Counts  `json:"requestedModels"` // leaves out the calls that named none
	ServedModels    Counts  `json:"servedModels"`

	counted bool // some call had a counter
}

// Account is what may be added up.
type Account struct {
	Peer     envelope.PeerID `json:"peer"`
	Source   string          `json:"source"`
	Provider string          `json:"provider,omitzero"`
}

// Counter is a sum, and its coverage.
type Counter struct {
	Sum   *int64 `json:"sum"`
	Calls int    `json:"calls"` // those that reported it
}

func (c *Counter) add(n *int64) {
	if n == nil {
		return
	}
	if c.Sum == nil {
		c.Sum = new(int64)
	}
	*c.Sum += *n
	c.Calls++
}

// Messages is what the bus took, and what became of those that did not arrive.
type Messages struct {
	Total         int            `json:"total"`
	Dropped       Counts         `json:"dropped"`
	Stale         int            `json:"stale"`
	HeldBack      int            `json:"heldBack"`
	Overflow      int            `json:"overflow"`
	Undeliverable int            `json:"undeliverable"`
	AboutTasks    int            `json:"aboutTasks"`
	Tasks         int            `json:"tasks"` // how many those are about
	BusiestTasks  []TaskMessages `json:"busiestTasks"`
}

// TaskMessages counts the messages about one task.
type TaskMessages struct {
	Task     envelope.TaskID `json:"task"`
	Messages int             `json:"messages"`
}

// Overlaps counts the warnings, and the distinct pairs of tasks that they named.
type Overlaps struct {
	Warnings   int    `json:"warnings"`
	Pairs      int    `json:"pairs"`
	MostWarned []Pair `json:"mostWarned"`
}

// Pair is two tasks that overlapped, the older first.
type Pair struct {
	Tasks    [2]envelope.TaskID `json:"tasks"`
	Warnings int                `json:"warnings"`
}

// LostEdits counts the alarms, and the lines that they were about.
type LostEdits struct {
	Cases int `json:"cases"`
	Lines int `json:"lines"`
}

// Quota is the readings of one window of a peer's.
type Quota struct {
	Peer     envelope.PeerID `json:"peer"`
	Window   record.WindowID `json:"window"` // empty for readings that named none
	Readings int             `json:"readings"`
	Hard     int             `json:"hard"` // readings at which the provider refused already
	Peak     *float64        `json:"peak"`
	Last     *float64        `json:"last"`
	ResetsAt envelope.Millis `json:"resetsAt,omitzero"`
}
