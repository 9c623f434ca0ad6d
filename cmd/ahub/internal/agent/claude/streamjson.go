package claude

import (
	"ahub/cmd/ahub/internal/transcript"
	"ahub/protocol/codec"
)

// streamLine is the part of a stream-json line that the runner reads or writes.
type streamLine struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype,omitzero"`
	Session string `json:"session_id,omitzero"`

	RequestID string          `json:"request_id,omitzero"`
	Request   controlRequest  `json:"request,omitzero"`
	Response  controlResponse `json:"response,omitzero"`

	Replay  bool `json:"isReplay,omitzero"` // the echo of a prompt that Claude has taken up
	Message struct {
		ID      string             `json:"id"`
		Content transcript.Content `json:"content"`
	} `json:"message,omitzero"`
	Parent  string             `json:"parent_tool_use_id,omitzero"` // set for a subagent
	Failure transcript.Failure `json:"error,omitzero"`
	Limits  limitEvent         `json:"rate_limit_info,omitzero"`

	Failed bool     `json:"is_error,omitzero"`
	Result string   `json:"result,omitzero"`
	Errors []string `json:"errors,omitzero"`
}

type controlRequest struct {
	Subtype string    `json:"subtype"`
	Tool    string    `json:"tool_name,omitzero"`
	ToolUse string    `json:"tool_use_id,omitzero"`
	Input   codec.Raw `json:"input,omitzero"`
}

type controlResponse struct {
	Subtype   string   `json:"subtype"`
	RequestID string   `json:"request_id"`
	Decision  decision `json:"response,omitzero"`
	Error     string   `json:"error,omitzero"`
}

type decision struct {
	Behavior string    `json:"behavior"`
	Input    codec.Raw `json:"updatedInput,omitzero"`
	Message  string    `json:"message,omitzero"`
}

type promptLine struct {
	Type    string        `json:"type"`
	Message promptMessage `json:"message"`
}

type promptMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}
