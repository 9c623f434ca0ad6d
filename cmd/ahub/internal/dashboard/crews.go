package dashboard

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"ahub/cmd/ahub/internal/observe/fleet"
	"ahub/cmd/ahub/internal/pace"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/observation/agents"
	"ahub/protocol/observation/tree"
	"ahub/protocol/shape"
)

const (
	// crewInterval is a poll, since a transcript grows without a commit.
	crewInterval = time.Second
	maxCrews     = 50
	maxHands     = 20
	maxSteps     = 8
)

// roster is the agents of each task's latest assignment, the newest task first.
type roster struct {
	Working, Ended []crew
	Unlisted       int
	Trouble        string

	superseded chan struct{}
}

// crew is one task's tree, with each parent before its children.
type crew struct {
	Task     envelope.TaskID
	Hands    []hand
	Unlisted int
	Partial  bool
}

type hand struct {
	ID           shape.AgentID
	Peer         envelope.PeerID
	Depth        int
	Model, State string
	Tokens       int64  // 0 if unknown
	Steps        []deed // newest first
	Unread       bool   // ahub reads no file of its kind
}

type deed struct {
	At           envelope.Millis
	What, Object string
}

// rollCall keeps a roster fresh apart from the press, which a long transcript would hold up.
type rollCall struct{ latest atomic.Pointer[roster] }

func newRollCall() *rollCall {
	r := &rollCall{}
	r.latest.Store(&roster{superseded: make(chan struct{})})
	return r
}

func (r *rollCall) run(ctx context.Context, hub Hub) {
	var listing control.Assignments
	observer := fleet.New(fleet.Options{
		Project: hub.Project(), PartialTrees: true, Now: time.Now,
		Ask: func(ctx context.Context) (_ control.Assignments, err error) {
			listing, err = give(context.WithoutCancel(ctx), action{hub: hub}, control.ListAssignments{})
			return listing, err
		},
	})
	for ctx.Err() == nil {
		began, last := time.Now(), r.latest.Load()
		snapshot, err := observer.Tree(ctx)
		next := rosterOf(snapshot, listing)
		if err != nil {
			next.Trouble = err.Error()
		}
		if next.superseded = last.superseded; !reflect.DeepEqual(next, last) {
			next.superseded = make(chan struct{})
			close(r.latest.Swap(next).superseded)
		}
		pace.RestAtLeast(ctx, time.Since(began), crewInterval)
	}
}

// rosterOf asks the listing which assignments are over, since a tree cannot say so of every kind of peer.
func rosterOf(snapshot tree.Snapshot, listing control.Assignments) *roster {
	r, open := &roster{}, map[envelope.TaskID]bool{}
	for _, task := range listing.Tasks {
		open[task.ID] = slices.ContainsFunc(task.Assignments, func(a control.Assignment) bool { return a.Until == 0 })
	}
	for _, issue := range slices.Backward(snapshot.Issues) {
		c, list := crew{Task: envelope.TaskID(issue.IssueNumber), Partial: !issue.Complete}, &r.Ended
		if len(issue.Dispatches) > 0 {
			family := issue.Dispatches[len(issue.Dispatches)-1].Agents
			c.add(family, &family[0], 0)
			c.Unlisted = len(family) - len(c.Hands)
		}
		if open[c.Task] || slices.ContainsFunc(c.Hands, func(h hand) bool { return h.State == tree.Running }) {
			list = &r.Working
		}
		switch {
		case len(c.Hands) == 0 && issue.Complete: // its dispatch was refused
		case len(*list) == maxCrews:
			r.Unlisted++
		default:
			*list = append(*list, c)
		}
	}
	return r
}

func (c *crew) add(family []tree.Agent, agent *tree.Agent, depth int) {
	if len(c.Hands) == maxHands {
		return
	}
	h := hand{
		ID: agent.Observation.AgentID, Peer: envelope.PeerID(valueOf(agent.Location.Seat.Value)), Depth: depth,
		Model: string(valueOf(agent.Model.Value)), State: stateOf(agent), Tokens: valueOf(agent.TokenUsage.UsedTokens),
		Unread: agents.Is(agent.Activity.Reason, agents.SourceNotBound),
	}
	for _, step := range agent.Activity.Steps[:min(len(agent.Activity.Steps), maxSteps)] {
		object := cmp.Or(string(valueOf(step.FilePath)), string(valueOf(step.CommandHead)), valueOf(valueOf(step.Target)).Value)
		what := string(valueOf(step.Summary))
		if object != "" {
			what = strings.TrimPrefix(what, "Used ")
		}
		h.Steps = append(h.Steps, deed{envelope.At(step.At.Time()), what, object})
	}
	c.Hands = append(c.Hands, h)
	for i := range family {
		if agents.Is(family[i].Observation.Parent.Value, h.ID) {
			c.add(family, &family[i], depth+1)
		}
	}
}

func stateOf(agent *tree.Agent) string {
	switch {
	case agent.ActionState.Reason == nil:
		return agent.ActionState.State
	case agent.TerminalOutcome.Value != nil:
		return string(*agent.TerminalOutcome.Value)
	default:
		return agent.Liveness.State
	}
}

func valueOf[V any](nullable *V) (value V) {
	if nullable != nil {
		value = *nullable
	}
	return value
}

// TitleOf returns "" for a task that the board does not list.
func (p *page) TitleOf(id envelope.TaskID) string {
	for _, column := range p.Columns {
		if at := slices.IndexFunc(column.Cards, func(card control.Card) bool { return card.ID == id }); at >= 0 {
			return column.Cards[at].Title
		}
	}
	return ""
}

// shownCrews lets one template draw both lists of a roster.
type shownCrews struct {
	Page  *page
	Crews []crew
}

// Among returns what the template of crews needs.
func (p *page) Among(crews []crew) shownCrews { return shownCrews{p, crews} }
