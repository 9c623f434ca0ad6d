package transcript

import (
	"bytes"
	"cmp"

	"ahub/protocol/codec"
)

// addClaude takes any type of row, since Claude Code writes many kinds of bookkeeping.
func (l *Log) addClaude(line []byte) {
	r, ok := ParseClaude(line, "")
	switch {
	case !ok:
		var bare struct {
			Type string `json:"type"`
		}
		if len(bytes.TrimSpace(line)) > 0 && (codec.Unmarshal(line, &bare) != nil || bare.Type == "user" || bare.Type == "assistant") {
			l.Faults.Malformed = true
		}
	case r.Type == "api-request-route": // it has no time of its own
		l.Provider.see(string(r.Provider), l.Last)
	case r.At.IsZero():
		l.Faults.BadTime = l.Faults.BadTime || r.Timestamp != "" || r.Type == "user" || r.IsCall()
	case !l.before.Plus(r.Message.Tokens()).valid() || !r.Message.Tokens().valid():
		l.Faults.BadCount = true
	default:
		l.takeClaude(&r)
	}
}

func (l *Log) takeClaude(r *ClaudeRow) {
	l.ID = cmp.Or(l.ID, l.subagent, string(r.Session))
	l.saw(r.At)
	l.Cwd.see(string(r.Cwd), r.At)
	if r.IsCall() {
		if r.Message.ID != l.message {
			l.message, l.before, l.uncountedBefore = r.Message.ID, l.Total().Tokens, l.uncountedAt
		}
		if l.uncountedAt = l.uncountedBefore; !r.Message.Tokens().Processed(l.Kind).Known {
			l.uncountedAt = r.At // unless a later block of it has the counts
		}
		l.count(r.At, l.before.Plus(r.Message.Tokens()))
	}
	if r.IsCall() && r.Type == "assistant" {
		l.Model.see(r.Message.Model, r.At)
		l.Effort.see(string(r.Effort), r.At)
		for _, b := range r.Message.Content {
			if step := b.step(); step != (Step{}) {
				step.At = r.At
				l.step(step)
			}
		}
	}
	open := len(l.Turns.Items) > 0 && l.Turn().End.IsZero()
	if ending := r.Ending(); ending != "" {
		l.endTurn(r.At, ending)
	} else if !open && (r.Prompts() && r.Type == "user" || r.Type == "assistant") {
		l.beginTurn(r.At)
	}
}

func (b block) step() Step {
	if b.Type == "text" {
		return Step{Text: b.Text}
	}
	if b.Type != "tool_use" {
		return Step{}
	}
	var input struct {
		Command  word `json:"command"`
		File     word `json:"file_path"`
		Notebook word `json:"notebook_path"`
		Pattern  word `json:"pattern"`
	}
	_ = codec.Unmarshal(b.Input, &input) // the tool's name alone is a step too
	step := Step{Tool: string(b.Tool)}
	switch step.Tool {
	case "Bash":
		step.Command = string(input.Command)
	case "Read", "Edit", "Write", "NotebookEdit":
		step.File = string(cmp.Or(input.File, input.Notebook))
	case "Grep", "Glob":
		step.Search = string(input.Pattern)
	}
	return step
}
