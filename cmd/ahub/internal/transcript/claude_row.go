package transcript

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/control"
)

const (
	interruptMark = "[Request interrupted by user"
	// syntheticModel marks a message that Claude Code wrote itself, such as an error.
	syntheticModel = "<synthetic>"
)

// ClaudeRow is the part of a line of Claude's transcript that ahub uses.
type ClaudeRow struct {
	Type       string   `json:"type"`
	UUID       string   `json:"uuid"`
	Timestamp  word     `json:"timestamp"`
	Session    word     `json:"sessionId"`
	Cwd        word     `json:"cwd"`
	Provider   word     `json:"provider"`
	Effort     word     `json:"effort"`
	Requested  string   `json:"requestedModel"`
	Sidechain  bool     `json:"isSidechain"`
	Meta       bool     `json:"isMeta"`
	Summary    bool     `json:"isCompactSummary"`
	APIError   bool     `json:"isApiErrorMessage"`
	Failure    Failure  `json:"error"`
	Message    Response `json:"message"`
	Attachment struct {
		Type    string    `json:"type"`
		Event   string    `json:"hookEvent"`
		ToolUse string    `json:"toolUseID"`
		Content Content   `json:"content"`
		Prompt  Content   `json:"prompt"`
		Came    *Response `json:"came"`
	} `json:"attachment"`

	At time.Time `json:"-"` // zero unless Timestamp is a real time
}

// Response is a message, and for the model's what the provider said of the call.
type Response struct {
	ID         string  `json:"id"`
	Model      string  `json:"model"`
	Content    Content `json:"content"`
	StopReason string  `json:"stop_reason"`
	Usage      struct {
		Input      *int64 `json:"input_tokens"` // without the cached tokens
		Output     *int64 `json:"output_tokens"`
		CacheRead  *int64 `json:"cache_read_input_tokens"`
		CacheWrite *int64 `json:"cache_creation_input_tokens"`
		Details    struct {
			Thinking *int64 `json:"thinking_tokens"`
		} `json:"output_tokens_details"`
	} `json:"usage"`
}

// Tokens returns what the call was counted as.
func (r *Response) Tokens() Tokens {
	u := r.Usage
	if u.Input != nil && u.Output != nil && *u.Input == 0 && *u.Output == 0 {
		return Tokens{} // Claude Code writes zeros for a provider that counts nothing
	}
	return Tokens{countOf(u.Input), countOf(u.CacheRead), countOf(u.CacheWrite), countOf(u.Output), countOf(u.Details.Thinking)}
}

// ParseClaude decodes a line if it holds one of marks, which spares the decoder most bookkeeping.
func ParseClaude(line []byte, marks ...string) (r ClaudeRow, ok bool) {
	if !slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(line, []byte(mark)) }) || codec.Unmarshal(line, &r) != nil {
		return r, false
	}
	if at, valid := parseTime(string(r.Timestamp)); valid {
		r.At = at
	}
	if came := r.Attachment.Came; came != nil {
		r.Message, r.Message.ID = *came, r.UUID
	}
	return r, true
}

// IsCall reports whether Message records a model call: one block of a response, or the whole of a
// call outside the conversation, such as a compaction. The rows of one call follow each other.
func (r *ClaudeRow) IsCall() bool {
	return r.Attachment.Came != nil || r.Type == "assistant" && r.Message.ID != "" && r.Message.Model != syntheticModel
}

// Prompts reports whether the row, unless it is an Ending, gives the model something to answer.
func (r *ClaudeRow) Prompts() bool {
	return r.Type == "user" && !r.Meta || r.Attachment.Event == "Stop"
}

// Ending returns how the row ends a turn, or "" if it does not.
func (r *ClaudeRow) Ending() control.Ending {
	switch {
	case r.Type == "assistant" && r.APIError:
		return r.Failure.Ending()
	case r.Type == "assistant" && r.Message.StopReason == "end_turn":
		return control.EndCompleted
	case r.Type == "user" && strings.HasPrefix(r.Message.Content.Text(), interruptMark):
		return control.EndInterrupted
	default:
		return ""
	}
}

// word is a string under a name that holds something else in other lines.
type word string

// UnmarshalJSON implements json.Unmarshaler.
func (w *word) UnmarshalJSON(data []byte) error {
	_ = codec.Unmarshal(data, (*string)(w))
	return nil
}

// Failure is Claude Code's word for why a call of the model failed.
type Failure word

// UnmarshalJSON implements json.Unmarshaler.
func (f *Failure) UnmarshalJSON(data []byte) error { return (*word)(f).UnmarshalJSON(data) }

// Ending returns how the failure ends a turn.
func (f Failure) Ending() control.Ending {
	if f == "rate_limit" {
		return control.EndQuota
	}
	return control.EndFailed
}

// Content is a string, a list of strings or a list of blocks.
type Content []block

type block struct {
	Type  string    `json:"type"`
	Text  string    `json:"text"`
	Tool  word      `json:"name"`
	Input codec.Raw `json:"input"`
}

// Text joins the texts. Other blocks, such as a tool's result, have none.
func (c Content) Text() string {
	var texts []string
	for _, b := range c {
		if b.Text != "" {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *Content) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		*c = Content{{}}
		return codec.Unmarshal(data, &(*c)[0].Text)
	case '[':
		var parts []Content
		err := codec.Unmarshal(data, &parts)
		*c = slices.Concat(parts...)
		return err
	case '{':
		*c = Content{{}}
		return codec.Unmarshal(data, &(*c)[0])
	default:
		return nil
	}
}
