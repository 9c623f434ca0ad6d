package agents

import "ahub/protocol/shape"

// Observation is one agent.
type Observation struct {
	AgentID              shape.AgentID     `json:"agentId"`
	Repo                 shape.Repo        `json:"repo"`
	IssueNumber          int64             `json:"issueNumber" shape:"min=1"`
	Assignment           Assignment        `json:"assignment"`
	Parent               Parent            `json:"parentAgentId"`
	Workspace            Seen[shape.Ident] `json:"workspace"`
	Tab                  Seen[shape.Ident] `json:"tab"`
	Pane                 Seen[shape.Ident] `json:"pane"`
	Terminal             Seen[shape.Ident] `json:"terminal"`
	Running              Seen[bool]        `json:"running"`
	Route                Route             `json:"route"`
	RouteObservedReasons *RouteReasons     `json:"routeObservedReasons,omitzero"`
	Cost                 Costs             `json:"cost"`
	ObservedAt           shape.Instant     `json:"observedAt"`
	Revision             shape.Hex64       `json:"revision"`
}

// Assignment is the dispatch that an agent, or its root, was given.
type Assignment struct {
	ID         shape.DispatchID `json:"id"`
	Dispatcher string           `json:"dispatcher" shape:"is=divybot"`
	Basis      string           `json:"basis" shape:"is=dispatcher-confirmed"`
}

// Parent is what is known of an agent's parent.
type Parent struct {
	State  string         `json:"state" shape:"is=confirmed-root/known-parent/unavailable"`
	Value  *shape.AgentID `json:"value" shape:"set=state:known-parent"`
	Reason *Why           `json:"reason" shape:"set=state:unavailable"`
}

// Root returns the Parent of an agent that is known to have none.
func Root() Parent { return Parent{State: "confirmed-root"} }

// ChildOf returns a known Parent.
func ChildOf(parent shape.AgentID) Parent { return Parent{State: "known-parent", Value: &parent} }

// Dispatched returns an agent of which only the dispatch is known, for a producer to add to.
func Dispatched(id shape.AgentID, dispatch shape.DispatchID, repo shape.Repo, issueNumber int64, observedAt shape.Instant, revision shape.Hex64) Observation {
	assignment, unbound := shape.Literals[Assignment](), Unseen[shape.Ident](SourceNotBound)
	assignment.ID = dispatch
	return Observation{
		AgentID: id, Repo: repo, IssueNumber: issueNumber, Assignment: assignment,
		Parent:    Parent{State: unavailable, Reason: new(IdentityUnavailable)},
		Workspace: unbound, Tab: unbound, Pane: unbound, Terminal: unbound, Running: Unseen[bool](ObserverUnavailable),
		Route: NewRoute(Choice{}, Choice{}, ThreadStart), Cost: UnavailableCosts(SourceNotBound),
		ObservedAt: observedAt, Revision: revision,
	}
}

func (o *Observation) checkTimes(at *shape.At, now shape.Instant) {
	RequirePast(at, "observedAt", &o.ObservedAt, now)
	o.Workspace.checkTimes(at.Key("workspace"), now)
	o.Tab.checkTimes(at.Key("tab"), now)
	o.Pane.checkTimes(at.Key("pane"), now)
	o.Terminal.checkTimes(at.Key("terminal"), now)
	o.Running.checkTimes(at.Key("running"), now)
	o.Cost.checkTimes(at.Key("cost"), now)
}

func (o *Observation) isDispatchOnly() bool {
	return Is(o.Parent.Reason, IdentityUnavailable) && o.Route.Observed.Choice() == Choice{} &&
		Is(o.Running.Reason, ObserverUnavailable) && o.Running.Meta == Meta{} &&
		o.Tab.Value == nil && o.Terminal.Value == nil && o.Cost.areUnavailable()
}
