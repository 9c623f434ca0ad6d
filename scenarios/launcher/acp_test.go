package launcher

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
)

func awaitDiary(t *testing.T, p *hubtest.Project, text string) {
	t.Helper()
	hubtest.Eventually(t, "the agent has noted "+text, func() bool { return strings.Contains(p.Read(diaryFile), text) })
}

func awaitRows(t *testing.T, p *hubtest.Project, want ...record.RowState) {
	t.Helper()
	hubtest.Eventually(t, fmt.Sprint("the deliveries are ", want), func() bool {
		return slices.EqualFunc(p.Queue(), want, func(row control.Row, state record.RowState) bool { return row.State == state })
	})
}

func TestACancelSettlesBeforeTheNextPromptAndItsLateAnswerGoesNowhere(t *testing.T) {
	t.Parallel()
	p := withFake(t, "")
	p.Write(".agenthub/config.json", `{"watchdog_ms": 3000}`)
	p.Run("acp", "ann", "--", "kimi", "--flag")
	p.Run("say", "@ann", "DO:hang")
	awaitDiary(t, p, "cancelled")
	p.Run("say", "@ann", "DO:next")
	awaitRows(t, p, record.NeedsReview, record.Queued)
	p.Write("go", "")
	awaitLog(t, p, "] the answer to next\n")
	hubtest.Contains(t, p.Read(diaryFile), `started ["--flag"]`, "cancelled\nended DO:hang\nbegan DO:next")
	if log := p.Read(".agenthub/state/hub.log"); strings.Contains(log, "the answer to hang") {
		t.Errorf("the late answer was sent:\n%s", log)
	}
}

func TestAnAgentThatNeverSettlesIsEnded(t *testing.T) {
	t.Parallel()
	p := withFake(t, "")
	p.Write(".agenthub/config.json", `{"watchdog_ms": 100}`)
	p.Run("kimi")
	p.Run("say", "@kimi", "DO:hang")
	awaitLog(t, p, "kimi has ended: the agent had not stopped")
	if hubtest.Alive(started(p)[0]) {
		t.Error("the agent still runs")
	}
}

func TestATurnOfAnACPAgentOutlivesACrashOfTheHub(t *testing.T) {
	t.Parallel()
	p := withFake(t, "")
	p.Run("kimi")
	p.Run("say", "@kimi", "DO:work")
	awaitRows(t, p, record.Accepted)
	p.Crash()
	p.Up()
	hubtest.Eventually(t, "it is busy again", func() bool { return p.Peer("kimi").State == record.Busy })
	p.Run("say", "@kimi", "DO:next")
	p.Write("go", "")
	awaitLog(t, p, "the answer to next")
	hubtest.Contains(t, p.Read(".agenthub/state/hub.log"), "the answer to work")
	hubtest.Contains(t, p.Read(diaryFile), "ended DO:work\nbegan DO:next")
}

func TestADeadAgentLosesNoMailAndResumesWithoutItsHistoryCounting(t *testing.T) {
	t.Parallel()
	p := withFake(t, "")
	p.Write(".agenthub/config.json", autoResume)
	p.Run("kimi", "--model", "small")
	p.Run("say", "@kimi", "DO:die")
	awaitLog(t, p, "kimi has ended: the agent exited (exit status 3)")
	p.Run("say", "@kimi", "DO:next")
	awaitRows(t, p, record.NeedsReview, record.Queued)
	awaitLog(t, p, "kimi is offline")

	p.Crash()
	p.Up()
	awaitLog(t, p, "] the answer to next\n")
	hubtest.Contains(t, p.Read(diaryFile), fmt.Sprintf(`started ["--model" "small" "acp"]`+"\nloaded s%d with agent-hub", started(p)[0]))
	events := p.Run("export")
	if strings.Count(events, `"inputTokens":5`) != 1 || strings.Contains(events, "outputTokens") {
		t.Errorf("want one call with unknown output in:\n%.4000s", events)
	}
}

func TestALoginThatExpiresLeavesTheMessageQueued(t *testing.T) {
	t.Parallel()
	p := withFake(t, "")
	p.Run("kimi")
	p.Run("say", "@kimi", "DO:expire")
	awaitLog(t, p, "kimi has ended: the agent needs authentication")
	awaitLog(t, p, "kimi is offline")
	if peer := p.Peer("kimi"); peer.Queued != 1 || peer.NeedsReview != 0 {
		t.Errorf("got %+v", peer)
	}
}

func TestAnACPAgentThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	p := withFake(t, "")
	for role, want := range map[string][]string{
		"broken": {"exit status 3", "no such model"}, "babbling": {"output is not ACP", "lorem ipsum"}, "logged out": {"needs authentication", "log in"},
	} {
		p.Env = append(p.Env, envRole+"="+role)
		hubtest.Contains(t, p.Refused("kimi"), want...)
	}
	hubtest.Contains(t, p.Refused("acp", "ann", "--", "absent"), "install it")
	hubtest.Contains(t, p.Refused("acp", "ann"), "<command>")
}

func TestOnlyTheHubsOwnToolsRunWithoutAPerson(t *testing.T) {
	t.Parallel()
	p := withFake(t, "")
	p.Run("kimi")
	p.Run("say", "@kimi", "DO:ask")
	disguised := p.AwaitApproval()
	hubtest.Contains(t, disguised.Payload, "make deploy")
	p.Run("permit", disguised.ID, "deny")
	untold := p.AwaitApproval()
	if untold.Tool != "mcp__agent-hub__hub_send_all" || untold.Payload != "" {
		t.Errorf("got %+v", untold)
	}
	p.Run("permit", untold.ID, "allow_once")
	awaitDiary(t, p, "ended DO:ask")
	hubtest.Contains(t, p.Read(diaryFile), "-32601", "chosen yes\nchosen no\nchosen yes\n")
}

func TestARequestWithoutInputShowsItsDescriptionAndIsNeverAllowedForGood(t *testing.T) {
	t.Parallel()
	p := withFake(t, "")
	p.Run("kimi")
	p.Run("say", "@kimi", "DO:describe")
	asked := p.AwaitApproval()
	hubtest.Contains(t, p.Run("permit"), "its own description, unverified", "title: Shell: rm -rf build", "text: Removes", "the build", asked.ID+" allow|deny")
	p.Refused("permit", asked.ID, "always")
	p.Run("permit", asked.ID, "allow")
	awaitDiary(t, p, "chosen yes")
}

func TestAnOverwriteByAnACPAgentIsNoticedAndCredited(t *testing.T) {
	t.Parallel()
	p := withFake(t, "")
	p.Write("a.txt", "one\ntwo\n")
	p.Run("kimi", "--as", "ann", "--unattended")
	p.Run("kimi", "--as", "bob", "--unattended")
	for i, work := range [][2]string{{"ann", "edit"}, {"bob", "overwrite"}} {
		p.Run("task", "propose", "Change the file", "--owner", work[0], "--path", "a.txt")
		p.Run("task", "accept", fmt.Sprint(i+1))
		p.Run("say", "@"+work[0], "DO:"+work[1])
		awaitLog(t, p, "the answer to "+work[1])
	}
	hubtest.Eventually(t, "the loss is listed", func() bool { return len(p.Status().LostEdits) > 0 })
	if lost := p.Status().LostEdits[0]; lost.Owner != "ann" || lost.Writer != "bob" || lost.Path != "a.txt" {
		t.Errorf("got %+v", lost)
	}
}
