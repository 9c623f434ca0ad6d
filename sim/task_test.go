package sim

import (
	"strings"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/record"
)

func TestATaskGoesThroughARejectionToApproval(t *testing.T) {
	s := newStage(t)
	a, b := s.attach("a", record.KindMCP), s.attach("b", record.KindMCP)
	want(t, "the line", do(s.user, control.Propose{Title: "Fix\nit", Owner: "@A", Refs: record.Refs{Paths: []string{"./src//x/"}}}).Text,
		"task #1: proposed, owner a, reviewer b")
	a.listen(record.RouteInbox).has("Task #1", "Fix it", "Paths: src/x\n")
	refused(b, control.Finish{Task: 1, Summary: "mine"}, "belongs to a")
	do(a, control.Finish{Task: 1, Summary: "first try"})
	refused(a, control.Finish{Task: 1, Summary: "again"}, "in_review already")
	refused(a, control.Review{Task: 1, Verdict: "approved"}, "reviewed by b")
	b.listen(record.RouteInbox).has("Review task #1", "first try")
	want(t, "the state", do(b, control.Review{Task: 1, Verdict: "changes_requested", Unmet: []string{"tests"}}).State, record.InProgress)
	a.listen(record.RouteInbox).has("b requested changes", "- tests")
	s.restart()
	do(a, control.Finish{Task: 1, Summary: "second try"})
	do(b, control.Review{Task: 1, Verdict: "Approve"})
	refused(s.user, control.Cancel{Task: 1}, "final")

	var history []string
	for _, entry := range do(s.user, control.ShowTask{Task: 1}).History {
		history = append(history, string(entry.Event))
	}
	want(t, "the history", strings.Join(history, ","), "proposed,assigned,accepted,done,changes_requested,reopened,done,approved")
}

func TestARefusedProposalWritesNothing(t *testing.T) {
	s := newStage(t)
	s.attach("gone", record.KindMCP).end()
	s.settle()
	commits := s.witness.commits
	refused(s.user, control.Propose{Title: "x", Owner: "gone"}, "it is offline")
	refused(s.user, control.Propose{Title: "x", Owner: "nobody"}, "the known peers are gone")
	refused(s.user, control.Propose{Title: " "}, "title is empty")
	refused(s.user, control.Propose{Title: "x", Class: "poem"}, "no class")
	refused(s.user, control.Propose{Title: strings.Repeat("é", 301)}, "limit is 300")
	want(t, "commits", s.witness.commits, commits)
}

func TestTheOfferOfAMovedTaskIsWithdrawn(t *testing.T) {
	s := newStage(t)
	a, b := s.attach("a", record.KindMCP), s.attach("b", record.KindMCP)
	do(s.user, control.Propose{Title: "one", Owner: "a"})
	want(t, "the next owner", do(a, control.Decline{Task: 1, Reason: "busy"}).Owner, "b")
	a.listen(record.RouteInbox).isEmpty()
	b.listen(record.RouteInbox).has("Task #1", "a declined it: busy")
	want(t, "the owner once all have declined", do(b, control.Decline{Task: 1}).Owner, "")
	want(t, "stale events", s.events(`"type":"stale"`), 0)
}
