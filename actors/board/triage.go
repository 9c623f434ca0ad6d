package board

import (
	"slices"
	"strings"
	"time"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/record"
)

const triageRest = 5 * time.Minute

// wantsTriage reports whether a model is to pick the class of a task that came without one.
func (a *Actor) wantsTriage(task *record.Task, named bool) bool {
	return a.Triager && !a.triageRests && !named && !task.PII
}

func (a *Actor) triaged(s *engine.Step, m msg.Triaged) {
	if m.Failure != "" && !a.triageRests {
		a.triageRests = true
		s.After(triageRest, msg.CondenserRested{})
		s.Logf("TRIAGE", "the model gave no class, and rests for %v: %s", triageRest, m.Failure)
	}
	classified := msg.Classified{Why: "the model named no class"}
	if class := record.Class(word(strings.Trim(m.Answer, " \t\r\n.`*\"'"))); slices.Contains(record.Classes, class) {
		classified = msg.Classified{Class: class}
	}
	s.Send(msg.Task(m.Task), classified)
}

// abandonTriage gives the default class to the tasks whose job may have gone with a restart.
func (a *Actor) abandonTriage(s *engine.Step) {
	for _, c := range a.live {
		if c.Triaging {
			s.Send(msg.Task(c.ID), msg.Classified{Why: "the hub restarted"})
		}
	}
}
