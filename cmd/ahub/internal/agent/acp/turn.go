package acp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	sdk "github.com/coder/acp-go-sdk"

	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

// workingInterval thins out the signs of life, which come with every streamed token.
const workingInterval = time.Second

// turn is one prompt, from its request to its response.
type turn struct {
	id       string
	delivery string
	wanted   context.Context //nolint:containedctx // ends the turn's approvals when it is cancelled or over
	cancel   context.CancelFunc
	settled  chan struct{}

	received   bool
	counted    bool // some of its usage has been reported
	answer     strings.Builder
	superseded bool // a tool has run since answer, so the next words replace it
	tools      map[sdk.ToolCallId]*toolCall
	reportedAt time.Time
}

// startTurn sends d as a prompt, unless one is running: a second would end the first.
func (a *adapter) startTurn(ctx context.Context, d *control.Delivery) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.turn != nil {
		return false
	}
	t := &turn{id: rand.Text(), delivery: d.ID, settled: make(chan struct{}), tools: map[sdk.ToolCallId]*toolCall{}}
	t.wanted, t.cancel = context.WithCancel(ctx)
	a.turn, a.prompted = t, true
	a.hub.Report(control.TurnStarted{Turn: t.id})
	a.hub.Report(control.Boundary{Phase: control.TurnBegins})
	a.work.Go(func() {
		a.endTurn(call[sdk.PromptResponse](a, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: a.id, Prompt: []sdk.ContentBlock{sdk.TextBlock(d.Text)}}))
	})
	return true
}

func (a *adapter) updated(notice sdk.SessionNotification) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.prompted || notice.SessionId != a.id {
		return
	}
	update, t := notice.Update, a.turn
	if chunk := update.AgentMessageChunk; chunk != nil {
		a.countCall(chunk.Meta) // tokens are spent even if no turn wants them
	}
	if t == nil {
		return
	}
	switch {
	case update.AgentMessageChunk != nil:
		t.say(update.AgentMessageChunk)
	case update.ToolCall != nil:
		a.toolAnnounced(update.ToolCall)
	case update.ToolCallUpdate != nil:
		u := update.ToolCallUpdate
		a.toolChanged(sdk.ToolCallUpdate{
			ToolCallId: u.ToolCallId, Meta: u.Meta, Name: u.Name, Kind: u.Kind, Status: u.Status, RawInput: u.RawInput, Content: u.Content, Locations: u.Locations,
		})
	case update.AgentThoughtChunk == nil && update.Plan == nil && update.CompactionUpdate == nil && update.CompactionSummaryChunk == nil:
		return // an agent may list its commands or modes at any time, with no prompt in mind
	}
	a.confirm()
	if time.Since(t.reportedAt) >= workingInterval {
		a.progress(control.Progress{Stage: control.Working})
	}
}

func (t *turn) say(chunk *sdk.SessionUpdateAgentMessageChunk) {
	words := chunk.Content.Text
	if words == nil || words.Text == "" || bySubagent(chunk.Meta) {
		return
	}
	if t.superseded && strings.TrimSpace(words.Text) != "" {
		t.answer.Reset()
		t.superseded = false
	}
	if t.answer.Len() <= utf8.UTFMax*envelope.MaxBodyChars {
		t.answer.WriteString(words.Text)
	}
}

// bySubagent reads the mark that Qwen Code puts on what a subagent does.
func bySubagent(meta sdk.Meta) bool { return meta["parentToolCallId"] != nil }

// confirm takes a sign of work as the evidence that the prompt arrived.
func (a *adapter) confirm() {
	if t := a.turn; !t.received {
		t.received = true
		a.hub.Report(control.Receipt{Delivery: t.delivery, Outcome: control.Received, Turn: t.id})
	}
}

func (a *adapter) progress(p control.Progress) {
	p.Turn, a.turn.reportedAt = a.turn.id, time.Now()
	a.hub.Report(p)
}

func (a *adapter) reportTurnAgain() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.turn == nil || a.turn.wanted.Err() != nil {
		return
	}
	a.hub.Report(control.TurnStarted{Turn: a.turn.id})
	for id, tool := range a.turn.tools {
		if tool.started {
			a.progress(control.Progress{Stage: control.ToolStarted, Tool: string(id)})
		}
	}
}

func (a *adapter) endTurn(response sdk.PromptResponse, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := a.turn
	end := control.TurnEnded{Turn: t.id, Ending: control.EndFailed}
	switch {
	case err != nil:
		end.Reason = err.Error()
		a.refused(err)
	case response.StopReason == sdk.StopReasonEndTurn:
		end.Ending, end.Answer = control.EndCompleted, envelope.Clip(strings.TrimSpace(t.answer.String()), envelope.MaxBodyChars)
	case response.StopReason == sdk.StopReasonMaxTurnRequests:
		end.Ending, end.Reason = control.EndStepCap, "the agent reached its limit of requests in a turn"
	default:
		end.Reason = fmt.Sprintf("the agent stopped with the reason %.40q", response.StopReason)
	}
	if err == nil {
		a.confirm()
	}
	if end.Reason != "" {
		launch.Logf("the turn failed: %s", end.Reason)
	}
	if t.received && !t.counted {
		a.countTurn(response.Usage)
	}
	if len(t.tools) > 0 {
		a.hub.Report(control.Boundary{Phase: control.AfterTool})
	}
	a.hub.Report(end)
	a.turn = nil
	t.cancel()
	close(t.settled)
}

// refused gives back a delivery that the agent provably did nothing about. Any other failure
// leaves it for a person to review.
func (a *adapter) refused(err error) {
	answer, answered := errors.AsType[refusal](err)
	if !answered {
		return
	}
	receipt := control.Receipt{Delivery: a.turn.delivery, Reason: err.Error()}
	switch answer.Code {
	case codeAuthRequired:
		a.end(err) // or every queued message would fail in the same way
		receipt.Outcome = control.Unsent
	case codeInvalidRequest, codeMethodNotFound, codeInvalidParams:
		receipt.Outcome = control.Rejected
	}
	if receipt.Outcome != "" && !a.turn.received {
		a.hub.Report(receipt)
	}
}
