package ledger

import (
	"cmp"
	"fmt"
	"slices"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
	"ahub/scenarios/cooperbench/manifest"
	"ahub/scenarios/cooperbench/native"
	"ahub/scenarios/cooperbench/study"
)

// subject is an attempt that was handed its tasks, while it is measured.
type subject struct {
	*study.Evidence
	tasks         []study.Timed[event.Task] // of the active time
	contributions []Contribution            // nil if the patch or a transcript cannot be read
}

// Details is what an attempt's numbers leave out.
type Details struct {
	EndDetail     string                             `json:"endDetail,omitzero"`
	Assignments   []study.Assignment                 `json:"assignments"`
	Tasks         []study.Timed[event.Task]          `json:"tasks"`
	Capabilities  []study.Timed[event.Capability]    `json:"capabilities"`
	Cohorts       []study.Timed[event.Cohort]        `json:"cohorts"`
	Splits        []study.Timed[event.Split]         `json:"splits"`
	LateTurns     map[envelope.PeerID][]string       `json:"turnsAfterDone"` // what started each
	Hooks         map[envelope.PeerID]map[string]int `json:"hooks"`          // recorded runs, by label
	Contributions []Contribution                     `json:"contributions"`
}

func newSubject(e *study.Evidence) *subject {
	s := &subject{Evidence: e}
	if e.Events != nil {
		s.tasks = active(s, e.Events.Tasks)
	}
	return s
}

func active[E event.Event](s *subject, events []study.Timed[E]) []study.Timed[E] {
	return only(events, func(e study.Timed[E]) bool { return s.Record.Active(e.At) })
}

func (s *subject) treated() bool {
	return s.Arm == manifest.TurnFree && s.Events != nil &&
		slices.ContainsFunc(active(s, s.Events.Cohorts), func(c study.Timed[event.Cohort]) bool { return c.Event.Silent })
}

func (s *subject) details() *Details {
	d := &Details{
		EndDetail: s.Record.Detail, Assignments: s.Record.Assignments, Tasks: s.tasks, Contributions: s.contributions,
		LateTurns: map[envelope.PeerID][]string{}, Hooks: map[envelope.PeerID]map[string]int{},
	}
	if s.Events != nil {
		d.Capabilities, d.Cohorts, d.Splits = s.Events.Capabilities, s.Events.Cohorts, s.Events.Splits
	}
	for agent, session := range s.Sessions {
		d.Hooks[agent] = map[string]int{}
		for _, hook := range session.Hooks {
			d.Hooks[agent][study.HookLabel(hook.Command)]++
		}
		for _, turn := range s.lateTurns(agent) {
			d.LateTurns[agent] = append(d.LateTurns[agent], s.causeOf(agent, turn))
		}
	}
	return d
}

// since returns the seconds from the assignment to a moment. The zero moment is unknown.
func (s *subject) since(at envelope.Millis) *float64 {
	if at == 0 {
		return nil
	}
	return new(at.Sub(s.Record.AssignedAt).Seconds())
}

// moments returns when the attempt's own tasks had one of kinds, oldest first.
func (s *subject) moments(kinds ...record.TaskEvent) (moments []envelope.Millis) {
	for _, a := range s.Record.Assignments {
		moments = append(moments, s.momentsOf(a.Task, kinds...)...)
	}
	slices.Sort(moments)
	return moments
}

func (s *subject) momentsOf(task envelope.TaskID, kinds ...record.TaskEvent) (moments []envelope.Millis) {
	for _, entry := range s.tasks {
		if entry.Event.ID == task && slices.Contains(kinds, entry.Event.Event) {
			moments = append(moments, entry.At)
		}
	}
	return moments
}

// lastOf returns when the last task of owner, or of anybody, first had one of kinds. It is zero if one never did.
func (s *subject) lastOf(owner envelope.PeerID, kinds ...record.TaskEvent) (last envelope.Millis) {
	for _, a := range s.Record.Assignments {
		if a.Owner == cmp.Or(owner, a.Owner) {
			moments := s.momentsOf(a.Task, kinds...)
			if len(moments) == 0 {
				return 0
			}
			last = max(last, moments[0])
		}
	}
	return last
}

// settlement is the end of an agent's last turn after every task's done, or that done if it had stopped by then.
func (s *subject) settlement(agent envelope.PeerID) envelope.Millis {
	session, settled := s.Sessions[agent], s.lastOf("", record.TaskDone)
	if settled == 0 || session == nil || session.Working() {
		return 0
	}
	for _, turn := range session.Turns {
		settled = max(settled, turn.End)
	}
	return settled
}

func (s *subject) lateTurns(agent envelope.PeerID) []native.Turn {
	done := s.lastOf(agent, record.TaskDone)
	return only(s.Sessions[agent].Turns, func(turn native.Turn) bool { return done != 0 && turn.Start > done })
}

// causeOf names the mail of the last delivery that was made to start a turn, before that turn.
func (s *subject) causeOf(agent envelope.PeerID, turn native.Turn) string {
	cause := "unknown"
	for _, row := range s.Record.Deliveries {
		if row.Peer == agent && startsTurn(row) && row.CreatedAt <= turn.Start && turn.Start <= row.UpdatedAt && len(row.Originals) > 0 {
			cause = fmt.Sprintf("%s from %s", row.Originals[0].Kind, row.Originals[0].From)
		}
	}
	return cause
}

func startsTurn(row control.Row) bool {
	return row.Route == record.RoutePrompt || row.Route == record.RouteStop || row.Route == record.RouteWake
}

// lateReplies counts the agents' messages that were sent after their recipient's done, and reached it.
func (s *subject) lateReplies(atNextTurn bool) *float64 {
	if s.Events == nil || len(s.Record.Deliveries) == 0 {
		return nil
	}
	replies := 0
	for _, row := range s.Record.Deliveries {
		if done := s.lastOf(row.Peer, record.TaskDone); done != 0 && row.Route != "" && startsTurn(row) == atNextTurn {
			replies += len(only(row.Originals, func(e envelope.Envelope) bool { return s.Arm.Has(e.From) && e.SentAt > done }))
		}
	}
	return new(float64(replies))
}
