package facts

import (
	"fmt"
	"slices"

	"ahub/actors/change"
	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

func (a *Actor) lostCase(id uint64) *record.LostEdit {
	if at := slices.IndexFunc(a.alarm.cases, func(lost *record.LostEdit) bool { return lost.ID == id }); at >= 0 {
		return a.alarm.cases[at]
	}
	return nil
}

func (a *Actor) restore(s *engine.Step, call msg.Call, id uint64) *control.Error {
	switch lost := a.lostCase(id); {
	case lost == nil:
		return control.Refusef("there is no lost edit %d; `ahub lost` lists them", id)
	case lost.Restored():
		return control.Refusef("lost edit %d has been restored already", id)
	case lost.Restore != nil && lost.Restore.Status == record.IntentPending:
		return control.Errorf(control.CodeWait, "lost edit %d is being restored", id)
	default:
		lost.Restore = new(record.NewIntent(s.Run()))
		s.Put(lost)
		s.Start(msg.Reinstate{Call: call, Case: record.LostEdit{OwnLines: lost.OwnLines, ID: id}})
		return nil
	}
}

func (a *Actor) reinstated(s *engine.Step, m msg.Reinstated) {
	was := m.Job.Case
	if lost := a.lostCase(was.ID); lost != nil && lost.Restore != nil {
		lost.Restore.Receive(m.Failure == "")
		s.Put(lost)
	}
	outcome := control.Restoration{Path: was.File(), Restored: m.Failure == "", Why: m.Failure}
	if outcome.Restored {
		s.Mark(msg.MarkEditRestored)
		s.Noticef("LOST", "lost edit %d is restored in %q", was.ID, was.File())
		if a.guarded(&was.OwnLines) && !a.private {
			a.follow(s, &was.OwnLines, was.Path, was.Lines)
		}
	} else {
		hunks := was.Hunks
		if len(change.Missing(change.Squeeze(change.Format(hunks)), was.Lines)) > 0 { // there was no room for all of them
			hunks = []record.Hunk{{Line: 1, New: was.Lines}}
		}
		outcome.Patch = fmt.Sprintf("--- a/%s\n+++ b/%s\n%s", was.Path, was.Path, change.Format(hunks))
	}
	s.Reply(m.Job.Call, outcome)
}

// mayReturn reports whether a case's lines would matter again if they came back, as from a stash.
func (a *Actor) mayReturn(lost *record.LostEdit) bool {
	return !lost.Restored() && a.guarded(&lost.OwnLines) && a.linesOf(lost.Task, spotOf(&lost.OwnLines)) == nil
}

// watchReturned takes up the lines of the cases whose files have just been seen to have them all again.
func (a *Actor) watchReturned(s *engine.Step) {
	room := linesRoomBytes
	for _, lost := range slices.Backward(a.alarm.cases) {
		f := a.files[spotOf(&lost.OwnLines)]
		if room > 0 && f != nil && f.observedAt == a.clock && a.mayReturn(lost) && len(change.Missing(change.Squeeze(f.current.text), lost.Lines)) == 0 {
			room -= weigh(&lost.OwnLines)
			a.follow(s, &lost.OwnLines, lost.Path, lost.Lines)
		}
	}
}
