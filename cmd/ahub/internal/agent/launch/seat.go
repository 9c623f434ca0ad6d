package launch

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"ahub/cmd/ahub/internal/seat"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// seatRecord keeps a launch's seat.Record up to date.
type seatRecord struct {
	mu     sync.Mutex
	shelf  *seat.Shelf
	record seat.Record
	warned bool
}

// update saves the record if change reports a change. The agent runs on without one.
func (s *seatRecord) update(change func(*seat.Record) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shelf == nil || !change(&s.record) {
		return
	}
	s.record.NoteFiles()
	if err := s.shelf.Save(s.record); err != nil && !s.warned {
		s.warned = true
		warn("`ahub observe` will know less of this agent: " + err.Error())
	}
}

func (s *Session) takeSeat(kind record.PeerKind) {
	s.seat.shelf = seat.NewShelf(s.Project)
	s.seat.shelf.Prune()
	s.seat.update(func(r *seat.Record) bool {
		*r = seat.Record{
			Peer: s.Hub.Peer(), Kind: kind, Session: s.Hub.Session(), Dir: s.Dir,
			Launcher: seat.Identify(int32(os.Getpid())), StartedAt: envelope.At(time.Now()),
		}
		return true
	})
}

// EnterTranscript notes the file in which the agent records its session, from the given time on.
func (s *Session) EnterTranscript(path string, since time.Time) {
	s.seat.update(func(r *seat.Record) bool { return r.Enter(path, since) })
}

// capturingFirst returns a context that ends after ctx, once the processes that it will end are on record.
func (s *Session) capturingFirst(ctx context.Context) context.Context {
	captured, end := context.WithCancelCause(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() {
		s.beginEnd(errors.Is(context.Cause(ctx), errStopped))
		end(context.Cause(ctx))
	})
	return captured
}

// beginEnd captures the processes whose absence will prove the end. Only the first call counts.
func (s *Session) beginEnd(stopped bool) {
	s.seat.update(func(r *seat.Record) bool {
		if r.End.At != 0 {
			return false
		}
		r.End = seat.End{At: envelope.At(time.Now()), Stopped: stopped, Tree: descendants(nil)}
		return true
	})
}

// leaveSeat is saved before the peer goes offline, since `ahub stop` returns then.
func (s *Session) leaveSeat() {
	s.seat.update(func(r *seat.Record) bool {
		if r.End.LeftAt = envelope.At(time.Now()); r.End.Gone() {
			r.End.GoneAt, r.End.Tree = r.End.LeftAt, nil
		}
		return true
	})
}
