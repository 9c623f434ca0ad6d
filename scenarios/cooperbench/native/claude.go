package native

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"ahub/protocol/envelope"
)

type claudeReader struct {
	*Session
	message, request string                  // each block of a response has a row of its own
	calls            map[string]gjson.Result // the tool calls that await their result
}

func (r *claudeReader) take(row gjson.Result, at envelope.Millis) {
	r.Dir = cmp.Or(r.Dir, row.Get("cwd").Str)
	switch row.Get("type").Str {
	case "assistant":
		r.takeResponse(row, at)
	case "user":
		for _, block := range row.Get("message.content").Array() {
			r.takeResult(block, at)
		}
		if strings.Contains(row.Get("message.content.0.text").Str, "[Request interrupted by user") {
			r.endTurn(at)
		} else if !row.Get("isMeta").Bool() {
			r.beginTurn(at)
		}
	case "attachment":
		attachment := row.Get("attachment")
		if strings.HasPrefix(attachment.Get("type").Str, "hook_") && attachment.Get("hookEvent").Str != "Stop" {
			r.takeHook(attachment, at)
		}
		if attachment.Get("type").Str == "mcp_instructions_delta" {
			for _, name := range attachment.Get("addedNames").Array() {
				r.sawServer(name.Str)
			}
		}
	case "system":
		for _, hook := range row.Get("hookInfos").Array() {
			r.takeHook(hook, at)
		}
	}
}

func (r *claudeReader) takeResponse(row gjson.Result, at envelope.Millis) {
	message := row.Get("message")
	r.beginTurn(at)
	if row.Get("isApiErrorMessage").Bool() || message.Get("model").Str == "<synthetic>" {
		r.endTurn(at)
		return
	}
	r.Model = cmp.Or(r.Model, message.Get("model").Str)
	if id := row.Get("requestId").Str; id != "" && id != r.request {
		r.request, r.Requests = id, append(r.Requests, at)
	}
	if id := message.Get("id").Str; id != r.message {
		r.message, r.Messages, r.Usage = id, append(r.Messages, at), append(r.Usage, Usage{})
	} else if len(r.Turns) > 1 && r.Turns[len(r.Turns)-1].Start == at {
		r.Turns = r.Turns[:len(r.Turns)-1] // a later block of the response that ended the turn
		r.Turns[len(r.Turns)-1].End = 0
	}
	usage := Usage{At: at}
	for _, counter := range []string{"input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"} {
		usage.Tokens += message.Get("usage." + counter).Int()
	}
	if usage.Known = usage.Tokens > 0; len(r.Usage) > 0 { // Claude Code writes zeros for a provider that counts nothing
		r.Usage[len(r.Usage)-1] = usage
	}
	for _, block := range message.Get("content").Array() {
		if block.Get("type").Str == "tool_use" {
			r.takeCall(block, at)
		}
	}
	if message.Get("stop_reason").Str == "end_turn" {
		r.endTurn(at)
	}
}

func (r *claudeReader) takeCall(call gjson.Result, at envelope.Millis) {
	r.calls[call.Get("id").Str] = call
	switch name := strings.Split(call.Get("name").Str, "__"); {
	case len(name) > 2 && name[0] == "mcp":
		r.sawServer(name[1])
	case name[0] == "Agent" || name[0] == "Task":
		r.Subagents = append(r.Subagents, at)
	}
}

func (r *claudeReader) takeResult(result gjson.Result, at envelope.Millis) {
	call, called := r.calls[result.Get("tool_use_id").Str]
	delete(r.calls, result.Get("tool_use_id").Str)
	name, input := call.Get("name").Str, call.Get("input")
	write := Write{At: at, Path: input.Get("file_path").Str}
	switch {
	case name == "Bash":
		r.Commands = append(r.Commands, Command{At: at, Text: input.Get("command").Str, Output: result.Get("content").String()})
	case !called || result.Get("is_error").Bool():
	case name == "Write":
		write.New, write.Whole = input.Get("content").Str, true
		r.Writes = append(r.Writes, write)
	case name == "Edit":
		write.Old, write.New = input.Get("old_string").Str, input.Get("new_string").Str
		r.Writes = append(r.Writes, write)
	}
}

func (r *claudeReader) takeHook(hook gjson.Result, at envelope.Millis) {
	if command := cmp.Or(hook.Get("command").Str, hook.Get("blockingError.command").Str); command != "" {
		ms := hook.Get("durationMs")
		r.Hooks = append(r.Hooks, Hook{At: at, Command: command, Ms: ms.Float(), Timed: ms.Exists()})
	}
}
