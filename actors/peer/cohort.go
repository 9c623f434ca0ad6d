package peer

import (
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

const probeText = "This turn only checks that the hub's context reaches you. Use no tool, and answer: [FYI] ready"

func (a *Actor) enrol(s *engine.Step, cohort msg.Address) {
	if !slices.Contains(a.cohorts, cohort) {
		a.cohorts = append(a.cohorts, cohort)
	}
	s.Send(cohort, msg.Activity{Peer: a.peer.ID, InTurn: a.peer.Turn != nil})
}

// reportActivity tells the peer's cohorts of a turn's start or end, by which its tasks settle.
func (a *Actor) reportActivity(s *engine.Step) {
	activity := msg.Activity{Peer: a.peer.ID, InTurn: a.peer.Turn != nil}
	for _, cohort := range a.cohorts {
		s.Send(cohort, activity)
	}
	if !activity.InTurn {
		s.Send(msg.Facts, activity) // no tool of that turn will report any more
	}
}

func (a *Actor) probe(s *engine.Step) {
	if len(a.queue.matching(func(e *entry) bool { return e.messages[0].Kind == envelope.KindPresence })) == 0 {
		s.Send(msg.Bus, msg.Notify{To: a.peer.ID, Kind: envelope.KindPresence, Priority: envelope.Important, Body: probeText})
	}
}

// checkHooks takes a hub tool call that no hook announced as proof that the hooks have gone quiet.
// The bus and the board hear of it before they hear of the call.
func (a *Actor) checkHooks(s *engine.Step, caller msg.Caller) {
	if a.peer.ContextPath == string(control.ViaHook) && !caller.IsHook() && (a.peer.Turn == nil || len(a.watch.tools) == 0) {
		a.peer.ContextPath, a.changed = "", true
		s.Send(msg.Facts, msg.PathLost{Peer: a.peer.ID, Why: "it called a hub tool that no hook announced"})
		a.publish(s)
	}
}
