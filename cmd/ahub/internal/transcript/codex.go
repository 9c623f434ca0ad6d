package transcript

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/control"
)

// codexRow is the envelope of a line of a rollout.
type codexRow struct {
	Timestamp word      `json:"timestamp"`
	Ordinal   int64     `json:"ordinal"`
	Type      string    `json:"type"`
	Payload   codec.Raw `json:"payload"`
}

func (l *Log) addCodex(line []byte) {
	if len(bytes.TrimSpace(line)) == 0 {
		return
	}
	var r codexRow
	if codec.Unmarshal(line, &r) != nil || r.Type == "" || r.Payload.Kind() != '{' {
		l.Faults.Malformed = true
		return
	}
	at, valid := parseTime(string(r.Timestamp))
	if !valid {
		l.Faults.BadTime = true
		return
	}
	var err error
	switch inherited := r.Ordinal < l.inherited; r.Type {
	case "session_meta":
		err = take(r.Payload, at, inherited, l.takeMeta)
	case "turn_context":
		err = take(r.Payload, at, inherited, l.takeContext)
	case "event_msg":
		err = take(r.Payload, at, inherited, func(event tagged, at time.Time) { l.takeEvent(event.Type, r.Payload, at) })
	case "response_item", "token_usage_record", "world_state", "compacted", "dynamic_tools_updated", "id_allocation",
		"inter_agent_communication", "inter_agent_communication_metadata", "security_risk_score", "realtime_item":
	default:
		l.Faults.Unknown = true
		return
	}
	if err != nil {
		l.Faults.Malformed = true
		return
	}
	l.saw(at)
}

type tagged struct {
	Type string `json:"type"`
}

func take[P any](data codec.Raw, at time.Time, skip bool, use func(P, time.Time)) error {
	var payload P
	err := codec.Unmarshal(data, &payload)
	if err == nil && !skip {
		use(payload, at)
	}
	return err
}

type sessionMeta struct {
	ID         string    `json:"id"`
	Cwd        string    `json:"cwd"`
	Provider   string    `json:"model_provider"`
	ForkedFrom string    `json:"forked_from_id"`
	OwnFrom    int64     `json:"subagent_history_start_ordinal"`
	Source     codec.Raw `json:"source"` // a string for a root
}

func (l *Log) takeMeta(meta sessionMeta, at time.Time) {
	if l.ID != "" && meta.ID != l.ID {
		l.Faults.OtherID = l.Faults.OtherID || !l.forked // a fork repeats its origin's
		return
	}
	var source struct {
		Subagent struct {
			Spawn struct {
				Parent string `json:"parent_thread_id"`
				Depth  int    `json:"depth"`
			} `json:"thread_spawn"`
		} `json:"subagent"`
	}
	_ = codec.Unmarshal(meta.Source, &source)
	l.ID, l.forked, l.inherited = meta.ID, meta.ForkedFrom != "", meta.OwnFrom
	l.Parent, l.Depth = source.Subagent.Spawn.Parent, max(0, source.Subagent.Spawn.Depth)
	l.Cwd.see(meta.Cwd, at)
	l.Provider.see(meta.Provider, at)
}

type turnContext struct {
	Cwd    string `json:"cwd"`
	Model  string `json:"model"`
	Effort string `json:"effort"`
}

func (l *Log) takeContext(context turnContext, at time.Time) {
	l.Cwd.see(context.Cwd, at)
	l.Model.see(context.Model, at)
	l.Effort.see(context.Effort, at)
}

func (l *Log) takeEvent(kind string, payload codec.Raw, at time.Time) {
	var err error
	switch kind {
	case "task_started":
		l.beginTurn(at)
	case "task_complete":
		err = take(payload, at, false, l.takeEnd)
	case "turn_aborted":
		l.endTurn(at, control.EndInterrupted)
	case "token_count":
		l.Faults.BadCount = take(payload, at, false, l.takeCount) != nil || l.Faults.BadCount
	case "item_completed":
		// Items come in many shapes, and one that is new costs only its step.
		_ = take(payload, at, false, l.takeItem)
	}
	l.Faults.Malformed = l.Faults.Malformed || err != nil
}

type taskComplete struct {
	Error *struct {
		Kind word `json:"codex_error_info"`
	} `json:"error"`
}

func (l *Log) takeEnd(end taskComplete, at time.Time) {
	switch {
	case end.Error == nil:
		l.endTurn(at, control.EndCompleted)
	case end.Error.Kind == "usage_limit_exceeded" || end.Error.Kind == "rate_limit_exceeded":
		l.endTurn(at, control.EndQuota)
	default:
		l.endTurn(at, control.EndFailed)
	}
}

type tokenCount struct {
	Info *struct {
		Total struct {
			Input      *int64 `json:"input_tokens"`
			CacheRead  *int64 `json:"cached_input_tokens"`
			CacheWrite *int64 `json:"cache_write_input_tokens"`
			Output     *int64 `json:"output_tokens"`
			Reasoning  *int64 `json:"reasoning_output_tokens"`
		} `json:"total_token_usage"`
	} `json:"info"`
	Limits struct {
		ID        string       `json:"limit_id"`
		Primary   *limitWindow `json:"primary"`
		Secondary *limitWindow `json:"secondary"`
	} `json:"rate_limits"`
}

type limitWindow struct {
	UsedPercent *float64 `json:"used_percent"`
	Minutes     int64    `json:"window_minutes"`
	ResetsAtS   int64    `json:"resets_at"`
}

func (l *Log) takeCount(count tokenCount, at time.Time) {
	if count.Info != nil {
		t := count.Info.Total
		total := Tokens{countOf(t.Input), countOf(t.CacheRead), countOf(t.CacheWrite), countOf(t.Output), countOf(t.Reasoning)}
		if !total.valid() {
			l.Faults.BadCount = true
		} else if total != (Tokens{}) {
			l.count(at, total)
		}
	}
	for _, window := range []*limitWindow{count.Limits.Primary, count.Limits.Secondary} {
		switch {
		case window == nil || window.UsedPercent == nil:
		case *window.UsedPercent < 0:
			l.Faults.BadCount = true
		default:
			limit := Limit{At: at, ID: count.Limits.ID, Minutes: window.Minutes, UsedPercent: min(*window.UsedPercent, 100)}
			if window.ResetsAtS > 0 {
				limit.ResetsAt = time.Unix(window.ResetsAtS, 0).UTC()
			}
			l.Limits.add(limit, keptLimits)
		}
	}
}

// itemCompleted is the source of steps, since in code mode every call of the model is just "exec".
type itemCompleted struct {
	Item struct {
		Type      string               `json:"type"`
		Content   Content              `json:"content"`
		Command   []string             `json:"command"`
		Changes   map[string]codec.Raw `json:"changes"`
		Tool      string               `json:"tool"`
		Receivers []string             `json:"receiver_thread_ids"`
		Kind      word                 `json:"kind"`
		Thread    string               `json:"agent_thread_id"`
	} `json:"item"`
}

const spawnTool = "spawn_agent"

func (l *Log) takeItem(completed itemCompleted, at time.Time) {
	switch item := completed.Item; {
	case item.Type == "AgentMessage":
		l.step(Step{At: at, Text: item.Content.Text()})
	case item.Type == "CommandExecution" && len(item.Command) > 0:
		command := item.Command[0]
		if len(item.Command) == 3 && (item.Command[1] == "-lc" || item.Command[1] == "-c") {
			command = item.Command[2]
		}
		l.step(Step{At: at, Tool: "exec_command", Command: command})
	case item.Type == "FileChange":
		for _, path := range slices.Sorted(maps.Keys(item.Changes)) {
			l.step(Step{At: at, Tool: "apply_patch", File: path})
		}
	case item.Type == "SubAgentActivity" && item.Kind == "started":
		l.step(Step{At: at, Tool: spawnTool})
		l.spawned(item.Thread, at)
	case item.Tool != "" || item.Type == "WebSearch":
		l.step(Step{At: at, Tool: cmp.Or(item.Tool, "web_search")})
		if item.Type == "CollabAgentToolCall" && item.Tool == spawnTool {
			for _, id := range item.Receivers {
				l.spawned(id, at)
			}
		}
	}
}
