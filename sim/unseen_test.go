package sim

import (
	"strings"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/record"
)

// apart returns the owners of tasks #1 and #2, each in a turn. Only the second names any paths.
func apart(t *testing.T, adjust func(*Setup), paths ...string) (s *stage, a, b *player) {
	t.Helper()
	s = newStage(t, adjust)
	a, b = s.verified("a"), s.verified("b")
	do(a, control.TurnStarted{})
	do(b, control.TurnStarted{})
	a.claim()
	b.claim(paths...)
	s.settle()
	return s, a, b
}

func TestACompletedChangeNoticeNamesTheFilesThatNoPlanDid(t *testing.T) {
	_, a, b := apart(t, noLimits, shared)
	a.add(1, "by a;")
	a.done(1)
	b.listen(record.RouteInbox).has("a has finished task #1", "Files: "+shared)
}

func TestTheEditThatFormsACohortIsNamedToAMemberThatPlannedTheFile(t *testing.T) {
	s, a, b := apart(t, turnFree, shared)
	a.add(1, "by a;")
	s.settle()
	b.sees("Edited by another member; read them if they matter to you: " + shared)
	a.add(3, "again;")
	b.sees("changed by a", "+again;")
}

func TestAChangeBetweenAFirstReadAndItsReportIsShown(t *testing.T) {
	for credit, change := range map[string]func(*stage, *player){
		"changed by a":        func(_ *stage, a *player) { a.add(1, "meanwhile;") },
		"attribution unknown": func(s *stage, _ *player) { s.shell("a", shared, s.text(shared)+"meanwhile;\n") },
	} {
		s, a, b := apart(t, turnFree)
		read := control.Read{Path: shared, Content: s.text(shared), Whole: true}
		change(s, a)
		do(b, control.Boundary{Phase: control.AfterTool, Tool: "r", Read: &read})
		a.add(3, "later;")
		b.add(5, "by b;")
		s.settle()
		b.sees(credit, "+meanwhile;", "+later;", "!+by b;")
		b.seesNothing()
	}
}

func TestLinesThatWereReadBeforeTheirEditReportedCountAsSeen(t *testing.T) {
	s, a, b := apart(t, noLimits)
	head, edit := s.text(shared), replacement(shared, "base 1.1;\n", "base 1.1;\nby a;\n")
	a.beginTool(shared)
	s.shell("a", shared, strings.Replace(head, edit.Replace[0].Old, edit.Replace[0].New, 1))
	b.readFile(shared, true)
	a.endTool(edit)
	b.overwrite(shared, head+"by b;\n")
	s.settle()
	want(t, "cases", len(s.lost()), 0)
}

func TestAFirstReadOfAPartDoesNotHideAnotherMembersEdit(t *testing.T) {
	s := newStage(t, turnFree)
	a, b := s.verified("a"), s.verified("b")
	a.claim("src")
	b.claim("src")
	a.add(1, "by a;")
	b.readFile(shared, false)
	b.sees("Edited by another member; read them if they matter to you: " + shared)
	b.seesNothing()
}
