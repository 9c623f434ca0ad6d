package local

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/cmd/ahub/internal/endpoint"
	"ahub/cmd/ahub/internal/hubtool"
	"ahub/cmd/ahub/internal/sandbox"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/tool"
)

const maxOutputChars = 20_000

// toolbox turns a model's calls into actions.
type toolbox struct {
	session *launch.Session
	guard   guard
	sandbox *sandbox.Sandbox // nil if this machine has none
}

// action is a call whose arguments have passed the checks.
type action struct {
	payload string   // all that will happen, for a person to approve; empty if nobody need
	edits   []string // the files that it is to change
	run     func(context.Context) (outcome, error)
}

// outcome is the result for the model, and what the hub should know of the files.
type outcome struct {
	text    string
	edits   []control.Edit
	read    *control.Read
	skimmed []string // files that were read in part
}

// ownTool is a tool that the worker runs itself.
type ownTool struct {
	tool.Tool
	prepare func(codec.Raw) (action, error)
}

type fields = map[string]tool.Schema

func define[Args any](name, description string, prepare func(Args) (action, error), takes fields, required ...string) ownTool {
	described := tool.Tool{Name: name, Description: description, Input: tool.Schema{Type: "object", Properties: takes, Required: required}}
	return ownTool{described, func(raw codec.Raw) (action, error) {
		var given map[string]*codec.Raw
		var args Args
		// An unknown name is refused: with "new" misspelt, an edit would delete.
		err := json.Unmarshal(raw, &args, json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true))
		if err != nil || codec.Unmarshal(raw, &given) != nil || slices.ContainsFunc(required, func(key string) bool { return given[key] == nil }) {
			schema, _ := codec.Marshal(described.Input)
			return action{}, fmt.Errorf("the arguments of %s must be JSON of this form: %s", name, schema)
		}
		return prepare(args)
	}}
}

func (b *toolbox) own() []ownTool {
	text, number := tool.Schema{Type: "string"}, tool.Schema{Type: "integer"}
	tools := []ownTool{
		define("read", fmt.Sprintf("Read a text file as numbered lines, or list a directory. offset is the first line, from 1; limit is %d by default.", defaultLines),
			b.read, fields{"path": text, "offset": number, "limit": number}, "path"),
		define("write", "Create a file, or replace all of it.", b.write, fields{"path": text, "content": text}, "path", "content"),
		define("edit", "Replace old, which must occur exactly once in the file, with new.",
			b.edit, fields{"path": text, "old": text, "new": text}, "path", "old", "new"),
	}
	if b.sandbox == nil {
		return tools
	}
	return append(tools,
		define("bash", fmt.Sprintf("Run a command in the project's root, in a sandbox where .git is read-only. timeout_s is %d by default, and %d at most.", defaultTimeoutS, maxTimeoutS),
			b.bash, fields{"command": text, "timeout_s": number}, "command"),
		define("git", fmt.Sprintf(`Run git, such as ["diff", "--stat"]. These need no approval: %v. These do: %v.`, gitReads, gitChanges),
			b.git, fields{"args": {Type: "array", Items: &text}}, "args"))
}

func (b *toolbox) offered() []tool.Tool {
	tools := hubtool.ForWorkers()
	for _, own := range b.own() {
		tools = append(tools, own.Tool)
	}
	return tools
}

func (b *toolbox) prepare(call endpoint.Call) (action, error) {
	for _, own := range b.own() {
		if own.Name == call.Name {
			return own.prepare(call.Args)
		}
	}
	for _, ofHub := range hubtool.ForWorkers() {
		if ofHub.Name == call.Name {
			return action{run: func(ctx context.Context) (outcome, error) {
				result, _ := hubtool.Call(ctx, b.session.Hub, ofHub, call.Args)
				return outcome{text: envelope.Clip(result, maxOutputChars)}, nil
			}}, nil
		}
	}
	return action{}, fmt.Errorf("there is no tool %q", envelope.Clip(call.Name, 60))
}
