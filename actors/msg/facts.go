package msg

import (
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Facts is the address of the facts tracker.
var Facts = Address{Kind: "facts"}

// Assignment tells the facts tracker whose lines a task's are. One without an owner is no longer watched.
type Assignment struct {
	message
	Task  envelope.TaskID
	Owner envelope.PeerID
	State record.TaskState
	Paths []string
}

// Privacy says whether a PII task is open, during which nothing is observed.
type Privacy struct {
	message
	On bool
}

// ContextReset says that a peer's model has lost what it had seen.
type ContextReset struct {
	message
	Peer envelope.PeerID
	Why  string // empty after a compaction, which leaves the context path as it is
}

// Moved tells the facts tracker that a peer has attached in another work tree than before.
type Moved struct {
	message
	Peer   envelope.PeerID
	Linked string // empty for the project's root
}

// PathLost tells the facts tracker that a peer's hooks have been seen to fail.
type PathLost struct {
	message
	Peer envelope.PeerID
	Why  string
}

// PathChanged tells a peer how facts verifiably reach its model, or with Via empty that they do not.
type PathChanged struct {
	message
	Via control.Via
}

// Edited tells the board of files that an owner verifiably edited for a task.
type Edited struct {
	message
	Task  envelope.TaskID
	Paths []string
}

// Probe has a peer run the short turn by which its context path is verified.
type Probe struct{ message }

// ProbeOverdue ends the wait for a new session's context path.
type ProbeOverdue struct {
	message
	Peer       envelope.PeerID
	Generation string
}

// ReadbackTick has the facts tracker look for offers that stay unread.
type ReadbackTick struct{ message }

// CohortOver has the facts tracker let go of what it kept for the owners of an ended cohort.
type CohortOver struct {
	message
	Owners []envelope.PeerID
}

// ReleaseLines has the facts tracker stop watching the lines of tasks that need it no longer.
type ReleaseLines struct{ message }

// JudgeLosses has the facts tracker go on with losses for which one round had no room.
type JudgeLosses struct{ message }

// Observe is the job of reading part of the work tree. All run in the order asked, and their
// results are admitted in that order.
type Observe struct {
	ID     string
	Linked string // the work tree, unless it is the project's root
	// Paths are files, directories or globs, relative to that. Whatever leads outside
	// it, into a .git directory or to a denylisted file is left out of the result.
	Paths []string
}

// Failed implements Job.
func (o Observe) Failed(reason string) Message { return Observed{ID: o.ID, Failure: reason} }

// MaxListed is how many files one directory or glob stands for.
const MaxListed = 200

// Observed is the result of Observe.
type Observed struct {
	message
	ID       string
	Files    []FileState // each once: the paths that are files or absent, and what Listings name
	Listings []Listing   // the paths that are directories or globs
	Failure  string
}

// FileKind says what could be read of a file.
type FileKind int

// The kinds of file.
const (
	Absent FileKind = iota
	Text
	Opaque // binary, over control.MaxFileBytes, a link or a device
)

// FileState is a file as it was observed.
type FileState struct {
	Path string
	Kind FileKind
	Hash uint64 // of its bytes, or of what stands for them if it is too large; zero if it is absent
	Text string // with LF line endings
}

// Listing is the files below a directory or glob whose bytes differ from HEAD's: changed, staged or
// not, new and deleted.
type Listing struct {
	Path  string
	Files []string // sorted; MaxListed at most
	Rest  uint64   // a hash of the files that were cut, which changes with them; zero if none were
}

// Reinstate is the job of putting lost lines back, by change.Replay. It writes only if that succeeds.
type Reinstate struct {
	Call Call
	Case record.LostEdit
}

// Failed implements Job.
func (r Reinstate) Failed(reason string) Message { return Reinstated{Job: r, Failure: reason} }

// Reinstated is the result of Reinstate.
type Reinstated struct {
	message
	Job     Reinstate
	Failure string
}
