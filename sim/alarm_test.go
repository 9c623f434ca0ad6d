package sim

import (
	"strings"
	"testing"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/record"
)

// owners returns two owners in advisory mode, of whom a has added a line to the shared file.
func owners(t *testing.T) (s *stage, a, b *player, head string) {
	t.Helper()
	s = newStage(t)
	a, b, head = s.attach("a", record.KindMCP), s.attach("b", record.KindMCP), s.text(shared)
	a.claim(shared)
	b.claim("docs")
	a.add(1, "call(first, second);")
	return s, a, b, head
}

func TestAStaleWriteAlarmsBothAtTheirBoundariesAndIsRestored(t *testing.T) {
	s, a, b, head := owners(t)
	waiter := a.listen(record.RouteWake)
	b.overwrite(shared, head+"by b;\n")
	s.Advance(time.Minute)
	waiter.isEmpty()
	for _, p := range []*player{a, b} {
		p.listen(record.RouteBoundary).has("Lost edit 1", "b overwrote them", "+call(first, second);")
	}
	want(t, "events", s.events(`"type":"lost_edit"`), 1)
	want(t, "restored", do(s.user, control.RestoreLost{Case: 1}).Restored, true)
	contains(t, s.text(shared), "base 1.1;\ncall(first, second);\n", "by b;")
	refused(s.user, control.RestoreLost{Case: 1}, "already")
}

func TestAStashAcrossARestartAlarmsWithNoAuthor(t *testing.T) {
	s, _, b, _ := owners(t)
	s.restart()
	s.shell("b", shared, "nothing like it was\n")
	b.endTool()
	lost := s.lost()[0]
	want(t, "writer and alarm", string(lost.Writer)+","+strings.Join(lost.Lines, ""), ",call(first, second);")
	want(t, "alarm", lost.Alarm, true)
	contains(t, do(s.user, control.RestoreLost{Case: 1}).Patch, "+call(first, second);")
	want(t, "the file", s.text(shared), "nothing like it was\n")
}

func TestTheAlarmStaysQuiet(t *testing.T) {
	for what, change := range map[string]func(s *stage, a, b *player, head string){
		"for the owner's rewrite": func(_ *stage, a, _ *player, head string) { a.overwrite(shared, head) },
		"for an edit that quotes": func(_ *stage, _, b *player, _ string) { b.edit(shared, "call(first, second);", "other();") },
		"for a writer who read": func(_ *stage, _, b *player, head string) {
			b.readFile(shared, true)
			b.overwrite(shared, head)
		},
		"for a move": func(s *stage, _, _ *player, head string) {
			s.shell("b", "src/new.go", s.text(shared))
			s.shell("b", shared, head)
		},
		"for a file that is split in two": func(s *stage, a, _ *player, head string) {
			a.add(2, "other(third);")
			s.shell("b", "src/one.go", "call(first, second);\n")
			s.shell("b", "src/two.go", "other(third);\n")
			s.shell("b", shared, head)
		},
		"for a formatter": func(s *stage, _, _ *player, _ string) {
			s.shell("b", shared, strings.Replace(s.text(shared), "call(first, second)", "  call(\n\tfirst,\n\tsecond)", 1))
		},
		"until the running tool has reported": func(s *stage, a, b *player, head string) {
			b.beginTool(shared)
			s.shell("b", shared, head)
			a.endTool()
			b.endTool(replacement(shared, "call(first, second);\n", ""))
		},
		"once the task is approved": func(s *stage, a, b *player, head string) {
			a.done(1)
			do(b, control.Review{Task: 1, Verdict: "approved"})
			s.shell("b", shared, head)
		},
	} {
		s, a, b, head := owners(t)
		change(s, a, b, head)
		b.endTool()
		want(t, "cases "+what, len(s.lost()), 0)
	}
}

func TestALossUnderTheOwnersOwnToolIsListedWithoutAnAlarm(t *testing.T) {
	s, a, _, head := owners(t)
	a.beginTool()
	s.shell("a", shared, head)
	a.endTool()
	want(t, "alarm", s.lost()[0].Alarm, false)
	want(t, "events", s.events(`"type":"lost_edit"`), 0)
}

func TestLinesCutFromAFactWereNotShown(t *testing.T) {
	s, a, b := pair(t)
	head := s.text(shared)
	a.add(1, "shown;\n"+strings.Repeat("}\n", 70)+"cut off;")
	b.sees("+shown;", "!cut off;")
	b.overwrite(shared, head)
	want(t, "the lost lines", strings.Join(s.lost()[0].Lines, ","), "cut off;")
}

func TestAnApprovedTasksLinesAreWatchedWhileItsCohortLives(t *testing.T) {
	s, a, b := pair(t)
	head := s.text(shared)
	a.add(1, "by a;")
	a.done(1)
	do(b, control.Review{Task: 1, Verdict: "approved"})
	b.overwrite(shared, head)
	want(t, "cases", len(s.lost()), 1)
}

func TestAlarmsThatWaitDoNotFillTheQueue(t *testing.T) {
	s := newStage(t, func(setup *Setup) { setup.Config.QueueCap = 1 })
	a, b, head := s.attach("a", record.KindMCP), s.attach("b", record.KindMCP), s.text(shared)
	a.claim(shared)
	a.add(1, "by a;")
	b.overwrite(shared, head)
	b.say("a", "still gets in")
	a.listen(record.RouteInbox).has("still gets in", "Lost edit")
}

func TestLinesThatComeBackFromAStashAreWatchedAgain(t *testing.T) {
	s, a, b, head := owners(t)
	edited := s.text(shared)
	for _, text := range []string{head, edited} {
		a.beginTool()
		s.shell("a", shared, text)
		a.endTool()
	}
	b.overwrite(shared, head)
	want(t, "cases", len(s.lost()), 2)
	a.listen(record.RouteBoundary).has("Lost edit 2", "b overwrote them", "+call(first, second);")
}

func TestRestoredLinesAreWatchedBesideThoseThatStayed(t *testing.T) {
	s, a, b, _ := owners(t)
	stale := s.text(shared)
	a.add(2, "other(third);")
	b.overwrite(shared, stale)
	want(t, "restored", do(s.user, control.RestoreLost{Case: 1}).Restored, true)
	b.endTool()
	b.overwrite(shared, stale)
	want(t, "cases", len(s.lost()), 2)
}

func TestALateReportBlamesTheWriteThatDroppedItsLinesAndNoLaterEdit(t *testing.T) {
	s, a, b, _ := owners(t)
	b.readFile(shared, true)
	known := s.text(shared)
	a.beginTool(shared)
	s.shell("a", shared, known+"late(one);\n")
	b.overwrite(shared, known+"by b;\n")
	b.add(2, "more by b;")
	a.endTool(replacement(shared, "base 1.5;\n", "base 1.5;\nlate(one);\n"))
	s.settle()
	lost := s.lost()
	want(t, "the cases", len(lost), 1)
	want(t, "writer and lines", string(lost[0].Writer)+","+strings.Join(lost[0].Lines, ""), "b,late(one);")
}

func TestAnEditThatAnotherToolWritesOverBeforeAnyLookIsReportedLost(t *testing.T) {
	mine, theirs := replacement(shared, "base 1.5;\n", "base 1.5;\nraced(one);\n"), replacement(shared, "base 1.1;\n", "base 1.1;\nby b;\n")
	for _, loserReportsFirst := range []bool{true, false} {
		s, a, b, _ := owners(t)
		known := s.text(shared)
		a.beginTool(shared)
		b.beginTool(shared)
		s.shell("a", shared, strings.Replace(known, "base 1.5;\n", "base 1.5;\nraced(one);\n", 1))
		s.shell("b", shared, strings.Replace(known, "base 1.1;\n", "base 1.1;\nby b;\n", 1))
		if loserReportsFirst {
			a.endTool(mine)
			b.endTool(theirs)
		} else {
			b.endTool(theirs)
			a.endTool(mine)
		}
		s.settle()
		lost := s.lost()
		want(t, "the cases", len(lost), 1)
		want(t, "writer and lines", string(lost[0].Writer)+","+strings.Join(lost[0].Lines, ""), "b,raced(one);")
	}
}
