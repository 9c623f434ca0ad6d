package claude

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

func factOf(id, text string) control.Fact {
	return control.Fact{ID: id, Text: envelope.FrameFact(id, text)}
}

func factRow(kind, fact, toolUse string) string {
	return fmt.Sprintf(`"type":"attachment","attachment":{"type":%q,"toolUseID":%q,"content":[%q]}`, kind, toolUse, factOf(fact, "x").Text)
}

func (f *fixture) lastBoundary() control.Boundary { return f.boundaries[len(f.boundaries)-1] }

func TestBoundariesFollowTheAnnouncementAndPrecedeTheMail(t *testing.T) {
	f := newFixture(t)
	f.hearsBoundaries = true
	f.fire(payload{Event: userPromptSubmit})
	f.fire(payload{Event: preToolUse, ToolUse: "a", Tool: "Write", ToolInput: codec.Raw(`{"file_path":"/p/a"}`)})
	f.expect("turn_started", "turn", "tool_started", "before a", "check_path")
	want := control.Boundary{Phase: control.BeforeTool, Tool: "a", Paths: []string{"/p/a"}, Via: control.ViaHook, HookMs: 2}
	if got := f.lastBoundary(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	f.fire(payload{Event: postToolUseFailure, ToolUse: "a"})
	f.expect("tool_ended", "after a", "take boundary")
}

func TestABatchEndsItsDeniedCallsAndNoSubagents(t *testing.T) {
	f := newFixture(t).inTurn()
	f.fire(payload{Event: preToolUse, ToolUse: "denied"})
	f.fire(payload{Event: preToolUse, ToolUse: "ran"})
	f.fire(payload{Event: postToolUse, ToolUse: "ran"})
	f.fire(payload{Event: preToolUse, ToolUse: "errand", Subagent: "s"})
	if b := f.lastBoundary(); b.Tool != "errand" || !b.Subagent || b.Via != "" {
		t.Errorf("a subagent's boundary is %+v", b)
	}
	f.heard, f.hearsBoundaries = nil, true
	f.fire(payload{Event: postToolBatch})
	f.expect("tool_ended", "after denied", "take boundary")
	f.fire(payload{Event: postToolBatch, Subagent: "s"})
	f.expect("working", "after errand")
}

func TestAFactIsReadBackOnlyAsTheContextOfItsOwnHook(t *testing.T) {
	f := newFixture(t)
	f.facts = []control.Fact{factOf("f1", "first"), factOf("f2", "second")}
	if got := f.fire(payload{Event: userPromptSubmit}) + f.fire(payload{Event: preToolUse, ToolUse: "a"}); !strings.Contains(got, "first") || !strings.Contains(got, "second") {
		t.Fatalf("the hooks printed %s", got)
	}
	f.fire(payload{Event: stop, Continued: true})
	f.heard = nil
	f.record(factRow("hook_success", "f2", "a"), factRow("hook_additional_context", "f2", "b"), factRow("hook_additional_context", "f1", "any"))
	if !f.look() {
		t.Error("polling ended with a fact unread")
	}
	f.expect("read_back f1")
	f.record(factRow("hook_additional_context", "f2", "a"))
	if f.look() {
		t.Error("polling goes on with nothing to wait for")
	}
	f.expect("read_back f2")
}

func TestAFactThatAHookDidNotPrintIsNoOffer(t *testing.T) {
	f := newFixture(t)
	f.facts = []control.Fact{factOf("f1", "x"), factOf("f2", "x")}
	prompt := requestOf("event", `{"hook_event_name":"UserPromptSubmit"}`)
	f.exchange(prompt, true)
	f.exchange(prompt, false)
	f.expect("turn_started", "turn_started", "refused f2")
}

func TestASessionIsBlindOnceItsTranscriptIsOverdueOrGone(t *testing.T) {
	f := newFixture(t)
	blind := func() bool {
		f.fire(payload{Event: userPromptSubmit})
		return f.lastBoundary().Blind
	}
	if blind() {
		t.Error("a new session is blind")
	}
	if f.now = f.now.Add(creationLag); !blind() {
		t.Error("a transcript that never appeared is still expected")
	}
	if f.record(answerRow); blind() {
		t.Error("it is blind beside its transcript")
	}
	if err := os.Remove(f.path); err != nil || !blind() {
		t.Errorf("a deleted transcript went unnoticed (%v)", err)
	}
}

func TestAFactAndAWarningFitWhatClaudeTakes(t *testing.T) {
	for _, c := range []struct {
		factBytes int
		ending    string
	}{{100, "\n\nthe warning"}, {maxContextBytes - 5, "é"}, {maxContextBytes, cutNote}} {
		fact := control.Fact{ID: "f", Text: strings.Repeat("é", c.factBytes/2)}
		var printed output
		err := codec.Unmarshal(output{ForModel: modelContext{Text: "the warning"}}.with(preToolUse, fact).text, &printed)
		if text := printed.ForModel.Text; err != nil || len(text) >= maxContextBytes || !strings.HasSuffix(text, c.ending) {
			t.Errorf("a fact of %d bytes gives %d bytes that do not end in %q (%v)", c.factBytes, len(text), c.ending, err)
		}
	}
}

func TestEachTurnReportsItsOwnHookTimes(t *testing.T) {
	f := newFixture(t)
	for _, event := range []eventName{userPromptSubmit, preToolUse, postToolUse, stop, userPromptSubmit, stop} {
		f.fire(payload{Event: event})
	}
	if len(f.times) != 2 || f.times[0].N != 4 || f.times[0].StartupMs != 8 || f.times[0].MaxStartupMs != 2 || f.times[1].N != 2 {
		t.Errorf("got %+v", f.times)
	}
}
