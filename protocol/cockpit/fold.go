package cockpit

import (
	"cmp"
	"slices"

	"ahub/protocol/codec"
)

// Outcome is what a fold did with a frame.
type Outcome int

// The outcomes.
const (
	Applied   Outcome = iota
	Counted           // its kind is unknown, but its place in the stream is taken
	Discarded         // it is of another connection, or repeated, or early
	Rejected          // it is unreadable, or of another protocol
)

// Counters say how a fold has fared.
type Counters struct{ Applied, Counted, Discarded, Refused, Resyncs, Gapped int }

// Fold builds a board from frames. The zero Fold is empty and unbound. It does not know which
// socket a frame came on: Cockpit keeps those of abandoned ones away from it.
type Fold struct {
	Generation  int  // only for display unless Bound
	Bound       bool // to the connection whose hello it last applied
	LastSeq     int  // while Bound
	NeedsResync bool
	SnapshotAt  Time
	AppliedAt   Time
	Counters

	board *Snapshot // its tasks and runs are sorted
}

// FoldFrom returns a fold that retains a board which came over HTTP.
func FoldFrom(board Snapshot) Fold {
	f := Fold{Generation: board.Generation, NeedsResync: true, AppliedAt: board.GeneratedAt, Counters: Counters{Applied: 1}}
	f.replace(board)
	return f
}

// Board returns the board with its tasks by number and its runs by id, or nil if there is none yet.
// Later frames do not change it.
func (f *Fold) Board() *Snapshot {
	if f.board == nil {
		return nil
	}
	board := *f.board
	board.Tasks, board.Runs, board.Governance.Pending = slices.Clone(board.Tasks), slices.Clone(board.Runs), slices.Clone(board.Governance.Pending)
	return &board
}

// Unbind forgets the connection, and keeps the board and the counters.
func (f *Fold) Unbind() { f.Bound, f.LastSeq, f.NeedsResync = false, 0, true }

// Resync returns the frame that asks for a snapshot. Unbound, it has the generation 0, on which a server hangs up.
func (f *Fold) Resync() Resync {
	if !f.Bound {
		return Resync{Kind: KindResync}
	}
	return Resync{Kind: KindResync, Generation: f.Generation, LastSeq: new(f.LastSeq)}
}

// Apply takes one frame. If it says to ask, Resync is to be sent.
func (f *Fold) Apply(r Reading) (outcome Outcome, ask bool) {
	outcome, ask = f.take(r)
	*[...]*int{Applied: &f.Applied, Counted: &f.Counted, Discarded: &f.Discarded, Rejected: &f.Refused}[outcome]++
	if outcome == Applied {
		f.AppliedAt = r.At
	}
	if ask {
		f.NeedsResync = true
		f.Resyncs++
	}
	return outcome, ask
}

func (f *Fold) take(r Reading) (outcome Outcome, ask bool) {
	switch {
	case r.Legibility == Unreadable:
		return Rejected, false
	case r.Kind == KindHello:
		return f.hello(r.Frame), false
	case !f.Bound || r.Generation != f.Generation || r.Seq <= f.LastSeq:
		return Discarded, false
	case r.Legibility == UnknownKind:
		return Counted, f.advance(r.Seq)
	case r.Kind == KindSnapshot:
		return f.snapshot(r.Frame), false
	case f.board == nil:
		f.advance(r.Seq)
		return Discarded, true
	case f.board.apply(r.Frame) != nil: // it is as good as lost, which the next frame would show
		return Rejected, true
	default:
		return Applied, f.advance(r.Seq)
	}
}

func (f *Fold) advance(seq int) (gapped bool) {
	gap := seq - f.LastSeq - 1
	f.LastSeq, f.Gapped = seq, f.Gapped+gap
	return gap > 0
}

func (f *Fold) hello(frame Frame) Outcome {
	var hello Hello
	if codec.Unmarshal(frame.Payload, &hello) != nil || hello.Protocol != Protocol {
		return Rejected
	}
	if f.Bound && frame.Generation <= f.Generation {
		return Discarded
	}
	f.Bound, f.Generation, f.LastSeq, f.NeedsResync = true, frame.Generation, frame.Seq, true
	if f.board != nil {
		f.board.Protocol, f.board.Repo, f.board.Generation = hello.Protocol, hello.Repo, frame.Generation
	}
	return Applied
}

func (f *Fold) snapshot(frame Frame) Outcome {
	var board Snapshot
	if codec.Unmarshal(frame.Payload, &board) != nil {
		return Rejected
	}
	if board.Generation != f.Generation {
		return Discarded
	}
	f.replace(board)
	f.advance(frame.Seq)
	f.NeedsResync = false
	return Applied
}

func (f *Fold) replace(board Snapshot) {
	board.Tasks, board.Runs = slices.SortedStableFunc(slices.Values(board.Tasks), byNumber), slices.SortedStableFunc(slices.Values(board.Runs), byID)
	board.Governance.Pending = slices.Clone(board.Governance.Pending)
	f.board, f.SnapshotAt = &board, board.GeneratedAt
}

func byNumber(a, b Task) int { return cmp.Compare(a.Number, b.Number) }

func byID(a, b Run) int { return cmp.Compare(a.ID, b.ID) }

func (b *Snapshot) apply(delta Frame) error {
	pending := &b.Governance.Pending
	switch delta.Kind {
	case KindTaskUpserted:
		return with(delta, func(task Task) { upsert(&b.Tasks, task, byNumber) })
	case KindTaskRemoved:
		return with(delta, func(gone Removal) {
			b.Tasks = slices.DeleteFunc(b.Tasks, func(task Task) bool { return task.Number == gone.Number })
		})
	case KindRunUpserted:
		return with(delta, func(run Run) { upsert(&b.Runs, run, byID) })
	case KindGovernanceChanged:
		return with(delta, func(governance Governance) { b.Governance = governance })
	case KindApprovalRequested:
		return with(delta, func(approval Approval) {
			if at := slices.IndexFunc(*pending, func(other Approval) bool { return other.ID == approval.ID }); at >= 0 {
				(*pending)[at] = approval
			} else {
				*pending = append(*pending, approval)
			}
		})
	case KindApprovalResolved:
		return with(delta, func(resolution Resolution) {
			*pending = slices.DeleteFunc(*pending, func(other Approval) bool { return other.ID == resolution.ID })
		})
	default:
		return with(delta, func(changed Anomalies) { b.Complete, b.Anomalies = changed.Complete, changed.Anomalies })
	}
}

func with[Payload any](frame Frame, use func(Payload)) error {
	var payload Payload
	err := codec.Unmarshal(frame.Payload, &payload)
	if err == nil {
		use(payload)
	}
	return err
}

func upsert[T any](sorted *[]T, item T, order func(a, b T) int) {
	if at, found := slices.BinarySearchFunc(*sorted, item, order); found {
		(*sorted)[at] = item
	} else {
		*sorted = slices.Insert(*sorted, at, item)
	}
}
