package pi

import (
	"context"
	"fmt"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

const usageSource = "pi"

type modelCall struct {
	ID      string  `json:"id"`
	InTurn  bool    `json:"inTurn"`  // a run makes it, not a compaction or another extension
	Message message `json:"message"` // once it has ended
}

func (a *adapter) modelRequest(ctx context.Context, call modelCall) verdict {
	var t *turn
	a.locked(func() {
		if !call.InTurn {
			a.summaries[call.ID] = true
			return
		}
		t = a.openTurn()
		t.lastRun = nil
		a.capSteps(t, t.asked)
		a.progress(control.Working, "")
	})
	return verdict{Refusal: a.admit(ctx, t, record.ModelCalls)}
}

func (a *adapter) capSteps(t *turn, steps int) {
	if steps > a.maxSteps && t.halt == nil {
		t.halt = &control.TurnEnded{Ending: control.EndStepCap, Reason: fmt.Sprintf("pi.max_steps allows %d tools in a turn", a.maxSteps)}
	}
}

// admit returns why a call may not be made, if so. A refusal halts t, which is nil outside a turn.
func (a *adapter) admit(ctx context.Context, t *turn, unit record.Unit) (refusal string) {
	if refusal = a.haltOf(t); refusal != "" {
		return refusal
	}
	admission, err := ask(ctx, a.hub, control.Admit{Unit: unit})
	halt := control.TurnEnded{Ending: control.EndBudget, Reason: admission.Refusal}
	if err != nil {
		halt = control.TurnEnded{Ending: control.EndFailed, Reason: "the hub did not admit the call: " + err.Error()}
	}
	if t != nil && halt.Reason != "" && ctx.Err() == nil {
		a.locked(func() { t.halt = &halt })
	}
	return halt.Reason
}

func (a *adapter) haltOf(t *turn) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if t == nil || t.halt == nil {
		return ""
	}
	return t.halt.Reason
}

func (a *adapter) streaming(nothing) { a.locked(func() { a.progress(control.Working, "") }) }

// modelResponse follows every modelRequest, a refused one too.
func (a *adapter) modelResponse(_ context.Context, call modelCall) (next addition) {
	if used, served := call.usage(); served {
		a.hub.Report(control.ReportUsage{Usage: used})
	}
	a.locked(func() {
		switch t, said := a.turn, call.Message; {
		case !call.InTurn: // Pi has yet to put the summary in place
			time.AfterFunc(resumeGrace, func() { a.locked(func() { delete(a.summaries, call.ID) }) })
		case t == nil || said.StopReason == stopError:
		case said.StopReason == stopAborted: // a run that /compact aborts reports no end
			a.endUnlessResumed(control.TurnEnded{Ending: control.EndInterrupted}, resumeGrace)
		default:
			t.failures, t.asked = 0, t.asked+said.Content.count("toolCall")
			if said.StopReason == stopDone {
				next.Steer = a.releaseSteers()
			}
		}
	})
	return next
}

// usage leaves out Pi's total and cost, which are its own arithmetic.
func (c modelCall) usage() (used event.Usage, served bool) {
	m := c.Message
	failed := m.StopReason == stopError || m.StopReason == stopAborted
	return event.Usage{
		Source: usageSource, ID: c.ID, MeasuredAt: envelope.Millis(time.Now().UnixMilli()),
		RequestedModel: m.Model, ServedModel: m.ResponseModel, Provider: m.Provider,
		InputTokens: counted(m.Usage.Input), OutputTokens: counted(m.Usage.Output),
		CacheReadTokens: counted(m.Usage.CacheRead), CacheWriteTokens: counted(m.Usage.CacheWrite),
	}, !failed || m.ResponseID != "" || m.Usage != usage{}
}

// counted takes zero for unknown, since Pi puts it where the provider gave nothing.
func counted(tokens int64) *int64 {
	if tokens <= 0 {
		return nil
	}
	return &tokens
}
