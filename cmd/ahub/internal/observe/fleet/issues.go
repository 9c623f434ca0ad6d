package fleet

import (
	"cmp"
	"slices"
	"strconv"

	"ahub/protocol/control"
	"ahub/protocol/observation/agents"
	"ahub/protocol/observation/tree"
	"ahub/protocol/shape"
)

// rowsReserve is the bytes that a snapshot's header and its rows may need beside their agents.
const rowsReserve = tree.MaxIssues * 768

// room is what a document can still take.
type room struct{ agents, treeBytes, observationBytes int }

func (r *room) take(agent *tree.Agent) bool {
	const wrapping = 128 // a dispatch's keys and id
	left := room{r.agents - 1, r.treeBytes - len(encoded(agent)) - wrapping, r.observationBytes - len(encoded(agent.Observation)) - 1}
	if min(left.agents, left.treeBytes, left.observationBytes) < 0 {
		return false
	}
	*r = left
	return true
}

// issues gives the room to the unfinished tasks first. A finished one that does not fit is left out.
func (f *frame) issues() (issues []tree.Issue, lacks *agents.Coverage) {
	defer func() { f.sessions, f.verified = f.used, f.checked }()
	if f.More {
		lacks = new(agents.ScanLimit)
	}
	left := room{tree.MaxAgents, tree.MaxCompactBytes - rowsReserve, agents.MaxCompactBytes - 1024}
	for _, task := range f.Tasks {
		after := left
		issue := f.issue(task, &after)
		if task.Finished && agents.Is(issue.Reason, agents.ScanLimit) {
			break
		}
		if issue.Complete || f.PartialTrees && *issue.Reason == agents.ScanLimit {
			left = after
		} else {
			issue.Dispatches = nil
		}
		issues, lacks = append(issues, issue), cmp.Or(lacks, issue.Reason)
	}
	slices.SortFunc(issues, func(a, b tree.Issue) int { return cmp.Compare(a.IssueNumber, b.IssueNumber) })
	return issues, lacks
}

// issue fits the roots before any child, and the newest assignment before the others.
func (f *frame) issue(task control.AssignedTask, left *room) tree.Issue {
	issue := tree.Issue{Repo: f.Repo, IssueNumber: int64(task.ID), LaunchRefusal: f.refusal(task)}
	var families [][]tree.Agent
	for _, assigned := range slices.Backward(task.Assignments) {
		family, lacks := f.assignment(task.ID, assigned).agents()
		if issue.Reason = cmp.Or(lacks, issue.Reason); agents.Is(lacks, agents.CoverageUnavailable) {
			return issue
		}
		if !left.take(&family[0]) {
			issue.Reason = new(agents.ScanLimit)
			break
		}
		families = append(families, family)
	}
	for _, family := range families {
		kept := 1
		for kept < len(family) && left.take(&family[kept]) {
			kept++
		}
		if kept < len(family) {
			issue.Reason, family = new(agents.ScanLimit), withoutStrangers(family[:kept])
		}
		issue.Dispatches = append(issue.Dispatches, tree.Dispatch{DispatchID: family[0].DispatchID, Agents: family})
	}
	slices.Reverse(issue.Dispatches)
	issue.Complete = issue.Reason == nil
	return issue
}

// withoutStrangers drops the events that name an agent which was cut off.
func withoutStrangers(family []tree.Agent) []tree.Agent {
	kept := map[shape.AgentID]bool{}
	for i := range family {
		kept[family[i].Observation.AgentID] = true
	}
	for i := range family {
		timeline := family[i].Timeline
		all := len(timeline.Events)
		timeline.Events = slices.DeleteFunc(timeline.Events, func(e tree.Event) bool { return e.RelatedAgentID != nil && !kept[*e.RelatedAgentID] })
		timeline.Truncated = timeline.Truncated || len(timeline.Events) < all
	}
	return family
}

func (f *frame) refusal(task control.AssignedTask) *tree.LaunchRefusal {
	refused := task.Refused
	if refused == nil {
		return nil
	}
	reason := tree.Refusal("issue-invalid") // it is closed, blocked or in review
	switch refused.Reason {
	case "budget-exhausted":
		reason = "budget-reached"
	case "quota-paused":
		reason = "quota-unavailable"
	case "no-peer":
		reason = "route-unavailable"
	case "lane-unknown":
		reason = "routing-invalid"
	case "pii":
		reason = "brief-routing-invalid"
	}
	id := "assignment_" + f.digest("refusal", strconv.FormatUint(refused.Seq, 10))
	return tree.NewLaunchRefusal(reason, f.instant(refused.At.Time()), shape.DispatchID(id))
}
