package agents

import (
	"strings"

	"ahub/protocol/shape"
)

// IssueKey identifies an issue, whatever the case of its repository.
type IssueKey struct {
	repo   string
	number int64
}

// KeyOf returns the key of an issue.
func KeyOf(repo shape.Repo, issueNumber int64) IssueKey {
	return IssueKey{strings.ToLower(repo.Owner + "/" + repo.Name), issueNumber}
}

// Issue returns the issue that the agent works on.
func (o *Observation) Issue() IssueKey { return KeyOf(o.Repo, o.IssueNumber) }

func checkAncestry(collection Collection, placeOf func(row int) *shape.At) {
	rows := collection.Agents
	rowOf, rooted := make(map[shape.AgentID]int, len(rows)), map[shape.DispatchID]bool{}
	for i := range rows {
		row := &rows[i]
		_, repeated := rowOf[row.AgentID]
		placeOf(i).Key("agentId").RequireAs(!repeated, AmbiguousAncestry, "must be unique")
		rowOf[row.AgentID] = i
		if row.Parent.Value == nil {
			at := placeOf(i).Key("parentAgentId")
			at.RequireAs(row.Parent.Reason == nil || !collection.Complete, AmbiguousAncestry, "must be known in a complete collection")
			at.RequireAs(!rooted[row.Assignment.ID], AmbiguousAncestry, "must name a parent, since the assignment has its root")
			rooted[row.Assignment.ID] = true
		}
	}
	const none = -1
	parents := make([]int, len(rows))
	for i := range rows {
		parents[i] = none
		if row := &rows[i]; row.Parent.Value != nil {
			parent, found := rowOf[*row.Parent.Value]
			related := found && rows[parent].Assignment.ID == row.Assignment.ID && rows[parent].Issue() == row.Issue()
			if placeOf(i).Key("parentAgentId").RequireAs(related, AmbiguousAncestry, "must name an agent of the same issue and assignment") {
				parents[i] = parent
			}
		}
	}
	for i, ancestor := range parents {
		for steps := 0; ancestor != none && steps < len(rows); steps++ {
			ancestor = parents[ancestor]
		}
		placeOf(i).Key("parentAgentId").RequireAs(ancestor == none, AmbiguousAncestry, "must lead to a root")
	}
}
