package peer

import (
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
)

// probeText speaks of itself and not of its turn, which a task offer may join.
const probeText = "This message only checks that the hub's context reaches you. It needs no tool, only the answer: [FYI] ready"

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

// reportVanishing must come before the turn is closed. That settles the peer's finished tasks, and
// the path of a settled member no longer matters.
func (a *Actor) reportVanishing(s *engine.Step) {
	if a.peer.Turn == nil {
		return
	}
	for _, cohort := range a.cohorts {
		s.Send(cohort, msg.Vanished{Peer: a.peer.ID})
	}
}

func (a *Actor) probe(s *engine.Step) {
	if len(a.queue.matching(func(e *entry) bool { return e.messages[0].Kind == envelope.KindPresence })) == 0 {
		s.Send(msg.Bus, msg.Notify{To: a.peer.ID, Kind: envelope.KindPresence, Priority: envelope.Important, Body: probeText})
	}
}

func (a *Actor) noteHooks(s *engine.Step, times event.HookTimes) {
	if times.N > 0 && a.settings.Coordination == config.TurnFree {
		s.Emit(event.HookStats{Peer: a.peer.ID, HookTimes: times})
	}
}

// followSubagents keeps their tool calls apart from the turn's, which they may outlive.
func (a *Actor) followSubagents(b control.Boundary) {
	switch {
	case !b.Subagent:
	case b.Phase == control.AfterTool:
		a.subagentTools = slices.DeleteFunc(a.subagentTools, func(tool string) bool { return b.Tool == "" || tool == b.Tool })
	case len(a.subagentTools) < maxRunningTools:
		a.subagentTools = append(a.subagentTools, b.Tool)
	}
}

// checkHooks takes a hub tool call that no hook announced as proof that the hooks have gone quiet.
// The bus and the board hear of it before they hear of the call.
func (a *Actor) checkHooks(s *engine.Step, caller msg.Caller) {
	announced := a.peer.Turn != nil && len(a.watch.tools) > 0 || len(a.subagentTools) > 0
	if a.peer.ContextPath == string(control.ViaHook) && !caller.IsHook() && !announced {
		a.peer.ContextPath, a.changed = "", true
		s.Send(msg.Facts, msg.PathLost{Peer: a.peer.ID, Why: "it called a hub tool that no hook announced"})
		a.publish(s)
	}
}
