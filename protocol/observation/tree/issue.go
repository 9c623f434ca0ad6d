package tree

import (
	"ahub/protocol/observation/agents"
	"ahub/protocol/shape"
)

// Issue is the dispatches of one issue. An incomplete one has none, unless a scan's limit cut it short.
type Issue struct {
	Repo          shape.Repo       `json:"repo"`
	IssueNumber   int64            `json:"issueNumber" shape:"min=1"`
	Complete      bool             `json:"complete" shape:"optional"`
	Reason        *agents.Coverage `json:"reason" shape:"optional set=complete:false"`
	Dispatches    []Dispatch       `json:"dispatches" shape:"max=256"`
	LaunchRefusal *LaunchRefusal   `json:"launchRefusal,omitzero"`
	LaunchBlock   *LaunchBlock     `json:"launchBlock,omitzero"`
}

// Dispatch is a root agent and its descendants.
type Dispatch struct {
	DispatchID shape.DispatchID `json:"dispatchId"`
	Agents     []Agent          `json:"agents" shape:"min=1 max=256"`
}

// Launch is an attempt to start an agent.
type Launch struct {
	At         shape.Instant    `json:"at"`
	DispatchID shape.DispatchID `json:"dispatchId"`
	Source     string           `json:"source" shape:"is=orchid"`
}

// LaunchRefusal is a launch that was refused before it began.
type LaunchRefusal struct {
	State  string  `json:"state" shape:"is=refused"`
	Reason Refusal `json:"reason"`
	Launch
}

// NewLaunchRefusal returns a LaunchRefusal with the format's literals.
func NewLaunchRefusal(reason Refusal, at shape.Instant, dispatch shape.DispatchID) *LaunchRefusal {
	refusal := shape.Literals[LaunchRefusal]()
	refusal.Reason, refusal.At, refusal.DispatchID = reason, at, dispatch
	return &refusal
}

// LaunchBlock is a launch whose agent never confirmed its goal.
type LaunchBlock struct {
	State  string `json:"state" shape:"is=blocked"`
	Reason string `json:"reason" shape:"is=goal-prompt-unconfirmed"`
	Launch
}

// Refusal is why a launch was refused.
type Refusal string

// Rule implements shape.Ruled.
func (Refusal) Rule() shape.Rule {
	return shape.Among("goal-budget-invalid", "goal-objective-invalid", "codex-effort-invalid", "receipt-owner-invalid", "source-missing",
		"source-invalid", "revision-invalid", "receipt-root-invalid", "target-revision-invalid", "issue-invalid", "issue-identity-missing",
		"brief-routing-invalid", "grant-conflict", "pin-invalid", "profile-invalid", "profile-unavailable", "override-worklog-unavailable",
		"authorization-required", "authorization-invalid", "override-required", "override-invalid", "route-unavailable", "routing-invalid",
		"resolution-failed", "quota-unavailable", "budget-reached", "budget-unavailable", "harness-conflict", "router-unsupported",
		"host-unavailable", "receipt-persistence-failed", "dispatch-persistence-failed")
}

func (i Issue) key() agents.IssueKey { return agents.KeyOf(i.Repo, i.IssueNumber) }

// isOlder reports a row that says nothing of its completeness. No other is incomplete without a reason.
func (i *Issue) isOlder() bool { return !i.Complete && i.Reason == nil }

// Check implements shape.Checked.
func (i *Issue) Check(at *shape.At) {
	at.Require(at.Has("complete") == at.Has("reason"), "must have both complete and reason, or neither")
	at.Require(i.LaunchRefusal == nil || i.LaunchBlock == nil, "must not have both launchRefusal and launchBlock")
	switch dispatched := len(i.Dispatches) > 0; {
	case i.isOlder():
		at.Require(dispatched && i.LaunchRefusal == nil && i.LaunchBlock == nil, "must have a dispatch and no launch key when it lacks complete")
	case i.Complete:
		at.Require(dispatched || i.LaunchRefusal != nil, "must have a dispatch or a launchRefusal when complete")
	default:
		at.Require(!dispatched || *i.Reason == agents.ScanLimit, "must have no dispatch when incomplete, but for scan_limit")
	}
	shape.Unique(at.Key("dispatches"), i.Dispatches, agents.AmbiguousAncestry, "must have its own dispatchId", func(d Dispatch) shape.DispatchID { return d.DispatchID })
}

// checkIn applies the rules that reach beyond the issue. Seen has the agents of the issues before it.
func (i *Issue) checkIn(at *shape.At, frame *Snapshot, seen map[shape.AgentID]bool) {
	if i.LaunchRefusal != nil {
		agents.RequirePast(at.Key("launchRefusal"), "at", &i.LaunchRefusal.At, frame.ObservedAt)
	}
	if i.LaunchBlock != nil {
		agents.RequirePast(at.Key("launchBlock"), "at", &i.LaunchBlock.At, frame.ObservedAt)
	}
	var lacks *agents.Coverage
	if i.isOlder() && frame.Lacks(agents.AncestryUnavailable) {
		lacks = new(agents.AncestryUnavailable)
	}
	i.checkAgents(at, frame, lacks, seen)
	if lacks != nil {
		i.Reason, i.Dispatches = lacks, []Dispatch{}
	}
	i.Complete = i.Reason == nil
	at.Require(i.Complete || !frame.Complete, "must be complete in a complete snapshot")
}

func (i *Issue) checkAgents(at *shape.At, frame *Snapshot, lacks *agents.Coverage, seen map[shape.AgentID]bool) {
	collection := agents.Collection{Header: agents.NewHeader(frame.ObservedAt, frame.Revision, lacks)}
	var places []*shape.At
	for d, dispatch := range i.Dispatches {
		siblings := at.Key("dispatches").Index(d).Key("agents")
		for a := range dispatch.Agents {
			agent, at := &dispatch.Agents[a], siblings.Index(a)
			at.RequireAs(agent.belongsTo(dispatch.DispatchID) && agent.Observation.Issue() == i.key(), agents.AmbiguousAncestry, "must name the issue and dispatch that hold it")
			at.RequireAs(!seen[agent.Observation.AgentID], agents.AmbiguousAncestry, "must be the only agent with its id")
			seen[agent.Observation.AgentID] = true
			agent.checkTimes(at, frame)
			collection.Agents, places = append(collection.Agents, agent.Observation), append(places, at.Key("observation"))
		}
	}
	agents.CheckRows(at, collection, func(row int) *shape.At { return places[row] })
	for d, dispatch := range i.Dispatches {
		dispatch.checkInheritance(at.Key("dispatches").Index(d).Key("agents"))
	}
}
