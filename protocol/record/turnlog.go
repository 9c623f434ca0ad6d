package record

import (
	"slices"

	"ahub/protocol/envelope"
)

// TurnLog is what one turn did to its work tree, as two snapshots tell.
type TurnLog struct {
	Seq       uint64            `json:"seq"`
	Name      string            `json:"name"`
	Peer      envelope.PeerID   `json:"peer"`
	Native    string            `json:"native,omitzero"`
	WorkTree  string            `json:"workTree,omitzero"`
	Tasks     []envelope.TaskID `json:"tasks,omitempty"` // its peer's, in progress at any time in it
	StartedAt envelope.Millis   `json:"startedAt"`
	EndedAt   envelope.Millis   `json:"endedAt,omitzero"`
	Ending    string            `json:"ending,omitzero"` // unless it completed
	Tokens    int64             `json:"tokens,omitzero"`

	Before     string `json:"before,omitzero"`
	After      string `json:"after,omitzero"`
	SnapshotMs int64  `json:"snapshotMs,omitzero"`
	Finished   bool   `json:"finished,omitzero"` // it has ended, and nothing more will be learned of Files
	Unknown    string `json:"unknown,omitzero"`  // why its changes cannot be told
	// Files lists what differs between the snapshots, whoever changed it. FileCount is larger if it was cut.
	Files     []string `json:"files,omitempty"`
	FileCount int      `json:"fileCount,omitzero"`
	Wrote     []string `json:"wrote,omitempty"` // what its own edit tools reported

	Concurrent []envelope.PeerID `json:"concurrent,omitempty"` // peers whose turns overlapped it
	Awaiting   []string          `json:"awaiting,omitempty"`   // those of their turns that have not finished
	Shared     []SharedFile      `json:"shared,omitempty"`     // what changed during those that have
	Blind      bool              `json:"blind,omitzero"`       // one of them has changes that cannot be told

	Undo *Intent `json:"undo,omitzero"`
}

// SharedFile is a file that changed during somebody else's overlapping turn.
type SharedFile struct {
	Path  string `json:"path"`
	Wrote bool   `json:"wrote,omitzero"` // and their edit tool reported it
}

// Key implements Record.
func (t *TurnLog) Key() string { return RecentTurnKey(t.Seq) }

// RecentTurnKey returns the key of a turn that can be listed and undone.
func RecentTurnKey(seq uint64) string { return RecentTurnPrefix + sortable(seq) }

// KeptTurn is a turn that is stored only for the diffs of its tasks.
type KeptTurn struct{ TurnLog }

// Key implements Record.
func (t *KeptTurn) Key() string { return KeptTurnKey(t.Seq) }

// KeptTurnKey returns the key of a KeptTurn.
func KeptTurnKey(seq uint64) string { return KeptTurnPrefix + sortable(seq) }

// Undone reports whether the turn's changes were taken back.
func (t *TurnLog) Undone() bool { return t.Undo != nil && t.Undo.Status == IntentSent }

// Sort divides files that changed during the turn into those that are its own and those that
// nobody can tell. The rest are another turn's.
func (t *TurnLog) Sort(changed []string) (own, uncertain []string) {
	shared := make(map[string]SharedFile, len(t.Shared))
	for _, file := range t.Shared {
		shared[file.Path] = file
	}
	for _, path := range changed {
		switch other, overlapped := shared[path]; {
		case slices.Contains(t.Wrote, path) || !overlapped && !t.Blind && len(t.Awaiting) == 0:
			own = append(own, path)
		case !other.Wrote:
			uncertain = append(uncertain, path)
		}
	}
	return own, uncertain
}

// TaskTurn says that a turn worked on a task.
type TaskTurn struct {
	Task envelope.TaskID `json:"task"`
	Turn uint64          `json:"turn"`
}

// Key implements Record.
func (t TaskTurn) Key() string { return TaskTurnPrefixOf(t.Task) + sortable(t.Turn) }

// TaskTurnPrefixOf returns the prefix of the turns of task id.
func TaskTurnPrefixOf(id envelope.TaskID) string { return TaskTurnPrefix + sortable(uint64(id)) + "/" }
