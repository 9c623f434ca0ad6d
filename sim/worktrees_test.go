package sim

import (
	"testing"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/record"
)

func inLinked(hello *control.Hello) { hello.WorkTree = linkedDir }

// twoTrees returns the owners of tasks #1 to #3 on the shared file, each in a turn. b and c are in the linked worktree.
func twoTrees(t *testing.T) (s *stage, a, b, c *player) {
	t.Helper()
	s = newStage(t, turnFree)
	a, b, c = s.verified("a"), s.verified("b", inLinked), s.verified("c", inLinked)
	for _, p := range []*player{a, b, c} {
		do(p, control.TurnStarted{})
		p.claim(shared)
	}
	s.settle()
	return s, a, b, c
}

func TestOverlapIsReportedAcrossWorkTreesAndNoCohortIsSilentThere(t *testing.T) {
	s := newStage(t, turnFree)
	a, b := s.verified("a"), s.verified("b", inLinked)
	a.claim(projectDir + "/" + shared)
	contains(t, b.claim(linkedDir+"/"+shared).Text, `Overlaps task #1 (owner a in the work tree "/project") on: `+shared, "hub_send")
	want(t, "silent", s.cohort().Silent, false)
	want(t, "the work trees in status", s.status("a").WorkTree+","+s.status("b").WorkTree, ","+linkedDir)

	b.done(2)
	s.Advance(time.Minute)
	a.listen(record.RouteBoundary).has(`Task #2 (owner b in the work tree "` + linkedDir)
	contains(t, do(a, control.ShowTask{Task: 2}).Refs.Paths[0], shared, "!/"+shared)
}

func TestACohortIsSilentWithinALinkedWorktree(t *testing.T) {
	s := newStage(t, turnFree)
	a, b := s.verified("a", inLinked), s.verified("b", inLinked)
	a.claim(shared)
	b.claim(shared)
	want(t, "silent", s.cohort().Silent, true)
	a.add(1, "by a;")
	a.done(1)
	b.isAskedToIntegrate(2, "+by a;")
	s.shell("user", shared, "in the main work tree\n")
	b.done(2)
	contains(t, s.history(), "integrated")
}

func TestFactsStayInTheirWorkTree(t *testing.T) {
	_, a, b, c := twoTrees(t)
	a.add(1, "by a;")
	b.add(2, "by b;")
	c.sees("changed by b", "+by b;", "!by a")
	b.seesNothing()
	a.seesNothing()
}

func TestAnAlarmIsRaisedAndRestoredInItsOwnWorkTree(t *testing.T) {
	s, a, b, c := twoTrees(t)
	head := s.text(shared)
	b.add(1, "call(first, second);")
	a.overwrite(shared, head+"by a;\n")
	s.restart()
	a.endTool()
	b.endTool()
	want(t, "cases", len(s.lost()), 0)

	s.shell("a", "src/b.go", "call(first, second);\n") // which is no move, in another tree
	c.overwrite(shared, head)
	lost := s.lost()
	want(t, "cases", len(lost), 1)
	want(t, "its owner, writer and work tree", string(lost[0].Owner+lost[0].Writer)+lost[0].WorkTree, "bc"+linkedDir)
	want(t, "restored", do(s.user, control.RestoreLost{Case: 1}).Restored, true)
	contains(t, b.text(shared), "call(first, second);", "!by a")
	want(t, "the main tree's file", a.text(shared), head+"by a;\n")
}

func TestAnOwnerThatMovesLeavesItsLinesWatchedWhereTheyAre(t *testing.T) {
	s, a, b, head := owners(t)
	a.end()
	s.settle()
	a = s.attach("a", record.KindMCP, inLinked)
	a.add(2, "other(third);")
	b.endTool()
	want(t, "cases", len(s.lost()), 0)
	b.overwrite(shared, head)
	want(t, "the lost line", s.lost()[0].Lines[0], "call(first, second);")
	a.endTool()
	want(t, "cases", len(s.lost()), 1)
}
