package pi

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"ahub/cmd/ahub/internal/hubtool"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/record"
	"ahub/protocol/tool"
)

// Pi's own tools, as far as their arguments matter here.
const (
	readTool  = "read"
	writeTool = "write"
	editTool  = "edit"
	bashTool  = "bash"
)

type setup struct {
	Tools        []definition `json:"tools"`
	Instructions string       `json:"instructions"`
}

type definition struct {
	Name        string      `json:"name"`
	Description string      `json:"description"`
	Parameters  tool.Schema `json:"parameters"`
}

func describeSetup(context.Context, nothing) setup {
	described := setup{Instructions: tool.Instructions}
	for _, t := range hubtool.ForWorkers() {
		described.Tools = append(described.Tools, definition{Name: t.Name, Description: t.Description, Parameters: t.Input})
	}
	return described
}

type toolUse struct {
	ID    string    `json:"toolCallId"`
	Name  string    `json:"toolName"`
	Input codec.Raw `json:"input"`
}

// arguments is the input of one of Pi's own tools.
type arguments struct {
	Command string  `json:"command,omitzero"`
	Path    string  `json:"path,omitzero"`
	Offset  float64 `json:"offset,omitzero"`
	Limit   float64 `json:"limit,omitzero"`
	Content *string `json:"content,omitzero"`
	Edits   []struct {
		Old string `json:"oldText"`
		New string `json:"newText"`
	} `json:"edits,omitempty"`
}

func (u toolUse) onFile() bool {
	return u.Name == readTool || u.Name == writeTool || u.Name == editTool
}

// arguments are empty for any other tool.
func (u toolUse) arguments() (args arguments, err error) {
	if u.onFile() || u.Name == bashTool {
		err = codec.Unmarshal(u.Input, &args)
	}
	return args, err
}

func (u toolUse) ofHub() (tool.Tool, bool) {
	tools := hubtool.ForWorkers()
	if at := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == u.Name }); at >= 0 {
		return tools[at], true
	}
	return tool.Tool{}, false
}

// toolCall says whether a tool may run. If it may, toolResult follows.
func (a *adapter) toolCall(ctx context.Context, use toolUse) verdict {
	var t *turn
	a.locked(func() {
		t = a.openTurn()
		t.steps, t.tools = t.steps+1, append(t.tools, use.ID)
		a.capSteps(t, t.steps)
		a.progress(control.ToolStarted, use.ID)
	})
	path, err := a.clear(ctx, t, use)
	if err != nil {
		a.locked(func() { a.toolEnded(use.ID) })
		return verdict{Refusal: err.Error()}
	}
	return verdict{Path: path}
}

// clear takes a call past the denylist, a person and the budgets. It returns the tool's file, if it has one.
func (a *adapter) clear(ctx context.Context, t *turn, use toolUse) (path string, err error) {
	if halt := a.haltOf(t); halt != "" {
		return "", errors.New(halt)
	}
	args, err := use.arguments()
	given := args.Path
	if err == nil && use.onFile() {
		args.Path, err = a.guard.resolve(given, use.Name == writeTool)
	}
	if err != nil {
		return "", err
	}
	admit := func() error {
		if refusal := a.admit(ctx, t, record.ToolCalls); refusal != "" {
			return errors.New(refusal)
		}
		return nil
	}
	gates := []func() error{func() error { return a.approve(ctx, use, args) }, admit}
	if a.session.AdmitsFirst(ctx) {
		slices.Reverse(gates)
	}
	for _, pass := range gates {
		if err := pass(); err != nil {
			return "", err
		}
	}
	before := control.Boundary{Phase: control.BeforeTool, Tool: use.ID}
	if use.Name == writeTool || use.Name == editTool {
		before.Paths = []string{args.Path}
	}
	a.look(ctx, before)
	if use.onFile() {
		if now, err := a.guard.resolve(given, use.Name == writeTool); err != nil || now != args.Path {
			return "", errors.New(given + " is no longer the file that was approved; look at it again")
		}
	}
	return args.Path, nil
}

// approve asks a person about everything but the hub's tools and reads inside the project.
func (a *adapter) approve(ctx context.Context, use toolUse, args arguments) (err error) {
	payload := []byte(use.Input)
	switch _, ofHub := use.ofHub(); {
	case ofHub, use.Name == readTool && a.guard.inProject(args.Path):
		return nil
	case use.Name == bashTool:
		payload = []byte(args.Command)
	case use.onFile():
		if payload, err = codec.Marshal(args); err != nil {
			return err
		}
	}
	decision := a.session.Approve(ctx, control.AskApproval{Tool: use.Name, Payload: string(payload)})
	if !decision.Choice.Allows() {
		return errors.New(cmp.Or(decision.Why, "a person did not allow it"))
	}
	return nil
}

func (a *adapter) toolEnded(call string, wrote ...string) {
	if a.turn != nil {
		a.turn.tools = slices.DeleteFunc(a.turn.tools, func(other string) bool { return other == call })
		a.progress(control.ToolEnded, call, wrote...)
	}
}

type hubResult struct {
	Text   string `json:"text"`
	Failed bool   `json:"failed"`
}

func (a *adapter) hubTool(ctx context.Context, use toolUse) hubResult {
	t, known := use.ofHub()
	if !known {
		return hubResult{Text: "the hub has no tool " + use.Name, Failed: true}
	}
	text, failed := hubtool.Call(ctx, a.hub, t, use.Input)
	return hubResult{Text: text, Failed: failed}
}

// userBash needs no approval, since a person typed the command. Pi gives them no way to cancel the wait.
func (a *adapter) userBash(ctx context.Context, _ nothing) verdict {
	ctx, cancel := context.WithTimeoutCause(ctx, hubLimit, errors.New("it does not answer; see `ahub status`"))
	defer cancel()
	return verdict{Refusal: a.admit(ctx, nil, record.ToolCalls)}
}
