package codex

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

var turnBegins = control.Boundary{Phase: control.TurnBegins, Via: control.ViaSteer}

func fated(fate control.Fate) control.FactReceipt { return control.FactReceipt{Fact: "f", Fate: fate} }

func (f *fake) hearBoundaries() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hearsBoundaries = true
}

// giveFact answers the newest boundary with the fact f.
func (f *fake) giveFact() {
	f.mu.Lock()
	then := f.asked[len(f.asked)-1]
	f.mu.Unlock()
	then(control.Fact{ID: "f", Text: envelope.FrameFact("f", "news")})
	synctest.Wait()
}

func (f *fake) echoFact(clientID string) {
	f.item("completed", "U", fmt.Sprintf(`{"type":"userMessage","clientId":%q,"content":[{"type":"text","text":%q}]}`, clientID, envelope.FrameFact("f", "news")))
}

// startAsking starts the turn U as a person would, and leaves its boundary unanswered.
func (f *fake) startAsking() {
	f.t.Helper()
	f.hearBoundaries()
	f.notify("turn/started", `{"threadId":"T","turn":{"id":"U"}}`)
	f.reported(control.TurnStarted{Turn: "U"}, turnBegins)
}

func (f *fake) steerFact() frame {
	f.t.Helper()
	f.startAsking()
	f.giveFact()
	return f.sent("turn/steer", `"expectedTurnId":"U"`, "news")
}

func (f *fake) offerPrompt() {
	f.t.Helper()
	f.hearBoundaries()
	f.offer(control.Taken{Delivery: &control.Delivery{ID: "d", Route: record.RoutePrompt, Text: "mail"}})
	f.reported(turnBegins)
}

func TestAFactIsAcceptedThenReadBackAndHoldsUpNoMail(t *testing.T) {
	play(t, terminal, func(f *fake) {
		call := f.steerFact()
		f.steer("d", "U")
		time.Sleep(30 * time.Millisecond)
		f.answer(call, `{}`)
		f.reported(control.FactReceipt{Fact: "f", Fate: control.FactAccepted, RttMs: 30})
		f.echoFact("f")
		f.reported(fated(control.FactReadBack))
	})
}

func TestAnUnansweredFactMayStillBeReadBack(t *testing.T) {
	play(t, terminal, func(f *fake) {
		f.steerFact()
		time.Sleep(factAnswerLimit)
		f.reported(fated(control.FactUnanswered))
		f.echoFact("f")
		f.reported(fated(control.FactReadBack), control.Progress{Turn: "U", Stage: control.Working})
	})
}

func TestAFactThatMissesItsTurnIsRefusedAndStartsNone(t *testing.T) {
	play(t, terminal, func(f *fake) {
		f.refuse(f.steerFact(), "no active turn to steer")
		f.reported(fated(control.FactRefused))
	})
	play(t, terminal, func(f *fake) {
		f.startAsking()
		f.complete("U", "completed")
		f.giveFact()
		f.reported(completed("U", ""), fated(control.FactRefused))
	})
	play(t, terminal, func(f *fake) {
		f.answer(f.steerFact(), `{}`)
		f.complete("U", "completed")
		f.reported(fated(control.FactAccepted), completed("U", ""), fated(control.FactRefused))
	})
}

func TestAPromptCarriesTheFactOfItsTurn(t *testing.T) {
	play(t, headless, func(f *fake) {
		f.offerPrompt()
		f.giveFact()
		f.answer(f.sent("turn/start", `"text":"mail"},{`, "news"), `{"turn":{"id":"U"}}`)
		f.reported(fated(control.FactAccepted))
		f.start("U")
		f.echoFact("d")
		f.complete("U", "completed")
		f.reported(received("d", "U"), fated(control.FactReadBack), completed("U", ""))
	})
}

func TestAPromptDoesNotWaitLongForItsFact(t *testing.T) {
	play(t, headless, func(f *fake) {
		f.offerPrompt()
		time.Sleep(factWaitLimit)
		f.sent("turn/start", `"text":"mail"}]`)
		f.giveFact()
		f.reported(fated(control.FactRefused))
	})
}

func TestAReplyToALateFactDoesNotDisplaceTheAnswer(t *testing.T) {
	play(t, headless, func(f *fake) {
		f.answer(f.steerFact(), `{}`)
		f.item("completed", "U", `{"type":"agentMessage","text":"the answer"}`)
		f.echoFact("f")
		f.item("completed", "U", `{"type":"agentMessage","text":"noted"}`)
		f.notify("turn/completed", `{"threadId":"T","turn":{"id":"U","status":"completed","items":[{"type":"agentMessage","text":"noted"}]}}`)
		f.reported(fated(control.FactAccepted), fated(control.FactReadBack), completed("U", "the answer\n\nnoted"))
	})
}

func TestAToolsEffectIsReportedBeforeItsEnd(t *testing.T) {
	for fields, want := range map[string]control.Boundary{
		`"commandExecution","commandActions":[{"type":"read","path":"/a"},{"type":"search","path":"/b"}]`: {Paths: []string{"/a"}},
		`"fileChange","status":"failed","changes":[{"path":"/a","kind":{"type":"delete"}}]`:               {},
	} {
		checkEffect(t, fields, want)
	}
	checkEffect(t, `"fileChange","status":"completed","changes":[
		{"path":"/a","kind":{"type":"add"},"diff":"new\n"},
		{"path":"/b","kind":{"type":"update"},"diff":"@@"},
		{"path":"/c","kind":{"type":"delete"},"diff":"old\n"},
		{"path":"/d","kind":{"type":"update","move_path":"/e"}},
		{"path":"/f","kind":{"type":"add"},"diff":"`+strings.Repeat("x", control.MaxFileBytes+1)+`"}]`,
		control.Boundary{Paths: []string{"/e", "/f"}, Edits: []control.Edit{
			{Path: "/a", Content: new("new\n")}, {Path: "/b", Diff: "@@"}, {Path: "/c", Deleted: true}, {Path: "/d", Deleted: true},
		}}, "/a", "/b", "/c", "/d", "/e", "/f")
}

func checkEffect(t *testing.T, fields string, want control.Boundary, wrote ...string) {
	t.Helper()
	play(t, headless, func(f *fake) {
		f.startAsking()
		f.item("started", "U", `{"id":"c","type":`+fields+`}`)
		f.item("completed", "U", `{"id":"c","type":`+fields+`}`)
		want.Phase, want.Tool, want.Via = control.AfterTool, "c", control.ViaSteer
		f.reported(control.Progress{Turn: "U", Stage: control.ToolStarted, Tool: "c"}, control.Boundary{Phase: control.BeforeTool, Tool: "c"},
			want, control.Progress{Turn: "U", Stage: control.ToolEnded, Tool: "c", Wrote: wrote})
	})
}
