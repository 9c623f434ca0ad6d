package acp

import (
	"encoding/json"

	sdk "github.com/coder/acp-go-sdk"

	"ahub/protocol/control"
)

// toolCall is all that the agent has said about one call so far.
type toolCall struct {
	name      string // for programs; a title is for people, and a model may choose it
	title     string
	kind      sdk.ToolKind
	input     json.RawMessage
	content   []sdk.ToolCallContent
	locations []sdk.ToolCallLocation
	subagent  bool
	started   bool
}

func (a *adapter) toolAnnounced(u *sdk.SessionUpdateToolCall) {
	delete(a.turn.tools, u.ToolCallId) // a model may use an id twice
	a.toolChanged(sdk.ToolCallUpdate{
		ToolCallId: u.ToolCallId, Meta: sdk.PatchSet(u.Meta), Name: sdk.PatchFromPtr(u.Name), Title: sdk.PatchSet(u.Title), Kind: sdk.PatchSet(u.Kind),
		Status: sdk.PatchSet(u.Status), RawInput: sdk.PatchSet(u.RawInput), Content: sdk.PatchSet(u.Content), Locations: sdk.PatchSet(u.Locations),
	})
}

// toolChanged applies an update, and reports the start and the end of its call.
func (a *adapter) toolChanged(u sdk.ToolCallUpdate) *toolCall {
	t, id := a.turn, string(u.ToolCallId)
	c := t.tools[u.ToolCallId]
	if c == nil {
		c = &toolCall{}
		t.tools[u.ToolCallId], t.superseded = c, true
	}
	meta, _ := u.Meta.Value()
	_ = meta.Get("toolName", &c.name) // where Qwen Code puts it
	c.subagent = c.subagent || bySubagent(meta)
	patch(&c.name, u.Name)
	patch(&c.title, u.Title)
	patch(&c.kind, u.Kind)
	patch(&c.input, u.RawInput)
	patch(&c.content, u.Content)
	patch(&c.locations, u.Locations)

	// While Qwen Code is "preparing" a call its model is still writing it, and the watchdog must not rest.
	if !c.started && string(meta["phase"]) != `"preparing"` {
		c.started = true
		a.progress(control.Progress{Stage: control.ToolStarted, Tool: id})
		// It names no file: the agent does not wait, so the hub may look only after the edit.
		a.hub.Report(control.Boundary{Phase: control.BeforeTool, Tool: id, Subagent: c.subagent})
	}
	if status, _ := u.Status.Value(); status == sdk.ToolCallStatusCompleted || status == sdk.ToolCallStatusFailed {
		delete(t.tools, u.ToolCallId)
		after, ended := control.Boundary{Phase: control.AfterTool, Tool: id, Subagent: c.subagent}, control.Progress{Stage: control.ToolEnded, Tool: id}
		if status == sdk.ToolCallStatusCompleted {
			after.Edits, after.Paths = c.effect(a.session.Dir)
			ended.Wrote = c.targets(a.session.Dir)
		}
		a.hub.Report(after)
		a.progress(ended)
	}
	return c
}

func patch[T any](field *T, with sdk.Patch[T]) {
	if !with.IsUnset() {
		*field, _ = with.Value()
	}
}
