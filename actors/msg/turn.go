package msg

import (
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// PrepareTurn asks for the snapshot that must precede a turn which the hub starts.
type PrepareTurn struct {
	message
	Peer     envelope.PeerID
	WorkTree string
}

// TurnPrepared answers PrepareTurn. The snapshot serves a turn that opens in the same round.
type TurnPrepared struct{ message }

// TurnOpened says that a peer has become busy.
type TurnOpened struct {
	message
	Peer     envelope.PeerID
	Name     string
	WorkTree string
	Private  bool // it is about PII, so nothing of it is recorded
}

// TurnWrote names files that an edit tool of a running turn reports having changed.
type TurnWrote struct {
	message
	Name  string
	Paths []string
}

// TurnClosed says that a turn is over.
type TurnClosed struct {
	message
	Name   string
	Native string // if its client can drop it from the model's context
	Ending string
	Tokens int64
}

// AwaitSnapshots has a call answered once the snapshots of a peer's turns are taken. A hook that
// waits for this keeps its agent from changing files on the wrong side of one.
type AwaitSnapshots struct {
	message
	Peer envelope.PeerID
	Call Call
}

// Working says whether a task is in progress, and with whom.
type Working struct {
	message
	Task  envelope.TaskID
	Owner envelope.PeerID // empty if it is not in progress
}

// Touched tells the board which files a turn is known to have changed.
type Touched struct {
	message
	Turn  record.TurnLog
	Files []string
}

// Collided tells the board of files that changed while two turns ran, either of which may have done it.
type Collided struct {
	message
	Turns [2]record.TurnLog
	Files []string
}

// RevertContext has a peer's adapter drop a native turn from its model's context.
type RevertContext struct {
	message
	Native string
}

// Snapshot is the job of recording a work tree. Those of one peer run in the order asked.
type Snapshot struct {
	Peer     envelope.PeerID
	WorkTree string
	Turn     string // empty for a turn that has not opened yet
	Since    string // an earlier snapshot to compare with, at a turn's end
	Round    uint64 // in which it was asked for, if Turn is empty
}

// Failed implements Job.
func (s Snapshot) Failed(reason string) Message { return Snapshotted{Job: s, Failure: reason} }

// Snapshotted is the result of Snapshot.
type Snapshotted struct {
	message
	Job     Snapshot
	ID      string
	Changed []string // since Job.Since, sorted
	Ms      int64
	Failure string
}

// Restore is the job of taking the files that differ between two snapshots from After back to
// Before. It changes nothing unless each of them still is as it was After.
type Restore struct {
	Call          Call
	Turn          string
	WorkTree      string
	Before, After string
	Apply         bool // or only look
	Context       bool
}

// Failed implements Job.
func (r Restore) Failed(reason string) Message { return Restored{Job: r, Failure: reason} }

// Restored is the result of Restore.
type Restored struct {
	message
	Job          Restore
	Files        []string
	ChangedSince []string // those of Files that stood in the way
	Failure      string
}
