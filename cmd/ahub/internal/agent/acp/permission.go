package acp

import (
	"cmp"
	"context"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"ahub/cmd/ahub/internal/agent/action"
	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/tool"
)

const maxToolNameChars = 64

// answers lists the agent's options that may stand for a choice, best first. None grants more than was chosen.
var answers = map[record.ChoiceKind][]sdk.PermissionOptionKind{
	record.AllowOnce:    {sdk.PermissionOptionKindAllowOnce},
	record.AllowAlways:  {sdk.PermissionOptionKindAllowAlways, sdk.PermissionOptionKindAllowOnce},
	record.RejectOnce:   {sdk.PermissionOptionKindRejectOnce},
	record.RejectAlways: {sdk.PermissionOptionKindRejectAlways, sdk.PermissionOptionKindRejectOnce},
}

// permit has a person decide. The request is cancelled if nobody does, or its turn is.
func (a *adapter) permit(ctx context.Context, request sdk.RequestPermissionRequest) sdk.RequestPermissionOutcome {
	cancelled := sdk.NewRequestPermissionOutcomeCancelled()
	a.mu.Lock()
	t := a.turn
	if t == nil || request.SessionId != a.id {
		a.mu.Unlock()
		return cancelled
	}
	a.confirm()
	c := *a.toolChanged(request.ToolCall)
	a.mu.Unlock()

	wanted, stop := context.WithCancel(t.wanted)
	defer stop()
	defer context.AfterFunc(ctx, stop)()
	ask := c.question()
	ask.Always = ask.Payload != "" && optionOf(request.Options, sdk.PermissionOptionKindAllowAlways) != nil
	if ask.Payload == "" {
		ask.Payload = c.description()
	}
	decision := a.session.Approve(wanted, ask)
	if paths := c.targets(a.session.Dir); decision.Choice.Allows() && len(paths) > 0 {
		// The agent waits, so the hub can see the files as they are just before the edit.
		a.hub.Report(control.Boundary{Phase: control.BeforeTool, Tool: string(request.ToolCall.ToolCallId), Paths: paths, Subagent: c.subagent})
		_ = a.hub.Flush(wanted)
	}
	if option := optionOf(request.Options, answers[decision.Choice]...); option != nil && wanted.Err() == nil {
		return sdk.NewRequestPermissionOutcomeSelected(option.OptionId)
	}
	launch.Logf("%s may not run: %s", ask.Tool, cmp.Or(decision.Why, "the agent has no option for "+string(decision.Choice)))
	return cancelled
}

func optionOf(options []sdk.PermissionOption, kinds ...sdk.PermissionOptionKind) *sdk.PermissionOption {
	for _, kind := range kinds {
		if at := slices.IndexFunc(options, func(o sdk.PermissionOption) bool { return o.Kind == kind }); at >= 0 {
			return &options[at]
		}
	}
	return nil
}

func (c *toolCall) question() control.AskApproval {
	return control.AskApproval{
		Tool:        envelope.Clip(envelope.OneLine(cmp.Or(c.name, string(c.kind), "a tool")), maxToolNameChars),
		Payload:     c.payload(),
		Preapproved: slices.ContainsFunc(tool.All(), func(own tool.Tool) bool { return c.name == "mcp__"+tool.Server+"__"+own.Name }),
	}
}

// payload is the call's input, and its diffs where they fit. A title or a description may leave
// anything out, so neither stands in for those.
func (c *toolCall) payload() string {
	input := string(c.input)
	if input == "{}" || input == "null" {
		input = ""
	}
	parts := []string{input}
	for _, d := range c.diffs() {
		parts = append(parts, d.unified())
	}
	whole := strings.Trim(strings.Join(parts, "\n"), "\n")
	if len(whole) > control.MaxPayloadBytes && input != "" {
		return input
	}
	return whole
}

// description is what the agent says of a call whose input it does not give.
func (c *toolCall) description() string {
	var said strings.Builder
	if c.title != "" {
		said.WriteString(action.Field("title", c.title))
	}
	for _, part := range c.content {
		if part.Content != nil && part.Content.Content.Text != nil {
			said.WriteString(action.Field("text", part.Content.Content.Text.Text))
		}
	}
	if said.Len() == 0 {
		return ""
	}
	return "The agent does not tell what will run. This is its own description, unverified:\n" + strings.TrimSuffix(said.String(), "\n")
}
