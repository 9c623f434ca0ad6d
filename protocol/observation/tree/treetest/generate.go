package treetest

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"path"
	"strings"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/observation/agents"
	"ahub/protocol/observation/tree"
	"ahub/protocol/shape"
)

// generator builds what is legal, by the constructors that a producer uses.
type generator struct {
	pick    func(below int) int
	digests int
}

func oneOf[Item any](g *generator, items ...Item) Item { return items[g.pick(len(items))] }

func ago(seconds int) shape.Instant {
	return shape.InstantOf(time.Unix(1_800_000_000-int64(seconds), 0))
}

func (g *generator) digest() shape.Hex64 {
	g.digests++
	return shape.Hex64(fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, g.digests))))
}

func (g *generator) meta() agents.Meta {
	return agents.Meta{ObservedAt: new(ago(g.pick(60))), ValidUntil: new(ago(-30 - g.pick(60))), Revision: new(g.digest())}
}

func (g *generator) words(count int, between string) string {
	words := make([]string, count)
	for i := range words {
		words[i] = oneOf(g, "parser", "tests", "reading", "the", "cache", "rapid", "index", "http2", "spinner", "board", "after", "queue", "fixed", "utf8", "retry", "mapping")
	}
	return strings.Join(words, between)
}

// Generate returns a tree with one dispatch in each issue. Pick returns a number from 0 to below its argument.
func Generate(pick func(below int) int, issues, agentsEach int) tree.Snapshot {
	g := &generator{pick: pick}
	snapshot := tree.NewSnapshot(agents.NewHeader(ago(0), g.digest(), nil), nil)
	for i := range issues {
		issue := tree.Issue{Repo: shape.Repo{Owner: g.words(1, ""), Name: g.words(2, ".")}, IssueNumber: int64(i + 1), Complete: true}
		dispatch := tree.Dispatch{DispatchID: shape.DispatchID("assignment_" + g.digest())}
		for range agentsEach {
			seen := agents.Dispatched(shape.AgentID("agent_"+g.digest()), dispatch.DispatchID, issue.Repo, issue.IssueNumber, ago(0), g.digest())
			if seen.Parent = agents.Root(); dispatch.Agents != nil {
				seen.Parent = agents.ChildOf(dispatch.Agents[pick(len(dispatch.Agents))].Observation.AgentID)
			}
			dispatch.Agents = append(dispatch.Agents, g.agent(seen))
		}
		issue.Dispatches = []tree.Dispatch{dispatch}
		snapshot.Issues = append(snapshot.Issues, issue)
	}
	return snapshot
}

func (g *generator) agent(seen agents.Observation) tree.Agent {
	choice := func() agents.Choice {
		return agents.Choice{Provider: oneOf(g, "", "acme"), Model: oneOf(g, "", "acme/~big:2", g.words(2, "-")), Effort: oneOf(g, "", "low", "frantic")}
	}
	seen.Route = agents.NewRoute(choice(), choice(), oneOf(g, agents.ThreadStart, agents.OpenCodeMessage))
	seen.Cost.MeteredSpend.Reading = agents.Measured(agents.ReportedSpend(float64(g.pick(1e6))/7), g.meta())
	state := oneOf(g, tree.Running, tree.Idle, tree.Ended, "unknown")
	if state == tree.Running || state == tree.Idle {
		seen.Running = agents.Saw(state == tree.Running, g.meta())
	}
	agent := tree.NewAgent(seen)
	agent.Harness, agent.Model = tree.From[tree.Name](tree.FromNative, "claude"), tree.From(tree.FromNative, tree.Model(g.words(2, "-")))
	agent.Location.Host = tree.Placed(tree.FromPlacement, tree.Name(g.words(1, "")), ago(900))
	agent.Liveness, agent.StartedAt, agent.StartedAtReason = tree.LivenessOf(seen.Running), new(ago(900)), nil
	agent.History = []tree.HistoryEvent{{DispatchID: agent.DispatchID, Kind: tree.RunStartedObserved, At: ago(900)}}
	agent.Timeline = &tree.Timeline{Events: []tree.Event{tree.NewEvent(g.digest(), ago(900), tree.EventStarted)}}
	if seen.Parent.Value != nil {
		agent.NativeDepth = tree.NativeDepth(int64(1 + g.pick(3)))
	}
	if state == tree.Ended {
		agent.EndBy(oneOf(g, tree.ByStop, tree.ByTimeout, tree.ByTeardown), ago(1))
		ended := tree.NewEvent(g.digest(), ago(1), tree.EventEnded)
		ended.Outcome, ended.Reason = agent.TerminalOutcome.Value, new(new(agent.EndedReason()))
		agent.Timeline.Events = append(agent.Timeline.Events, ended)
	}
	g.addWork(&agent)
	return agent
}

func (g *generator) addWork(agent *tree.Agent) {
	points, used := make([]tree.TokenPoint, 1+g.pick(20)), int64(0)
	for i := range points {
		used += int64(1 + g.pick(9000))
		points[i] = tree.TokenPoint{At: ago(800 - i), UsedTokens: used}
	}
	counter := tree.Counter{Source: oneOf(g, tree.ClaudeUsage, tree.CodexTokenCount)}
	agent.TokenUsage = &tree.TokenUsage{UsedTokens: &used, ObservedAt: new(ago(2)), Counter: counter}
	agent.ResourceHistory = &tree.ResourceHistory{
		Tokens: tree.TokenSeries{Series: tree.SeriesOf(points), Counter: counter}, Budgets: tree.BudgetSeries{Reason: new(agents.SourceNotBound)},
	}
	steps := make([]tree.Step, g.pick(tree.MaxSteps+5))
	for i := range steps {
		steps[i] = g.step(ago(2 + i))
	}
	agent.Activity = tree.ActivityOf(ago(2), steps)
}

func (g *generator) step(at shape.Instant) tree.Step {
	step := tree.Step{ID: "step_" + string(g.digest()), At: at, Source: tree.ClaudeTranscript, Kind: oneOf(g, tree.KindMessage, tree.KindFile, tree.KindCommand, tree.KindTool)}
	step.Summary = new(shape.Screened("Now " + g.words(2+g.pick(11), " ") + oneOf(g, ".", "", " (12 left)", ", half-way.")))
	switch step.Kind {
	case tree.KindFile:
		step.ToolName, step.FilePath = new(tree.ToolName("Edit")), new(tree.FilePath(path.Join(g.words(1+g.pick(3), "/"), g.words(2, "_")+".go")))
	case tree.KindCommand:
		step.ToolName, step.CommandHead = new(tree.ToolName("Bash")), new(tree.CommandHead(g.words(2, " ")))
	case tree.KindTool:
		step.ToolName = new(tree.ToolName("Grep"))
	}
	step.Target = new(step.TargetFor(g.words(2, " ")))
	return step
}

// Largest returns a tree of 256 agents that is within one step of the bound on bytes.
func Largest() (tree.Snapshot, error) {
	snapshot := Generate(rand.New(rand.NewPCG(1, 2)).IntN, 16, tree.MaxAgents/16)
	size, err := codec.Size(snapshot)
	for i := 0; size > tree.MaxCompactBytes && err == nil; i++ {
		activity := snapshot.Issues[i%16].Dispatches[0].Agents[i/16%16].Activity
		if last := len(activity.Steps) - 1; last > 0 {
			var dropped int
			dropped, err = codec.Size(activity.Steps[last])
			activity.Steps, size = activity.Steps[:last], size-dropped-len(",")
		}
	}
	return snapshot, err
}
