package claude

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"ahub/cmd/ahub/internal/earlyhook"
	"ahub/protocol/control"
)

func TestOnlyACompactionKeepsItsTurn(t *testing.T) {
	f := newFixture(t)
	if out := f.fire(payload{Event: sessionStart, Source: "clear"}); !strings.Contains(out, `"additionalContext":"the briefing"`) {
		t.Errorf("no briefing in %s", out)
	}
	f.fire(payload{Event: sessionStart, Source: "compact"})
	f.expect("session_started brief=true same=false", "session_started brief=true same=true")
}

func TestAWakeIsReceivedInItsTurnAndNamesItsSender(t *testing.T) {
	f := newFixture(t)
	if out := f.fire(payload{Event: userPromptSubmit, Prompt: "Mail: " + framed("d1")}); out != `{"systemMessage":"agent-hub: message from codex"}` {
		t.Errorf("got %s", out)
	}
	f.expect("turn_started", "received d1")
}

func TestOnlyAReadbackConfirmsMailAtABoundary(t *testing.T) {
	f := newFixture(t).inTurn()
	f.mail = []string{"d1"}
	if out := f.fire(payload{Event: postToolUse}); !strings.Contains(out, "delivery d1") || !strings.Contains(out, "message from codex") {
		t.Errorf("got %s", out)
	}
	f.record(
		fmt.Sprintf(`"type":"attachment","userType":"user","attachment":{"type":"hook_success","content":%q}`, framed("d1")),
		fmt.Sprintf(`"type":"user","message":{"content":[{"type":"tool_result","content":%q}]}`, framed("d1")),
		`"isSidechain":true,`+contextRow("d1"),
	)
	f.write(f.path, os.O_APPEND, "{"+contextRow("d1")+"}")
	f.look()
	f.expect("tool_ended", "take boundary")

	f.write(f.path, os.O_APPEND, "\n")
	f.fire(payload{Event: stop, Continued: true})
	f.expect("received d1", "ended completed")
	if f.look() {
		t.Error("an idle session with nothing unconfirmed is still polled")
	}
}

func TestStop(t *testing.T) {
	for name, test := range map[string]struct {
		mode earlyhook.Mode
		hook payload
		want []string
	}{
		"takes mail":           {earlyhook.Event, payload{Event: stop}, []string{"ended completed", "take stop"}},
		"that was continued":   {earlyhook.Event, payload{Event: stop, Continued: true}, []string{"ended completed"}},
		"after an API error":   {earlyhook.Event, payload{Event: stopFailure, LastMessage: "429"}, []string{"ended failed 429"}},
		"after a refusal":      {earlyhook.Event, payload{Event: stopFailure, Failure: "rate_limit"}, []string{"ended quota"}},
		"is left to a runner":  {earlyhook.Headless, payload{Event: stop}, nil},
		"by Escape in a tool ": {earlyhook.Event, payload{Event: postToolUseFailure, Interrupted: true}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t).inTurn()
			f.mode = test.mode
			f.fire(test.hook)
			f.expect(test.want...)
		})
	}
}

func TestATurnThatAnotherStopHookContinuesIsSeen(t *testing.T) {
	f := newFixture(t).inTurn()
	f.fire(payload{Event: stop})
	f.fire(payload{Event: preToolUse})
	f.fire(payload{Event: stop, Continued: true})
	f.expect("ended completed", "take stop", "turn_started", "tool_started", "ended completed")
}

func TestASubagentTakesNoMailAndOpensNoTurn(t *testing.T) {
	f := newFixture(t).inTurn()
	f.fire(payload{Event: postToolUse, Subagent: "a"})
	f.fire(payload{Event: permissionRequest})
	f.fire(payload{Event: postToolUse, Subagent: "a"}) // the parent's dialog is still open
	f.fire(payload{Event: stop, Continued: true})
	f.fire(payload{Event: preToolUse, Subagent: "a"})
	f.expect("working", "prompt_opened", "ended completed")
}

func TestEscapeEndsItsOwnTurnOnly(t *testing.T) {
	f := newFixture(t).inTurn()
	f.record(escapeRow)
	f.look()
	f.expect("ended interrupted")

	// Claude writes rows late, so one can land after the next prompt's hook.
	f.tick()
	f.inTurn()
	f.now = f.now.Add(-1500e6)
	f.record(escapeRow)
	f.look()
	f.expect()
}

func TestAnEndWithNoHookIsSeenOnceClaudeIsIdle(t *testing.T) {
	for want, rows := range map[string][]string{
		"ended interrupted":      nil,
		"ended completed":        {answerRow},
		"ended failed API Error": {failureRow},
		"ended quota API Error":  {`"error":"rate_limit",` + failureRow},
	} {
		f := newFixture(t).inTurn()
		f.setStatus(statusBusy)
		f.record(rows...)
		f.look()
		f.expect()
		late := f.request(payload{Event: stopFailure})
		f.setStatus(statusIdle)
		f.look()
		f.session.handle(t.Context(), late)
		f.expect(want)
	}
}

func TestAnAnsweredDialogIsSeenWhileItsToolRuns(t *testing.T) {
	f := newFixture(t).inTurn()
	f.setStatus(statusBusy)
	if out := f.fire(payload{Event: permissionRequest}); out != "" {
		t.Errorf("the hook had a say in a permission: %s", out)
	}
	f.look()
	f.setStatus(statusWaiting)
	f.look()
	f.expect("prompt_opened")
	f.setStatus(statusBusy)
	f.look()
	f.expect("working")
}

func TestANewHubLearnsWhatTheTranscriptsTailProves(t *testing.T) {
	f := newFixture(t)
	f.record(promptRow("too-old"), answerRow, fmt.Sprintf(`"padding":%q`, strings.Repeat("x", tailBytes)))
	f.record(promptRow("d1"), answerRow, promptRow("d2"), failureRow, promptRow("d3"), escapeRow, promptRow("d4"), contextRow("d5"))
	f.setStatus(statusBusy)
	f.mode = earlyhook.Wait

	f.refusal = control.Errorf(control.CodeOffline, "not yet")
	if _, final := f.session.wait(t.Context(), f.request(payload{})); final {
		t.Error("the waiter was sent away while its peer was offline")
	}
	f.refusal = nil
	if _, final := f.session.wait(t.Context(), f.request(payload{})); !final {
		t.Error("a waiter that was replaced is to ask again")
	}
	f.expect("finished d1", "finished d3", "received d4", "received d5", "turn_started", "take wake")
}
