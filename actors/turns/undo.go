package turns

import (
	"fmt"
	"slices"
	"strings"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

func (a *Actor) undo(s *engine.Step, call msg.Call, undo control.Undo) *control.Error {
	turn := a.named(strings.TrimSpace(undo.Turn))
	if turn == nil {
		return control.Refusef("there is no turn %q among the recent ones; `ahub turns` lists them", envelope.Clip(undo.Turn, 80))
	}
	if why := a.obstacle(turn, undo.Context); why != "" {
		return control.Refusef("%s cannot be undone: %s", turn.Name, why)
	}
	if undo.Apply {
		turn.Undo = new(record.NewIntent(s.Run()))
		s.Put(turn)
	}
	s.Start(msg.Restore{
		Call: call, Turn: turn.Name, WorkTree: turn.WorkTree, Before: turn.Before, After: turn.After, Apply: undo.Apply, Context: undo.Context,
	})
	return nil
}

func (a *Actor) obstacle(turn *record.TurnLog, context bool) string {
	var shared []string
	for _, file := range turn.Shared {
		if slices.Contains(turn.Files, file.Path) {
			shared = append(shared, file.Path)
		}
	}
	isLater := func(other *record.TurnLog) bool { return other.Peer == turn.Peer && other.Seq > turn.Seq }
	switch {
	case !turn.Finished:
		return "it is still running; wait for its end"
	case turn.Undone():
		return "it is undone already"
	case turn.Undo != nil && turn.Undo.Status == record.IntentPending:
		return "an undo of it is under way"
	case turn.Unknown != "":
		return turn.Unknown
	case len(turn.Awaiting) > 0:
		return fmt.Sprintf("the overlapping turn %s is still running, and may have made these changes; wait for its end", turn.Awaiting[0])
	case turn.Blind || len(turn.Shared) > 0 && turn.FileCount > len(turn.Files):
		return "a turn that overlapped it has changes that cannot be told from its own; restore the files by hand"
	case len(shared) > 0:
		return "somebody else was at work while these changed, so restore them by hand: " + listed(shared)
	case context && (turn.Native == "" || slices.ContainsFunc(a.log, isLater)):
		return "--context takes the latest turn of an idle Codex; leave it out to restore the files alone"
	}
	return ""
}

func (a *Actor) restored(s *engine.Step, m msg.Restored) {
	job, turn := m.Job, a.named(m.Job.Turn)
	restored := job.Apply && m.Failure == "" && len(m.ChangedSince) == 0
	if turn != nil && job.Apply && turn.Undo != nil {
		receipt := *turn.Undo // the board may have a copy of the turn, which shares the old one
		receipt.Receive(restored)
		turn.Undo = &receipt
		s.Put(turn)
	}
	if turn != nil && restored {
		a.announceUndo(s, turn, m)
	}
	switch {
	case m.Failure != "":
		s.Refuse(job.Call, control.Refusef("%s was not undone: %s", job.Turn, m.Failure))
	case len(m.ChangedSince) > 0:
		s.Refuse(job.Call, control.Refusef("%s cannot be undone, since that would overwrite later work in: %s; nothing was changed",
			job.Turn, listed(m.ChangedSince)))
	default:
		s.Reply(job.Call, control.Undone{Turn: job.Turn, Applied: restored, Files: m.Files})
	}
}

func (a *Actor) announceUndo(s *engine.Step, turn *record.TurnLog, m msg.Restored) {
	for _, running := range a.unfinished("", turn.WorkTree) {
		shareFiles(running, bounded(m.Files), func(string) bool { return true }) // these changes are not that turn's
		s.Put(running)
	}
	s.Mark(msg.MarkUndone)
	s.Noticef("UNDO", "%s was undone: %d file(s) restored", turn.Name, len(m.Files))
	s.Send(msg.Peer(turn.Peer), msg.Preface{Line: fmt.Sprintf("The user undid your turn %s; %d file(s) are as they were before it.", turn.Name, len(m.Files))})
	if m.Job.Context {
		s.Send(msg.Peer(turn.Peer), msg.RevertContext{Native: turn.Native})
	}
}

func listed(paths []string) string { return envelope.Clip(strings.Join(paths, ", "), 1000) }
