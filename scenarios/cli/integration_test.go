package cli_test

import (
	"strings"
	"testing"

	"ahub/protocol/event"
	"ahub/protocol/record"
	"ahub/protocol/tool"
)

const annsNotice = "ann has finished task #1"

// holding returns a team in which ann has finished, so that a notice is held from bob.
func holding(t *testing.T) *team {
	t.Helper()
	tm := turnFreeTeam(t, "", "shared.txt")
	tm.ann.replace("shared.txt", "second", "ann's line")
	tm.ann.finish()
	lacks(t, tm.bob.catchUp(), annsNotice)
	equal(t, "held notices", len(tm.cohort().Held), 1)
	return tm
}

func TestAnEditBetweenTheRequestAndTheNextDoneAsksAgain(t *testing.T) {
	tm := holding(t)
	contains(t, tm.bob.done(), "integration requested (1 of 3)", `summary "finished by ann"`)
	listing := tm.Run("cohorts")
	contains(t, listing, ": silent\n", "Integration by task #2", "requested, after 1 request", "Held from bob, about task #1:\n  | "+annsNotice)
	matches(t, listing, `^#1 +ann +settled +shared.txt\n#2 +bob +has called done +shared.txt$`)
	tm.bob.replace("shared.txt", "seventh", "bob's line")
	contains(t, tm.bob.doneAfterRetries(1), "(2 of 3)", "the files changed after the last request")
	lacks(t, tm.bob.doneAfterRetries(2), "Not done yet")
	equal(t, "integration", tm.cohort().Integration.State, record.Integrated)
	equal(t, "held notices", len(tm.cohort().Held), 0)
}

func TestARewriteWithTheSameBytesIsNoChangeAndAsksNothingMore(t *testing.T) {
	tm := turnFreeTeam(t, "mkdir dir; echo same >dir/a.txt", "shared.txt", "dir")
	tm.ann.replace("shared.txt", "second", "ann's line")
	tm.ann.finish()
	contains(t, tm.bob.done(), "(1 of 3)")
	tm.bob.catchUp()
	tm.sh("for f in shared.txt dir/a.txt; do cp $f copy; mv copy $f; done")
	equal(t, "context", tm.bob.idle(), "")
	lacks(t, tm.bob.doneAfterRetries(1), "Not done yet")
	equal(t, "integration", tm.cohort().Integration.State, record.Integrated)
}

func TestAKillWithARequestOpenLeavesItUnresolvedAndReleasesTheNoticeOnce(t *testing.T) {
	tm := holding(t)
	contains(t, tm.bob.done(), "(1 of 3)")
	tm.restart("")
	contains(t, tm.Run("task", "show", "2"), "integration unresolved")
	heard := tm.bob.catchUp()
	tm.restart("")
	heard += tm.bob.catchUp() + tm.bob.done()
	equal(t, "notices in:\n"+heard, strings.Count(heard, annsNotice), 1)
	equal(t, "unresolved entries", strings.Count(tm.Run("task", "show", "2"), "integration unresolved"), 1)
	lacks(t, tm.Run("task", "show", "2"), "integrated")
}

func TestHooksThatGoQuietLoseThePathAndLiftTheSilence(t *testing.T) {
	tm := holding(t)
	tm.bob.Call(tool.TaskList, nil)
	tm.bob.Call(tool.Send, args{"to": []string{"ann"}, "text": "are you there?"})
	equal(t, "path", tm.Peer("bob").ContextPath, "")
	changes := eventsOf[event.Capability](tm.t, tm.Project)
	equal(t, "last change", changes[len(changes)-1], event.Capability{Peer: "bob", State: "lost", Via: "hook"})
	contains(t, tm.Run("cohorts"), "lifted (the context path of bob was lost)")
	equal(t, "notices", strings.Count(tm.bob.Call(tool.Inbox, nil), annsNotice), 1)
	contains(t, tm.ann.Call(tool.Inbox, nil), "are you there?")
}
