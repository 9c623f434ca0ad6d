package sim

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

// rules gives each rule of turn-free coordination the test that fails without it.
var rules = []struct{ rule, test string }{
	// Forming and lifting.
	{"advisory is the default; its cohorts are recorded and never silent", "TestAnAdvisoryCohortIsRecordedAndNeverSilent"},
	{"a cohort is silent only if every path is verified as it forms, and never later", "TestACohortThatFormsUnverifiedNeverTurnsSilent"},
	{"a verified edit counts toward overlap", "TestAVerifiedEditFormsACohort"},
	{"cohorts that come to overlap merge, with what they hold", "TestTwoCohortsMergeWithWhatTheyHold"},
	{"an unverified joiner, a lost path, PII or a restart lifts silence for good", "TestEachWayToLiftTellsTheMembersAtWorkWhatWasHeld"},
	{"a lift tells each member at work at once, with its held notices", "TestEachWayToLiftTellsTheMembersAtWorkWhatWasHeld"},
	{"going offline in a turn is no settlement", "TestAMemberThatGoesOfflineInItsTurnLiftsTheSilence"},

	// Silence.
	{"a member's chat is held back per recipient, with a result and an event", "TestSilenceHoldsBackOnlyMembersChatAndCostsNothing"},
	{"a message that nobody got costs nothing against the limits", "TestSilenceHoldsBackOnlyMembersChatAndCostsNothing"},
	{"the hub and the console are never held back", "TestSilenceHoldsBackOnlyMembersChatAndCostsNothing"},
	{"a late answer is held back, and its sender hears so with its next mail", "TestAHeldBackAnswerIsToldAtTheNextDelivery"},
	{"accepts and check-path name the plans and do not ask for messages", "TestASilentCohortsTextsNameThePlansAndSayNotToMessage"},
	{"a member settles at its turn's end after the close, paused or not, for good", "TestAMemberSettlesAtItsTurnsEndForGood"},
	{"a member between turns settles at once; when all have, the cohort is over", "TestACohortIsOverWhenAllHaveSettled"},
	{"a task reopened after that is outside it", "TestACohortIsOverWhenAllHaveSettled"},

	// Integration.
	{"the done that completes the set is answered with a request and the others' work", "TestTheLastToFinishIntegratesAndAQuickDoneIsARetry"},
	{"a done within two seconds is a retry, and acknowledges nothing", "TestTheLastToFinishIntegratesAndAQuickDoneIsARetry"},
	{"facts sent with a request are offered again until the next done", "TestTheLastToFinishIntegratesAndAQuickDoneIsARetry"},
	{"an edit, a new member or a reopened review asks again", "TestWhatAsksForIntegrationAgain"},
	{"a change of owner asks again", "TestANewOwnerMustFinishAndIntegrateItself"},
	{"the target has edited files, so that an overlap by symbol counts", "TestTheTargetHoldsEditedFilesButNoReadsOrLaterWork"},
	{"reads, later work, unnamed shell writes and the same bytes are not in it", "TestTheTargetHoldsEditedFilesButNoReadsOrLaterWork"},
	{"every edit tool that the hub saw counts, verified or not", "TestAnUnverifiedEditOfAnUnnamedFileIsInTheTarget"},
	{"edits count until their member settles", "TestAnEditBetweenADoneAndSettlingIsInTheTarget"},
	{"the other owners must have stopped; three requests end unresolved, and its check counts", "TestThreeRequestsEndUnresolvedWhileAnotherOwnerRuns"},
	{"the integrator's own other tasks never count as running", "TestAnOwnersOwnOtherTaskDoesNotCountAsRunning"},
	{"its check counts only for the target that it confirmed", "TestTheIntegratorsCheckCountsOnlyForItsTarget"},
	{"a reopened member integrates instead, and the earlier check counts", "TestTheIntegratorsCheckCountsOnlyForItsTarget"},
	{"a failed check withdraws the intent", "TestAFailedCheckWithdrawsTheIntent"},
	{"a console done is an intent, and gets that task's held notices", "TestAConsoleDoneIsAnIntentAndGetsTheHeldNotices"},
	{"a restart leaves an open request unresolved, and releases each notice once", "TestARestartLeavesAnOpenRequestUnresolvedAndOneNotice"},

	// Context paths.
	{"a new session gets one probe turn, for which assignment waits a bounded time", "TestANewSessionIsProbedOnceAndAssignmentWaitsABoundedTime"},
	{"an unverified session gets three probes at most", "TestAnUnverifiedSessionGetsThreeProbes"},
	{"three offers unread for a minute lose the path; then none come until a readback", "TestAPathIsLostByThreeUnreadOffersButNotByRefusedOnes"},
	{"a refused steer is no offer, and an unanswered one may still be read back", "TestAPathIsLostByThreeUnreadOffersButNotByRefusedOnes"},
	{"offline, a new session, no transcript or an unannounced call loses the path", "TestWhatElseLosesAPath"},

	// Facts.
	{"only an acknowledgement moves a view; a fact is no message and starts no turn", "TestOnlyAnAcknowledgementMovesAView"},
	{"credit needs effect evidence, and a history of 64 transitions at most", "TestAChangeIsCreditedOnlyOnEffectEvidence"},
	{"a peer's own verified writes are not shown back", "TestOwnEditsAreNotShownBackButOthersBeforeThemAre"},
	{"a peer's own lines are never credited to another", "TestAFactWithItsRecipientsOwnLinesNamesItToo"},
	{"only a whole read moves a view, and never a subagent's", "TestOnlyItsOwnWholeReadMovesAView"},
	{"facts cover touched files from the touch, new plans, and finished members' files", "TestFactsCoverTouchedFilesPlansAndFinishedMembers"},
	{"a file under a directory is first named, and then stays covered", "TestAFileUnderADirectoryIsNamedFirstAndThenStaysCovered"},
	{"a directory stands for 200 files, and 200 stay covered; the rest is said", "TestADirectoryStandsForTwoHundredFiles"},
	{"a directory is what differs from HEAD, by bytes", "TestADirectoryStandsForWhatDiffersFromHead"},
	{"a file that falls out of the 64 touched is named until that is read back", "TestAFileThatFallsOutIsNamedUntilThatIsReadBack"},
	{"60 lines at most; binary files and PII diffs are named, and PII names counted", "TestAFactShowsSixtyLinesAndNamesWhatItMayNotShow"},
	{"only small regular files are read, without following links or blocking", "TestOnlySmallRegularTextFilesAreRead"},
	{".git, the denylist and what lies outside are never read", "TestWhatIsOffLimitsIsLeftOutUnderAnyName"},
	{"nothing is observed while a PII task is open, and members are told what to read again", "TestNothingFromAPIIWindowIsShownOrJudged"},

	// Lost edits.
	{"a stale write alarms owner and writer at their boundaries, and can be restored", "TestAStaleWriteAlarmsBothAtTheirBoundariesAndIsRestored"},
	{"an unknown writer is not guessed, also across a restart", "TestAStashAcrossARestartAlarmsWithNoAuthor"},
	{"an own rewrite, a quoting edit, a move and a formatter are no loss", "TestTheAlarmStaysQuiet"},
	{"a loss under the owner's own tool is listed without an alarm", "TestALossUnderTheOwnersOwnToolIsListedWithoutAnAlarm"},
	{"lines cut from a fact were not shown", "TestLinesCutFromAFactWereNotShown"},
	{"an approved task's lines are watched while its cohort lives", "TestAnApprovedTasksLinesAreWatchedWhileItsCohortLives"},

	// Split prediction.
	{"the formula, its tenth, and each assumption without which it is unknown", "TestPredictSplit"},
	{"it never changes an assignment", "TestASplitPredictionChangesNoOwner"},
	{"it is recorded when an overlap forms or changes a cohort", "TestASplitIsPredictedOnlyWhenACohortFormsOrChanges"},
	{"both peers must be free for it", "TestASplitNeedsBothPeersFreeForIt"},
	{"it observes this run's offered tasks, and types their failures", "TestWhatASplitPredictionObserves"},
	{"a task is never its own observation", "TestATaskIsNeverItsOwnObservation"},
	{"work ends at the first done", "TestAFailedCheckIsAFailureAndNotWork"},
}

func TestEveryRuleHasItsTest(t *testing.T) {
	repository, declared := os.DirFS(".."), map[string]bool{}
	declaration := regexp.MustCompile(`(?m)^func (Test\w+)\(`)
	must(0, fs.WalkDir(repository, ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, "_test.go") {
			for _, match := range declaration.FindAllSubmatch(must(fs.ReadFile(repository, path)), -1) {
				declared[string(match[1])] = true
			}
		}
		return err
	}))
	for _, r := range rules {
		if !declared[r.test] {
			t.Errorf("%q has no test %s", r.rule, r.test)
		}
	}
}
