package claude

import (
	"context"
	"errors"
	"maps"
	"syscall"
	"time"

	"ahub/cmd/ahub/internal/earlyhook"
	"ahub/protocol/control"
)

const (
	watchInterval = 100 * time.Millisecond
	// settleTime is how long the hook or the transcript row that explains a turn's end may lag it.
	settleTime = 700 * time.Millisecond
	// readbackLimit is how long a readback is polled for outside a turn. Any later hook still finds it.
	readbackLimit = 30 * time.Second
)

// follow catches up with the transcript, and moves to the one that hook names if that is new.
// It fails if the hub cannot take what there is to recover.
func (s *session) follow(ctx context.Context, hook request) error {
	s.catchUp(ctx)
	if hook.at.Before(s.followedAt) { // a waiter from before a /clear, say
		return nil
	}
	s.followedAt, s.claudePID = hook.at, hook.claudePID
	if hook.Transcript == "" || hook.Transcript == s.transcript.Path {
		return nil
	}
	next := readback{tail: nearEnd(hook.Transcript)}
	if err := s.recover(ctx, &next); err != nil {
		return err
	}
	s.transcript = next
	// Nothing else tells a new hub of a turn in which the model thinks or one long tool runs.
	if hook.mode == earlyhook.Wait && !s.running && next.inTurn && s.activity().works() {
		s.begin(ctx, next.promptAt)
	}
	return nil
}

// recover reports what the end of a transcript proves about deliveries that an earlier hub or
// session lost sight of. The hub ignores those that it has settled.
func (s *session) recover(ctx context.Context, t *readback) error {
	for _, seen := range t.recent() {
		if _, err := call(ctx, s, control.Receipt{Delivery: seen.delivery, Outcome: seen.outcome}); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) catchUp(ctx context.Context) {
	deliveries, facts := s.transcript.readOn()
	for _, shown := range facts {
		s.readBack(ctx, shown)
	}
	for _, id := range deliveries {
		delete(s.expected, id)
		s.tell(ctx, control.Receipt{Delivery: id, Outcome: control.Received})
	}
}

// keepWatch polls for as long as something can happen that no hook would report.
func (s *session) keepWatch() {
	if s.watching || !s.needsWatch() {
		return
	}
	s.watching = true
	s.hooks.background(func(ctx context.Context) {
		ticker := time.NewTicker(watchInterval)
		defer ticker.Stop()
		for again := true; again; {
			select {
			case <-ticker.C:
				again = s.look(ctx)
			case <-ctx.Done():
				return
			}
		}
	})
}

func (s *session) needsWatch() bool {
	if !s.running {
		maps.DeleteFunc(s.expected, func(_ string, at time.Time) bool { return time.Since(at) > readbackLimit })
	}
	return s.transcript.Path != "" && (s.running || len(s.expected) > 0 || s.awaitsFact()) && !s.forgotten.Load()
}

// look polls once, and reports whether to do so again.
func (s *session) look(ctx context.Context) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	gone := s.claudePID > 0 && errors.Is(syscall.Kill(s.claudePID, 0), syscall.ESRCH)
	s.catchUp(ctx)
	s.noticeEnd(ctx)
	if s.running && !gone {
		s.noticeActivity(ctx)
	}
	s.watching = !gone && s.needsWatch()
	return s.watching
}

// noticeEnd ends a turn that was interrupted, according to the transcript. No hook follows Escape,
// nor a "No" at a permission prompt.
func (s *session) noticeEnd(ctx context.Context) {
	if end := s.transcript.end; s.running && !s.headless && end.Ending == control.EndInterrupted && !end.at.Before(s.activeAt) {
		s.endUnseen(ctx, end.TurnEnded)
	}
}

// noticeActivity reports what only Claude's activity file shows: a dialog that has been answered,
// an Escape before the model's first output, and an end whose hook did not get through.
func (s *session) noticeActivity(ctx context.Context) {
	now := s.activity()
	switch {
	case now.Status == statusBusy && s.dialog != nil && now.Since.Time().After(s.dialog.openedAt):
		s.dialog = nil
		s.tell(ctx, control.Progress{Stage: control.Working})
	case now.Status != statusIdle || time.Since(now.Since.Time()) < settleTime || time.Since(s.activeAt) < settleTime:
	case s.transcript.end.at.Before(s.activeAt):
		s.endUnseen(ctx, control.TurnEnded{Ending: control.EndInterrupted})
	default:
		s.endUnseen(ctx, s.transcript.end.TurnEnded)
	}
}

func (s *session) activity() activity { return readActivity(s.transcript.Path, s.claudePID) }

func (s *session) endUnseen(ctx context.Context, end control.TurnEnded) {
	end.Hooks = s.takeTimes()
	// If the store fails, the next look tries again.
	if _, err := call(ctx, s, end); control.CodeOf(err) != control.CodeStorage {
		s.running, s.dialog, s.endedAt = false, nil, time.Now()
	}
}
