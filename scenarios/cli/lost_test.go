package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/tool"
)

const (
	annsLine = "total := price * count"
	alarm    = "Lost edit 1: 1 line(s) that ann wrote for task #1 are gone"
)

// alarmed checks that the loss of annsLine was recorded once, and that ann and the console are told.
func (tm *team) alarmed(writer envelope.PeerID) {
	tm.t.Helper()
	contains(tm.t, tm.ann.idle(), alarm, "+"+annsLine)
	lacks(tm.t, tm.ann.catchUp(), alarm)
	events := eventsOf[event.LostEdit](tm.t, tm.Project)
	equal(tm.t, "events", len(events), 1)
	equal(tm.t, "event", events[0], event.LostEdit{ID: 1, Task: 1, Owner: "ann", Writer: writer, Path: "shared.txt", Lines: 1})
	contains(tm.t, tm.Run("logs"), alarm)
	contains(tm.t, tm.Run("status"), "Needs attention", "lines that ann wrote for task #1 vanished from shared.txt", "ahub lost restore 1")
}

func TestAStaleWriteRaisesTheAlarmAndNamesItsWriter(t *testing.T) {
	inBothModes(t, func(t *testing.T, tm *team) {
		t.Helper()
		tm.bob.read("shared.txt")
		tm.ann.replace("shared.txt", "second", annsLine)
		contains(t, tm.bob.write("shared.txt", sharedText+"bob's line\n"), alarm, "bob overwrote them")
		tm.alarmed("bob")
		contains(t, tm.Run("lost"), "overwritten by bob", "  | "+annsLine+"\n", "ahub lost restore 1")

		contains(t, tm.Run("lost", "restore", "1"), "The lines are back in shared.txt")
		equal(t, "file", tm.Read("shared.txt"), strings.Replace(sharedText, "second", annsLine, 1)+"bob's line\n")
		lacks(t, tm.Run("status"), "Needs attention")
		contains(t, tm.Refused("lost", "restore", "1"), "restored already")
		contains(t, tm.Refused("lost", "restore", "2"), "no lost edit 2")
		tm.bob.shell("git checkout .")
		contains(t, tm.ann.idle(), "Lost edit", "+"+annsLine)
	})
}

func TestAChangeDuringAnEditsSecondHookIsReportedWhenAWriteThenDropsIt(t *testing.T) {
	inBothModes(t, func(t *testing.T, tm *team) {
		t.Helper()
		tm.bob.read("shared.txt")
		tm.bob.replace("shared.txt", "seventh", "bob's line", func() { tm.ann.replace("shared.txt", "second", annsLine) })
		tm.bob.write("shared.txt", strings.Replace(sharedText, "seventh", "bob's line", 1)+"more\n")
		tm.alarmed("bob")
	})
}

func TestGitCommandsThatDropAnEditRaiseTheAlarmAndGuessNoWriter(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"git stash", "git checkout .", "git reset --hard"} {
		t.Run(command, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, tm *team) {
				t.Helper()
				tm.ann.replace("shared.txt", "second", annsLine)
				lacks(t, tm.bob.shell(command), alarm)
				tm.alarmed("")
				contains(t, tm.Run("lost"), "the writer is unknown")
			})
		})
	}
}

func TestTheAlarmStaysQuietWhereNothingWasLostUnawares(t *testing.T) {
	t.Parallel()
	for name, act := range map[string]func(*team){
		"the owner's rewrite": func(tm *team) { tm.ann.write("shared.txt", sharedText) },
		"an edit that quotes": func(tm *team) { tm.bob.replace("shared.txt", annsLine, "other") },
		"a write after a read": func(tm *team) {
			tm.bob.read("shared.txt")
			tm.bob.write("shared.txt", sharedText)
		},
		"a move in the file":     func(tm *team) { tm.bob.shell("sort -o shared.txt shared.txt") },
		"a move to another file": func(tm *team) { tm.bob.shell("grep total shared.txt >other.txt; git checkout shared.txt") },
		"a formatter":            func(tm *team) { tm.bob.shell(`tr ' ' '\n' <shared.txt >copy; mv copy shared.txt`) },
		"an approved task": func(tm *team) {
			tm.Run("task", "cancel", "2")
			tm.ann.finish()
			tm.Run("review", "1", "approved")
			tm.bob.shell("git checkout .")
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, tm *team) {
				t.Helper()
				tm.ann.replace("shared.txt", "second", annsLine)
				before := tm.Read("shared.txt")
				act(tm)
				equal(t, "the file changed", tm.Read("shared.txt") != before, true)
				lacks(t, tm.bob.catchUp()+tm.ann.catchUp(), "Lost edit")
				equal(t, "cases", len(tm.lost()), 0)
			})
		})
	}
}

func TestLinesThatAFactShowedAreKnownButThoseCutFromItAreNot(t *testing.T) {
	tm := turnFreeTeam(t, "", "shared.txt")
	var lines string
	for i := range 62 {
		lines += "line " + strings.Repeat("ab", i/26) + string(rune('A'+i%26)) + ";\n"
	}
	tm.ann.replace("shared.txt", "eighth\n", "eighth\n"+lines)
	contains(t, tm.bob.catchUp(), "+line A;")
	tm.bob.write("shared.txt", sharedText)
	equal(t, "lost lines", strings.Join(tm.lost()[0].Lines, " "), "line ababI; line ababJ;")
}

func TestALossDuringOnlyTheOwnersToolIsListedWithoutAnAlarm(t *testing.T) {
	inBothModes(t, func(t *testing.T, tm *team) {
		t.Helper()
		tm.ann.replace("shared.txt", "second", annsLine)
		lacks(t, tm.ann.shell("git stash")+tm.ann.catchUp(), "Lost edit")
		contains(t, tm.Run("lost"), "no alarm", annsLine)
		lacks(t, tm.Run("status"), "Needs attention")
		equal(t, "events", len(eventsOf[event.LostEdit](tm.t, tm.Project)), 0)
	})
}

func TestALossWhileTheHubIsDownIsCaughtAndCanBeRestoredAfterAnotherRestart(t *testing.T) {
	inBothModes(t, func(t *testing.T, tm *team) {
		t.Helper()
		tm.ann.replace("shared.txt", "second", annsLine)
		tm.restart("git reset --hard")
		tm.alarmed("")
		tm.restart("")
		tm.Run("lost", "restore", "1")
		contains(t, tm.Read("shared.txt"), "first\n"+annsLine+"\nthird\n")
	})
}

func TestRestoreKeepsCRLFAndTheModeAndCreatesADeletedFile(t *testing.T) {
	tm := turnFreeTeam(t, `printf 'one\r\ntwo\r\nthree' >run.bat; chmod 755 run.bat`, "run.bat")
	tm.ann.replace("run.bat", "two", annsLine)
	tm.ann.write("new/file.txt", "a new file\n")
	tm.bob.shell("git stash --include-untracked")
	tm.Run("lost", "restore", "1")
	tm.Run("lost", "restore", "2")
	equal(t, "files", tm.Read("new/file.txt")+tm.Read("run.bat"), "a new file\none\r\n"+annsLine+"\r\nthree")
	info, err := os.Stat(filepath.Join(tm.Dir, "run.bat"))
	must(t, err)
	equal(t, "it is executable", info.Mode()&0o100 != 0, true)
}

func TestRestorePrintsThePatchIfTheLinesDoNotApply(t *testing.T) {
	tm := turnFreeTeam(t, "", "shared.txt")
	tm.ann.replace("shared.txt", "second", annsLine)
	tm.bob.shell("echo unrelated >shared.txt")
	result := tm.Try("lost", "restore", "1")
	equal(t, "exit status", result.Status, 1)
	contains(t, result.Stderr, "shared.txt was left as it is", "no longer apply cleanly")
	equal(t, "file", tm.Read("shared.txt"), "unrelated\n")

	tm.Write("lost.patch", result.Stdout)
	tm.sh("git checkout shared.txt; git apply lost.patch")
	contains(t, tm.Read("shared.txt"), "first\n"+annsLine+"\nthird\n")
	contains(t, tm.Run("status"), "ahub lost restore 1")
	tm.Run("task", "cancel", "1")
	lacks(t, tm.Run("status"), "ahub lost restore")
}

func TestNothingIsJudgedOrShownOfAPIIWindow(t *testing.T) {
	tm := committed(t, `"coordination": "turn-free",`, "")
	tm.Write(".agenthub/routing.toml", "[signals]\npii_patterns = ['SSN']\n")
	tm.start("shared.txt")
	tm.ann.replace("shared.txt", "second", annsLine)
	tm.bob.catchUp()
	tm.Run("task", "propose", "check the SSN")
	heard := tm.bob.shell("echo canary >shared.txt") + tm.ann.catchUp()
	tm.Run("task", "cancel", "3")
	heard += tm.ann.catchUp() + tm.bob.hub(tool.TaskList, nil)
	contains(t, heard, "Earlier changes are not covered (tracking was off)")
	lacks(t, heard, "canary")
	equal(t, "cases", len(tm.lost()), 0)
}
