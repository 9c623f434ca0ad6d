package observe_test

import (
	"fmt"
	"path/filepath"
)

func thread(n int) string { return fmt.Sprintf("01a2d645-0562-7911-8f8a-%012d", n) }

func (s *site) codexHome() string { return filepath.Join(s.homes, "codex") }

func (s *site) claudeHome() string { return filepath.Join(s.homes, "claude") }

func (s *site) rollout(n int, lines ...string) string {
	name := "rollout-" + s.began.Format("2006-01-02T15-04-05-") + thread(n) + ".jsonl"
	return s.appendTo(filepath.Join(s.codexHome(), "sessions", s.began.UTC().Format("2006/01/02"), name), lines...)
}

func (s *site) codexRow(minute int, kind, payload string, args ...any) string {
	return fmt.Sprintf(`{"timestamp":%q,"ordinal":%d,"type":%q,"payload":{%s}}`+"\n", s.at(minute), minute, kind, fmt.Sprintf(payload, args...))
}

func (s *site) meta(n int, cwd string) string {
	return s.codexRow(0, "session_meta", `"id":%q,"cwd":%q,"cli_version":"0.177.4","source":"vscode","model_provider":"mock"`, thread(n), cwd)
}

func (s *site) prompted(minute int, cwd, model string) string {
	return s.codexRow(minute, "event_msg", `"type":"task_started"`) +
		s.codexRow(minute, "turn_context", `"cwd":%q,"model":%q,"effort":"high"`, cwd, model) +
		s.codexRow(minute, "response_item", `"type":"message","role":"user","content":[{"type":"input_text","text":%q}]`, planted)
}

// counted has cumulative counts, and a reading of the five hours that end two hours after the start.
func (s *site) counted(minute, input, percent int) string {
	return s.codexRow(minute, "event_msg", `"type":"token_count","info":{"total_token_usage":{"input_tokens":%d,"cached_input_tokens":30,`+
		`"cache_write_input_tokens":0,"output_tokens":7,"reasoning_output_tokens":2}},"rate_limits":{"limit_id":"codex",`+
		`"primary":{"used_percent":%d,"window_minutes":300,"resets_at":%d},"secondary":null}`, input, percent, s.minute(120).Unix())
}

func (s *site) completed(minute int) string {
	return s.codexRow(minute, "event_msg", `"type":"task_complete","last_agent_message":%q`, planted)
}

// oneTurn is a thread that works from minute 1 to 4, and uses 200 tokens and 42% of its quota.
func (s *site) oneTurn(n int, cwd string) string {
	return s.meta(n, cwd) + s.prompted(1, cwd, "gpt-5.5") + s.counted(2, 100, 40) + s.counted(3, 200, 42) + s.completed(4)
}

// claudeTurn has one response of two blocks, each of which repeats the usage.
func (s *site) claudeTurn(session string, minute int) string {
	row := func(minute int, fields string) string {
		return fmt.Sprintf(`{%s,"timestamp":%q,"cwd":%q,"sessionId":%q,"version":"2.1.358"}`+"\n", fields, s.at(minute), s.Dir, session)
	}
	block := row(minute+1, fmt.Sprintf(`"type":"assistant","effort":"high","message":{"id":"msg_%d","model":"claude-opus-5-6",`+
		`"content":[{"type":"text","text":%q}],"stop_reason":"end_turn",`+
		`"usage":{"input_tokens":100,"cache_creation_input_tokens":20,"cache_read_input_tokens":30,"output_tokens":7}}`, minute, planted))
	return row(minute, `"type":"user","message":{"role":"user","content":"`+planted+`"}`) + block + block
}
