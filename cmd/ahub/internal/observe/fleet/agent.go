package fleet

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"ahub/cmd/ahub/internal/transcript"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/observation/agents"
	"ahub/protocol/observation/tree"
	"ahub/protocol/record"
	"ahub/protocol/shape"
)

// member is an agent of a document while it is put together.
type member struct {
	tree.Agent
	*frame
	stretches []stretch
	started   time.Time // zero if nothing shows it at work
}

// dispatched returns what the hub alone says of an assignment's root, or with its native id of a child.
func (f *frame) dispatched(task envelope.TaskID, assigned control.Assignment, child string) agents.Observation {
	dispatch := f.digest("assignment", strconv.Itoa(int(task)), strconv.Itoa(assigned.Entry), strconv.FormatInt(int64(assigned.From), 10))
	id := f.digest("agent", string(dispatch), child)
	return agents.Dispatched(shape.AgentID("agent_"+id), shape.DispatchID("assignment_"+dispatch), f.Repo, int64(task), f.at, f.digest("dispatched", string(id)))
}

func (a *assignment) member(child string, parent agents.Parent, stretches []stretch) *member {
	observation := a.dispatched(a.task, a.Assignment, child)
	observation.Parent = parent
	m := &member{Agent: tree.NewAgent(observation), frame: a.frame, stretches: stretches}
	m.Timeline = &tree.Timeline{}
	if name := tree.Name(a.Peer); shown(&a.screen, name) {
		m.Location.Seat = tree.Placed(tree.FromPlacement, name, a.instant(a.From.Time()))
	}
	return m
}

// agents returns the root, then its descendants with each parent before its children.
func (a *assignment) agents() (family []tree.Agent, lacks *agents.Coverage) {
	members := []*member{a.root()}
	seen := map[string]bool{}
	for _, s := range a.stretches {
		if s.err != nil || s.MissesChildIn(s.Span) {
			lacks = new(agents.CoverageUnavailable)
		} else if s.CrowdedIn(s.Span) {
			lacks = cmp.Or(lacks, new(agents.ScanLimit))
		}
		type spawner struct {
			*member
			id string
		}
		for queue := []spawner{{members[0], s.ID}}; len(queue) > 0 && len(members) <= tree.MaxAgents; queue = queue[1:] {
			parent := queue[0]
			for _, log := range s.below {
				ours := log.Parent == parent.id && !log.First.After(a.now) && (parent.id != s.ID || s.Holds(log.First))
				if ours && !log.Side && !seen[log.ID] && len(members) <= tree.MaxAgents {
					child := a.child(log, parent.member, s)
					seen[log.ID], members, queue = true, append(members, child), append(queue, spawner{child, log.ID})
				}
			}
		}
	}
	for _, m := range members {
		family = append(family, m.finish())
	}
	return family, lacks
}

func (a *assignment) root() *member {
	m := a.member("", agents.Root(), slices.Clone(a.stretches))
	kind := a.peer.Kind
	if launched := a.launch(); launched != nil {
		kind = launched.Kind
	}
	if shape.Allows(tree.Name(kind)) {
		m.Harness = tree.From(tree.FromDispatch, tree.Name(kind))
	}
	m.note(tree.DispatchObserved, a.From.Time())
	m.event(tree.EventDispatched, a.From.Time(), "")
	for _, s := range a.stretches {
		if start := s.WorkBegan(s.Span); !start.IsZero() {
			m.start(start)
			break
		}
	}
	m.describe()
	for _, s := range a.stretches { // what Claude Code asks of the model for itself is the root's use
		for _, log := range s.below {
			if log.Side {
				m.stretches = append(m.stretches, stretch{&session{Log: log}, s.Span, s.seat})
			}
		}
	}
	m.count()
	a.quota(m)
	a.settleRoot(m)
	return m
}

func (a *assignment) child(log *transcript.Log, parent *member, in stretch) *member {
	life := stretch{&session{Log: log}, transcript.Span{Until: a.now}, in.seat}
	m := a.member(log.ID, agents.ChildOf(parent.Observation.AgentID), []stretch{life})
	m.Harness = tree.From(tree.FromNative, tree.Name(log.Kind))
	if m.NativeDepth.Reason = new(agents.MeasurementMissing); log.Depth > 0 {
		m.NativeDepth = tree.NativeDepth(int64(log.Depth))
	}
	parent.event(tree.EventSubagentSpawned, log.First, string(m.Observation.AgentID)).RelatedAgentID = new(m.Observation.AgentID)
	m.start(log.First)
	m.describe()
	m.count()
	a.settleChild(m, life)
	return m
}

func (m *member) start(at time.Time) {
	m.started, m.StartedAt, m.StartedAtReason = at, new(m.instant(at)), nil
	m.note(tree.RunStartedObserved, at)
	m.event(tree.EventStarted, at, "")
}

// unread returns why an agent's files say nothing, or "" if they do.
func (m *member) unread() agents.Why {
	switch {
	case len(m.stretches) == 0:
		return agents.SourceNotBound
	case !slices.ContainsFunc(m.stretches, func(s stretch) bool { return s.ID != "" }):
		return agents.RunNotFound
	case slices.ContainsFunc(m.stretches, func(s stretch) bool { return s.Last.After(m.Now().Add(time.Second)) }):
		return agents.SourceIncomplete // all that follows a record from the future is dated no earlier
	default:
		return ""
	}
}

// describe adds what the agent ran on, and what it did.
func (m *member) describe() {
	var ran agents.Choice
	for _, s := range m.stretches {
		ran.Provider = cmp.Or(s.Provider.AsOf(s.Until).Text, ran.Provider)
		ran.Model = cmp.Or(s.Model.AsOf(s.Until).Text, ran.Model)
		ran.Effort = cmp.Or(s.Effort.AsOf(s.Until).Text, ran.Effort)
	}
	why := cmp.Or(m.unread(), agents.MeasurementMissing)
	m.Provider, m.Model = tree.Unavailable[tree.Name](why), tree.Unavailable[tree.Model](why)
	for _, setting := range []*string{&ran.Provider, &ran.Model, &ran.Effort} {
		if !shown(&m.screen, tree.Name(*setting)) || shape.HasSecretMark(*setting) {
			*setting = ""
		}
	}
	if ran.Provider != "" {
		m.Provider = tree.From(tree.FromNative, tree.Name(ran.Provider))
	}
	if ran.Model != "" {
		m.Model = tree.From(tree.FromNative, tree.Model(ran.Model))
	}
	m.Observation.Route = agents.NewRoute(agents.Choice{}, ran, agents.ThreadStart)
	if m.StartedAt == nil {
		m.StartedAtReason = &why
	}
	m.Activity = m.activity()
}

// quota is the account's as it is now, so an assignment that is over has none.
func (a *assignment) quota(m *member) {
	if a.Until != 0 {
		return
	}
	if a.peer.OnPremises {
		m.QuotaRegime = tree.Known[tree.Regime]{Value: new(tree.Local)}
	}
	fullest := record.Fullest(slices.DeleteFunc(slices.Clone(a.peer.Readings), func(r record.Reading) bool {
		return r.ID == record.Tokens || r.StaleAt.Time().Before(a.now)
	}))
	if fullest.ID == "" {
		return
	}
	headroom := agents.Headroom{RemainingPercent: max(0, 100-100*fullest.Used), WindowMinutes: int64(fullest.ID.Length() / time.Minute)}
	if fullest.ResetsAt != 0 {
		headroom.ResetsAt = new(shape.InstantOf(fullest.ResetsAt.Time()))
	}
	meta := dated(m.frame, fullest.At.Time(), headroom)
	meta.ValidUntil = new(shape.InstantOf(fullest.StaleAt.Time()))
	m.QuotaRegime, m.Observation.Cost.SubscriptionHeadroom.Reading = tree.Known[tree.Regime]{Value: new(tree.Subscription)}, agents.Measured(headroom, meta)
}

func dated[V any](f *frame, at time.Time, value V) agents.Meta {
	return agents.Meta{ObservedAt: new(f.instant(at)), Revision: new(revisionOf(f.Observer, value))}
}

func (m *member) note(kind tree.HistoryKind, at time.Time) {
	m.History = append(m.History, tree.HistoryEvent{DispatchID: m.DispatchID, Kind: kind, At: m.instant(at)})
}

// event adds to the timeline. which tells events of one kind apart.
func (m *member) event(kind tree.EventKind, at time.Time, which string) *tree.Event {
	digest := m.digest("event", string(m.Observation.AgentID), string(kind), which)
	m.Timeline.Events = append(m.Timeline.Events, tree.NewEvent(digest, m.instant(at), kind))
	return &m.Timeline.Events[len(m.Timeline.Events)-1]
}

func (m *member) finish() tree.Agent {
	slices.SortFunc(m.History, tree.CompareHistory)
	events := m.Timeline.Events
	slices.SortStableFunc(events, func(a, b tree.Event) int { return cmp.Compare(a.At, b.At) })
	if extra := len(events) - tree.MaxEvents; extra > 0 {
		m.Timeline.Events, m.Timeline.Truncated = slices.Delete(events, 1, 1+extra), true
	}
	m.Observation.Revision = revisionOf(m.Observer, m.Observation)
	return m.Agent
}
