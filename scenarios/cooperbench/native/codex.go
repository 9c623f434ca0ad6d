package native

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"ahub/protocol/envelope"
)

type codexReader struct {
	*Session
	total int64 // of tokens, so far
}

func (r *codexReader) take(row gjson.Result, at envelope.Millis) {
	payload := row.Get("payload")
	switch row.Get("type").Str + " " + payload.Get("type").Str {
	case "turn_context ":
		r.Dir, r.Model = cmp.Or(r.Dir, payload.Get("cwd").Str), cmp.Or(r.Model, payload.Get("model").Str)
	case "token_usage_record ":
		if payload.Get("response_id").Str != "" {
			r.Requests = append(r.Requests, at)
		}
	case "event_msg task_started":
		r.beginTurn(at)
	case "event_msg task_complete", "event_msg turn_aborted":
		r.endTurn(at)
	case "event_msg token_count":
		if total := payload.Get("info.total_token_usage.total_tokens").Int(); total > r.total {
			r.Usage, r.total = append(r.Usage, Usage{At: at, Tokens: total - r.total, Known: true}), total
		}
	case "event_msg item_completed":
		r.takeItem(payload.Get("item"), at)
	case "event_msg hook_started", "event_msg hook_completed":
		r.Hooks = append(r.Hooks, Hook{At: at, Command: "codex-hook"})
	}
}

func (r *codexReader) takeItem(item gjson.Result, at envelope.Millis) {
	switch item.Get("type").Str {
	case "AgentMessage":
		r.Messages = append(r.Messages, at)
	case "CommandExecution":
		r.Commands = append(r.Commands, Command{At: at, Text: item.Get("command|@reverse|0").Str, Output: item.Get("aggregated_output").Str})
	case "McpToolCall":
		r.sawServer(item.Get("server").Str)
	case "HookPrompt":
		r.Hooks = append(r.Hooks, Hook{At: at, Command: "codex-hook"})
	case "SubAgentActivity", "CollabAgentToolCall":
		r.Subagents = append(r.Subagents, at)
	case "FileChange":
		if item.Get("status").Str == "completed" {
			for path, change := range item.Get("changes").ForEach {
				r.Writes = append(r.Writes, writeOf(path.Str, change, at))
			}
		}
	}
}

func writeOf(path string, change gjson.Result, at envelope.Millis) Write {
	write := Write{At: at, Path: path, Deleted: change.Get("type").Str == "delete", MovedTo: change.Get("move_path").Str}
	if change.Get("type").Str == "add" {
		write.New, write.Whole = change.Get("content").Str, true
	}
	var before, after strings.Builder
	for line := range strings.Lines(change.Get("unified_diff").Str) {
		if line[0] == ' ' || line[0] == '-' {
			before.WriteString(line[1:])
		}
		if line[0] == ' ' || line[0] == '+' {
			after.WriteString(line[1:])
		}
	}
	write.Old, write.New = before.String(), write.New+after.String()
	return write
}
