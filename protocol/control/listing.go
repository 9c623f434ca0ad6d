package control

import (
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// GetStatus asks how the hub is doing.
type GetStatus struct{ repeatable[Status] }

// Op implements Command.
func (GetStatus) Op() string { return "status" }

// Status is the hub at a glance.
type Status struct {
	result
	PID          int             `json:"pid"`
	Version      string          `json:"version"`
	Build        string          `json:"build"` // tells one binary from another of the same version
	Protocol     int             `json:"protocol"`
	Coordination string          `json:"coordination"`
	Root         string          `json:"cwd"`
	Run          int             `json:"run"`
	StartedAt    envelope.Millis `json:"startedAt"`
	// Crashed says that the run before this one did not stop cleanly.
	Crashed      bool                     `json:"crashed"`
	StorageError string                   `json:"storageError,omitzero"`
	RoutingError string                   `json:"routingError,omitzero"` // why routing.toml is not in force
	Uncommitted  []Uncommitted            `json:"uncommitted"`
	Approvals    []record.Permission      `json:"approvals"` // for an agent, without their payloads
	Budgets      Budgets                  `json:"budgets"`
	NeedsReview  []Row                    `json:"needsReview"` // without message bodies
	LostEdits    []LostEdit               `json:"lostEdits"`   // unrestored alarms of unfinished tasks, without their lines
	Peers        []PeerStatus             `json:"peers"`
	Tasks        map[record.TaskState]int `json:"tasks"`

	Unattended bool        `json:"unattended,omitzero"` // the hub allows every action unasked
	Failpoints bool        `json:"failpoints,omitzero"` // the hub was started with them on
	Armed      []Failpoint `json:"armedFailpoints,omitempty"`
}

// Uncommitted is the uncommitted files that an unfinished task changed or claims.
type Uncommitted struct {
	Owner envelope.PeerID `json:"owner"`
	Task  envelope.TaskID `json:"task"`
	Files []string        `json:"files"`
}

// PeerStatus is one peer at a glance.
type PeerStatus struct {
	ID              envelope.PeerID  `json:"id"`
	Kind            record.PeerKind  `json:"kind"`
	State           record.PeerState `json:"state"`
	WorkTree        string           `json:"workTree,omitzero"` // unless it is the main one
	Headless        bool             `json:"headless"`
	Paused          bool             `json:"paused"`
	QuotaPaused     bool             `json:"quotaPaused,omitzero"`
	ContextPath     string           `json:"contextPath,omitzero"` // how facts verifiably reach it: "hook", "steer" or "result"
	Failing         bool             `json:"failing"`
	Queued          int              `json:"queued"`
	QueuedImportant int              `json:"queuedImportant"`
	OldestQueuedAt  envelope.Millis  `json:"oldestQueuedAt,omitzero"`
	Unconfirmed     int              `json:"unconfirmed"` // deliveries with no evidence of arrival yet
	LiveAccepted    int              `json:"liveAccepted"`
	NeedsReview     int              `json:"needsReview"`
	Turn            string           `json:"turn,omitzero"`
	Waiting         string           `json:"waiting,omitzero"` // the prompt at which it waits for a person
	Quiet           bool             `json:"quiet,omitzero"`   // its turn has shown no sign of life
	Limit           *record.Limit    `json:"limit,omitzero"`   // the limit that holds it back now
}

// ListQueue asks for the journal, oldest row first.
type ListQueue struct {
	repeatable[Rows]
	Peer envelope.PeerID `json:"peer,omitzero"`
	Open bool            `json:"open,omitzero"` // leave out the settled rows
	// Newest, unless it is zero, is how many settled rows to list.
	Newest int `json:"newest,omitzero"`
}

// Op implements Command.
func (ListQueue) Op() string { return "list_queue" }

// Rows is a list of journal rows.
type Rows struct {
	result
	Rows  []Row `json:"rows"`
	Older int   `json:"older,omitzero"` // the settled rows that Newest left out
}

// ShowRow asks for one journal row.
type ShowRow struct {
	repeatable[Row]
	Row string `json:"row"`
}

// Op implements Command.
func (ShowRow) Op() string { return "show_row" }

// Row is a journal row with its messages.
type Row struct {
	result
	ID         string              `json:"id"`
	Peer       envelope.PeerID     `json:"peer"`
	State      record.RowState     `json:"state"`
	Revision   uint64              `json:"revision"`
	CreatedAt  envelope.Millis     `json:"createdAt"`
	UpdatedAt  envelope.Millis     `json:"updatedAt"`
	Originals  []envelope.Envelope `json:"originals"`
	Digest     string              `json:"digest,omitzero"`
	Reason     string              `json:"reason,omitzero"`
	Attempt    int                 `json:"attempt,omitzero"`
	PreviousID string              `json:"previousId,omitzero"`
	Route      record.Route        `json:"route,omitzero"`
	Intent     record.IntentStatus `json:"intent,omitzero"`
	Resolution *record.Resolution  `json:"resolution,omitzero"`
}
