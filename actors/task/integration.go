package task

import (
	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// intend asks whether a done may count, which in turn-free mode its cohort decides.
func (a *Actor) intend(s *engine.Step, cause msg.Cause, checked bool) {
	intent := msg.Intend{Cause: cause, Task: a.task.ID, Entry: a.task.Entries, Checked: checked}
	if !a.settings.TurnFree {
		a.verdict(s, msg.Verdict{Intend: intent})
		return
	}
	a.amended = true // the cohort needs the summary and the paths that came with the done
	a.askBoard(s, intent)
}

func (a *Actor) verdict(s *engine.Step, m msg.Verdict) {
	t := &a.task
	switch {
	case m.Checked:
		a.countCheck(s, m)
	case m.Entry != t.Entries:
		s.Refuse(m.Call, control.Errorf(control.CodeWait, "task #%d changed meanwhile; call done again", t.ID))
	case m.Event == record.TaskIntegrationRequested:
		if !m.Repeat {
			a.record(s, m.By, m.Event, "")
		}
		a.reply(s, m.Cause, m.Text)
	default:
		if m.Event != "" {
			a.record(s, m.By, m.Event, m.Text)
		}
		m.Remark = m.Text
		if command := a.settings.Checks.For(t.Class); command != "" {
			a.startCheck(s, m.Cause, command)
		} else {
			a.askBoard(s, msg.FindReviewer{Cause: m.Cause, Task: *t})
		}
	}
}

func (a *Actor) unresolved(s *engine.Step, why string) {
	if a.task.State == record.InProgress {
		a.record(s, envelope.Hub, record.TaskIntegrationUnresolved, why)
	}
}
