package record

import (
	"slices"

	"ahub/protocol/envelope"
)

// CohortID numbers a cohort, from 1.
type CohortID int

// Cohort is the owners of overlapping tasks, until all of them have settled.
type Cohort struct {
	ID     CohortID `json:"id"`
	Silent bool     `json:"silent"`
	Lifted string   `json:"lifted,omitzero"` // why it is silent no more
	// Revision grows with every change of members or owners, every withdrawn intent, and a lift.
	Revision    int          `json:"revision"`
	Members     []Member     `json:"members"`
	Held        []HeldNotice `json:"held"`
	Integration *Integration `json:"integration,omitzero"`
}

// Key implements Record.
func (c *Cohort) Key() string { return CohortPrefix + sortable(uint64(c.ID)) }

// Member returns the member that is task id, or nil.
func (c *Cohort) Member(id envelope.TaskID) *Member {
	if at := slices.IndexFunc(c.Members, func(m Member) bool { return m.Task == id }); at >= 0 {
		return &c.Members[at]
	}
	return nil
}

// Owners returns the distinct owners of the members.
func (c *Cohort) Owners() (owners []envelope.PeerID) {
	for _, m := range c.Members {
		if !slices.Contains(owners, m.Owner) {
			owners = append(owners, m.Owner)
		}
	}
	return owners
}

// Member is a task in a cohort, as long as one peer owns it.
type Member struct {
	Task  envelope.TaskID `json:"task"`
	Owner envelope.PeerID `json:"owner"`
	Open  bool            `json:"open"`
	// Intent says that its done has been called, and Stopped that its owner has been between turns since.
	Intent  bool `json:"intent"`
	Stopped bool `json:"stopped"`
	// Settled says that its owner has been between turns since the task closed. That is never undone.
	Settled bool `json:"settled"`
	Work    Work `json:"work,omitzero"`
	// Wrote lists the files that its owner's edit tools have reported, verified or not, until it settled.
	Wrote []string `json:"wrote,omitempty"`
}

// Work is what a member's task is about. It is kept only in turn-free mode.
type Work struct {
	Paths      []string `json:"paths,omitempty"`
	Edited     []string `json:"edited,omitempty"` // by its owner's edit tools, until it settled
	Plan       string   `json:"plan,omitzero"`
	Signatures []string `json:"signatures,omitempty"`
	Summary    string   `json:"summary,omitzero"`
}

// HeldNotice is a completed-change notice that a silent cohort keeps from a member.
type HeldNotice struct {
	ID   string          `json:"id"`
	To   envelope.PeerID `json:"to"`
	Task envelope.TaskID `json:"task"` // the recipient's
	From envelope.TaskID `json:"from"` // the finished one
	Body string          `json:"body"`
	// Carried says that an integration request has told of it. It ends when that is acknowledged.
	Carried bool `json:"carried,omitzero"`
}

// Integration is the last member's check of its work against the others', for one revision.
type Integration struct {
	Task     envelope.TaskID  `json:"task"`
	Revision int              `json:"revision"`
	State    IntegrationState `json:"state"`
	Requests int              `json:"requests"`
	AskedAt  envelope.Millis  `json:"askedAt"`
	Target   string           `json:"target,omitzero"` // a hash of the files as they were then
	Fact     string           `json:"fact,omitzero"`   // the offer that went with the request
}

// IntegrationState is where an integration stands.
type IntegrationState string

// The states of an integration.
const (
	IntegrationRequested  IntegrationState = "requested"
	Integrated            IntegrationState = "integrated"
	IntegrationUnresolved IntegrationState = "unresolved"
)
