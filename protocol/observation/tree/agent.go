package tree

import (
	"slices"

	"ahub/protocol/observation/agents"
	"ahub/protocol/shape"
)

// Agent is an observation, and all else that is known of its agent.
type Agent struct {
	DispatchID      shape.DispatchID   `json:"dispatchId"`
	Observation     agents.Observation `json:"observation"`
	Harness         Fact[Name]         `json:"harness"`
	Provider        Fact[Name]         `json:"provider"`
	Router          Fact[Name]         `json:"router"`
	Model           Fact[Model]        `json:"model"`
	Effort          *Fact[Effort]      `json:"effort,omitzero"`
	RoutePolicy     RoutePolicy        `json:"routePolicy" shape:"optional"`
	ProfileRevision *Pin               `json:"profileRevision,omitzero"`
	MatrixRevision  *Pin               `json:"matrixRevision,omitzero"`
	ParentAgentID   **shape.AgentID    `json:"parentAgentId,omitzero"`
	Location        Location           `json:"location"`
	Budget          Budget             `json:"budget"`
	NativeDepth     Depth              `json:"nativeDepth" shape:"optional"`
	QuotaRegime     Known[Regime]      `json:"quotaRegime"`
	Liveness        Liveness           `json:"liveness"`
	ActionState     ActionState        `json:"actionState" shape:"optional"`
	EndedBy         *Ender             `json:"endedBy" shape:"optional"`
	TerminalOutcome TerminalOutcome    `json:"terminalOutcome"`

	StartedAt       *shape.Instant `json:"startedAt" shape:"set=startedAtReason:null"`
	StartedAtReason *agents.Why    `json:"startedAtReason"`
	EndedAt         *shape.Instant `json:"endedAt" shape:"set=endedAtReason:null"`
	EndedAtReason   *agents.Why    `json:"endedAtReason"`

	Transcript       Transcript       `json:"transcript"`
	History          []HistoryEvent   `json:"history" shape:"max=16"`
	HistoryTruncated bool             `json:"historyTruncated"`
	Activity         *Activity        `json:"activity,omitzero"`
	TokenUsage       *TokenUsage      `json:"tokenUsage,omitzero"`
	ResourceHistory  *ResourceHistory `json:"resourceHistory,omitzero"`
	Timeline         *Timeline        `json:"timeline,omitzero"`
}

// NewAgent returns an agent with what follows from its observation's parent and route, and all else unavailable.
func NewAgent(observation agents.Observation) Agent {
	agent := unbound()
	agent.DispatchID, agent.Observation = observation.Assignment.ID, observation
	agent.ParentAgentID, agent.Effort = &observation.Parent.Value, new(effortOf(&observation))
	return agent
}

func unbound() Agent {
	const why = agents.SourceNotBound
	name, place := Unavailable[Name](why), Unplaced(why)
	return Agent{
		Harness: name, Provider: name, Router: name, Model: Unavailable[Model](why),
		RoutePolicy: RoutePolicy{Sourced: Sourced[Policy]{Reason: new(why)}, Source: unavailable},
		Location:    Location{place, place, place}, Budget: NoBudget(why),
		NativeDepth: Depth{Source: unavailable, Reason: new(why)}, QuotaRegime: Known[Regime]{Reason: new(why)},
		Liveness: UnknownLiveness(why), ActionState: ActionState{State: unknown, Reason: new(why)}, TerminalOutcome: NoOutcome(why),
		StartedAtReason: new(why), EndedAtReason: new(why), Transcript: Transcript{Reason: string(why)}, History: []HistoryEvent{},
	}
}

func effortOf(observation *agents.Observation) Fact[Effort] {
	switch requested := observation.Route.Requested.Effort.Value; {
	case requested == nil || observation.Parent.Value != nil:
		return Unavailable[Effort](agents.SourceNotBound)
	case shape.Allows(Effort(*requested)):
		return From(FromDispatch, Effort(*requested))
	default:
		return Unavailable[Effort](agents.BindingInvalid)
	}
}

// Check implements shape.Checked, and adds the keys that older frames lack.
func (a *Agent) Check(at *shape.At) {
	if !at.Has("routePolicy") {
		a.RoutePolicy = unbound().RoutePolicy
	}
	if !at.Has("nativeDepth") {
		a.NativeDepth = unbound().NativeDepth
	}
	if !at.Has("actionState") {
		a.ActionState = unbound().ActionState
	}
	a.checkIdentity(at)
	a.checkRole(at)
	a.checkLiveness(at)
	a.checkHistory(at)
	a.checkResources(at)
	a.checkEndings(at)
}

func (a *Agent) checkIdentity(at *shape.At) {
	if model := a.Model.Value; model != nil {
		allowed := shape.Allows(Name(*model))
		if agents.Is(a.Harness.Value, "opencode") {
			allowed = a.Provider.Value != nil && agents.IsOpenCodeModel(string(*a.Provider.Value), string(*model))
		}
		at.Key("model").Require(allowed, "must be a name, or under opencode a model of the provider")
	}
	if a.Effort != nil {
		want := effortOf(&a.Observation)
		at.Key("effort").Require(a.Effort.Source == want.Source && agents.Same(a.Effort.Value, want.Value) && agents.Same(a.Effort.Reason, want.Reason),
			"must follow from what a root's route requested")
	}
	at.Require((a.ProfileRevision == nil) == (a.MatrixRevision == nil), "must have both profileRevision and matrixRevision, or neither")
	at.Key("parentAgentId").Require(a.ParentAgentID == nil || agents.Same(*a.ParentAgentID, a.Observation.Parent.Value), "must be the observation's")
	capacity := a.Observation.Cost.LocalCapacity.Measurement
	at.Key("location").Require(capacity == nil || agents.Is(a.Location.Host.Value, Name(capacity.Host)), "must have the host whose capacity is given")
}

func (a *Agent) checkRole(at *shape.At) {
	at.Key("router").Require(a.Router.Value == nil || a.Router.Source == FromDispatch, "must come from the dispatch")
	if a.Observation.Parent.Value == nil {
		direct := agents.Is(a.Router.Value, "direct") && a.Harness.Source == FromDispatch &&
			slices.Contains([]Name{"codex", "claude", "agy", "opencode"}, *a.Harness.Value)
		at.Key("router").Require(a.Router.Value == nil || direct, "must be direct, beside a known harness from the dispatch")
		at.Key("nativeDepth").Require(a.NativeDepth.Value == nil, "must be unavailable on a root")
		return
	}
	at.Require(a.Budget.TokenLimit == nil && a.RoutePolicy.Value == nil, "must have no budget or routePolicy as a child")
	at.Require(!slices.Contains([]string{a.Harness.Source, a.Provider.Source, a.Model.Source}, FromDispatch), "must have no harness, provider or model from the dispatch as a child")
	at.Key("nativeDepth").Require(a.NativeDepth.Value == nil || a.Harness.Source == FromNative, "must stand beside a native harness")
}

func (a *Agent) belongsTo(dispatch shape.DispatchID) bool {
	return a.DispatchID == dispatch && a.Observation.Assignment.ID == dispatch &&
		!slices.ContainsFunc(a.History, func(event HistoryEvent) bool { return event.DispatchID != dispatch })
}

// checkInheritance passes over a child without a parent or a root, which the ancestry check refuses.
func (d Dispatch) checkInheritance(at *shape.At) {
	var root *Agent
	byID := make(map[shape.AgentID]*Agent, len(d.Agents))
	for i := range d.Agents {
		agent := &d.Agents[i]
		if byID[agent.Observation.AgentID] = agent; agent.Observation.Parent.Value == nil {
			root = agent
		}
	}
	for i := range d.Agents {
		child := &d.Agents[i]
		if id := child.Observation.Parent.Value; id != nil && byID[*id] != nil && root != nil {
			at.Index(i).Key("router").Require(child.Router.Value == nil || agents.Same(child.Router.Value, byID[*id].Router.Value), "must be the parent's")
			at.Index(i).Require(child.ProfileRevision.follows(root.ProfileRevision) && child.MatrixRevision.follows(root.MatrixRevision), "must have the root's revisions")
		}
	}
}

func (p *Pin) follows(root *Pin) bool {
	return p == nil || p.Value == nil || root != nil && agents.Same(p.Value, root.Value)
}
