package local

import (
	"cmp"
	"context"
	"crypto/rand"

	"ahub/cmd/ahub/internal/endpoint"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// call adds the result of a tool call to the turn, and with withFact what the hub has to tell.
// A tool's own failure is a result; an error ends the turn.
func (t *turn) call(ctx context.Context, call endpoint.Call, withFact bool) error {
	answer := func(text string) {
		// Quoted, nothing that a file or command says can pass for mail.
		t.messages = append(t.messages, endpoint.Message{Role: endpoint.ToolResult, CallID: call.ID, Text: envelope.Quote(text)})
	}
	action, err := t.tools.prepare(call)
	if err != nil {
		answer("error: " + err.Error())
		return nil //nolint:nilerr // the model is told, and may do better
	}
	admitted := action.payload == "" || t.session.AdmitsFirst(ctx)
	if admitted {
		if err := t.admit(ctx, record.ToolCalls); err != nil {
			return err
		}
	}
	if action.payload != "" {
		if decision := t.session.Approve(ctx, control.AskApproval{Tool: call.Name, Payload: action.payload}); !decision.Choice.Allows() {
			answer("not run: " + cmp.Or(decision.Why, "a person refused it"))
			return ctx.Err()
		}
	}
	if !admitted {
		if err := t.admit(ctx, record.ToolCalls); err != nil {
			return err
		}
	}

	id := rand.Text() // the model's own could hold anything
	t.hub.Report(control.Progress{Turn: t.id, Stage: control.ToolStarted, Tool: id})
	t.boundary(ctx, control.Boundary{Phase: control.BeforeTool, Tool: id, Paths: action.edits})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	did, err := action.run(ctx)
	if err != nil {
		did = outcome{text: "error: " + err.Error()}
	}
	answer(did.text)

	after := control.Boundary{Phase: control.AfterTool, Tool: id, Paths: did.skimmed, Edits: did.edits, Read: did.read}
	if withFact {
		after.Via = control.ViaResult
	}
	t.append(t.boundary(ctx, after))
	ended := control.Progress{Turn: t.id, Stage: control.ToolEnded, Tool: id}
	if err == nil && !t.private {
		ended.Wrote = action.edits
	}
	t.hub.Report(ended)
	return nil
}
