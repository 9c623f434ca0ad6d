package codex

import (
	"errors"
	"io"
	"testing"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/control"
)

var (
	terminal = mode{}
	headless = mode{headless: true}
)

func received(delivery, turn string) control.Receipt {
	return control.Receipt{Delivery: delivery, Outcome: control.Received, Turn: turn}
}

func noTurn(delivery string) control.Receipt {
	return control.Receipt{Delivery: delivery, Outcome: control.NoTurn}
}

func completed(turn, answer string) control.TurnEnded {
	return control.TurnEnded{Turn: turn, Ending: control.EndCompleted, Answer: answer}
}

func TestAPromptIsReceivedOnItsEchoAndAnsweredByTheLastWord(t *testing.T) {
	play(t, headless, func(f *fake) {
		f.answer(f.prompt("d1"), `{"turn":{"id":"U"}}`)
		f.start("U")
		f.echo("U", "d1")
		f.item("started", "U", `{"type":"commandExecution","id":"c"}`)
		f.item("completed", "U", `{"type":"commandExecution","id":"c"}`)
		f.item("completed", "U", `{"type":"agentMessage","text":"the answer","phase":null}`)
		f.item("completed", "U", `{"type":"agentMessage","text":"an aside","phase":"commentary"}`)
		f.complete("U", "completed")
		f.reported(received("d1", "U"),
			control.Progress{Turn: "U", Stage: control.ToolStarted, Tool: "c"},
			control.Progress{Turn: "U", Stage: control.ToolEnded, Tool: "c"},
			completed("U", "the answer"))
	})
}

func TestSignsOfLifeAreThinnedOut(t *testing.T) {
	play(t, headless, func(f *fake) {
		f.start("U")
		time.Sleep(workingInterval)
		for range 50 {
			f.notify("item/agentMessage/delta", `{"threadId":"T","turnId":"U","delta":"x"}`)
		}
		f.reported(control.Progress{Turn: "U", Stage: control.Working})
	})
}

func TestSteersDoNotWaitForEachOtherAndThoseNotEchoedComeBack(t *testing.T) {
	play(t, terminal, func(f *fake) {
		f.start("V")
		f.answer(f.steer("d2", "V"), `{}`)
		f.answer(f.steer("d3", "V"), `{}`)
		f.echo("V", "d2")
		f.complete("V", "interrupted")
		f.reported(received("d2", "V"), control.TurnEnded{Turn: "V", Ending: control.EndInterrupted}, noTurn("d3"))
	})
}

func TestASteerRefusedAfterAnUnreportedEndFindsNoTurn(t *testing.T) {
	play(t, headless, func(f *fake) {
		f.start("U")
		f.refuse(f.steer("d1", "U"), "no active turn to steer")
		time.Sleep(endGrace)
		f.reported(noTurn("d1"))
		f.restartHub()
		f.reported()
		f.prompt("d2")
	})
}

func TestASteerRefusedJustBeforeTheEndDoesNotCostTheAnswer(t *testing.T) {
	play(t, headless, func(f *fake) {
		f.start("U")
		f.item("completed", "U", `{"type":"agentMessage","text":"done"}`)
		f.refuse(f.steer("d1", "U"), "no active turn to steer")
		f.complete("U", "completed")
		time.Sleep(endGrace)
		f.reported(completed("U", "done"), noTurn("d1"))
	})
}

func TestOtherRefusalsAreRejections(t *testing.T) {
	play(t, terminal, func(f *fake) {
		f.refuse(f.prompt("d1"), "input too long")
		f.reported(control.Receipt{Delivery: "d1", Outcome: control.Rejected, Reason: "input too long"})
		f.start("U")
		f.refuse(f.steer("d2", "U"), "cannot steer a compact turn")
		f.reported(control.Receipt{Delivery: "d2", Outcome: control.Rejected, Reason: "cannot steer a compact turn"})
	})
}

func TestAnUnansweredSteerIsUncertainUntilItsLateEcho(t *testing.T) {
	play(t, headless, func(f *fake) {
		f.start("U")
		call := f.steer("d1", "U")
		if f.taking() {
			t.Error("the adapter takes more while app-server says nothing")
		}
		time.Sleep(answerLimit)
		f.reported(control.Receipt{Delivery: "d1", Outcome: control.Uncertain, Reason: "Codex did not answer turn/steer within 30s"})
		if !f.taking() {
			t.Error("an uncertain delivery blocks the next")
		}
		f.answer(call, `{}`)
		f.echo("U", "d1")
		f.reported(received("d1", "U"), control.Progress{Turn: "U", Stage: control.Working})
	})
}

func TestAnInterruptedTurnEndsBeforeTheNextPrompt(t *testing.T) {
	play(t, headless, func(f *fake) {
		f.start("U")
		f.offer(control.Taken{Interrupt: true})
		f.answer(f.sent("turn/interrupt", `"turnId":"U"`), `{}`)
		if f.taking() {
			t.Error("a prompt now would join the cancelled turn")
		}
		f.complete("U", "interrupted")
		f.reported(control.TurnEnded{Turn: "U", Ending: control.EndInterrupted})
		f.prompt("d1")
	})
}

func TestACancelledTurnsLateAnswerStaysItsOwn(t *testing.T) {
	play(t, headless, func(f *fake) {
		f.start("U")
		f.offer(control.Taken{Interrupt: true})
		f.sent("turn/interrupt")
		time.Sleep(answerLimit)
		f.answer(f.prompt("d1"), `{"turn":{"id":"V"}}`)
		f.start("V")
		f.echo("V", "d1")
		f.item("completed", "U", `{"type":"agentMessage","text":"late"}`)
		f.notify("turn/completed", `{"threadId":"T","turn":{"id":"U","status":"completed","items":[{"type":"agentMessage","text":"late"}]}}`)
		f.complete("V", "completed")
		f.reported(received("d1", "V"), completed("U", "late"), completed("V", ""))
	})
}

func TestARestartedHubHearsOfTheTurnItsToolAndItsPrompt(t *testing.T) {
	play(t, terminal, func(f *fake) {
		f.start("U")
		f.item("started", "U", `{"type":"fileChange","id":"c"}`)
		f.tell(frame{ID: codec.Raw("7"), Method: "item/fileChange/requestApproval", Params: codec.Raw(`{}`)})
		tool := control.Progress{Turn: "U", Stage: control.ToolStarted, Tool: "c"}
		waits := control.Progress{Turn: "U", Stage: control.PromptOpened, Prompt: "approval to change files"}
		f.reported(tool, waits)
		f.restartHub()
		f.reported(control.TurnStarted{Turn: "U"}, tool, waits)
		f.notify("serverRequest/resolved", `{"threadId":"T","requestId":7}`)
		f.reported(control.Progress{Turn: "U", Stage: control.Working})
	})
}

func TestRequestsThatNoPersonIsAskedAbout(t *testing.T) {
	for _, c := range []struct {
		mode
		method, params, want string
	}{
		{headless, "item/tool/call", `{}`, "does not serve"},
		{headless, "item/tool/requestUserInput", `{}`, `{"answers":{}}`},
		{mode{unattended: true}, "item/fileChange/requestApproval", `{}`, `"accept"`},
		{mode{headless: true, unattended: true}, "mcpServer/elicitation/request", `{"_meta":null}`, `"decline"`},
	} {
		play(t, c.mode, func(f *fake) {
			f.tell(frame{ID: codec.Raw(`"r"`), Method: c.method, Params: codec.Raw(c.params)})
			f.sent(`"r"`, c.want)
		})
	}
}

func TestThePeerFollowsTheTerminalAndNoOtherThread(t *testing.T) {
	play(t, terminal, func(f *fake) {
		f.notify("thread/started", `{"thread":{"id":"title","ephemeral":true}}`)
		f.notify("thread/started", `{"thread":{"id":"sub","parentThreadId":"T"}}`)
		f.notify("thread/started", `{"thread":{"id":"job","threadSource":"memory_consolidation"}}`)
		f.notify("turn/started", `{"threadId":"sub","turn":{"id":"S"}}`)
		f.reported()

		f.notify("thread/started", `{"thread":{"id":"NEW"}}`)
		f.notify("thread/goal/cleared", `{"threadId":"T"}`) // of the adapter's own resume
		f.sent("thread/unsubscribe", `"T"`)
		if f.taking() {
			t.Error("the adapter takes mail whose echo it would not hear")
		}
		f.subscribes("NEW", `{}`)
		f.reported(control.SessionStarted{})

		f.notify("thread/goal/cleared", `{"threadId":"T"}`) // of the terminal's
		f.answer(f.sent("thread/read", `"T"`), `{"thread":{"id":"T"}}`)
		f.sent("thread/unsubscribe", `"NEW"`)
		f.subscribes("T", `{"initialTurnsPage":{"data":[{"id":"U","status":"inProgress"}]}}`)
		f.item("completed", "U", `{"type":"contextCompaction"}`)
		f.reported(control.SessionStarted{}, control.TurnStarted{Turn: "U"}, control.SessionStarted{SameTurn: true})
	})
}

func TestTheAdapterEndsWithItsServer(t *testing.T) {
	play(t, headless, func(f *fake) {
		close(f.toAdapter)
		if err := <-f.ended; !errors.Is(err, io.EOF) {
			t.Errorf("the adapter ended with %v", err)
		}
	})
}
