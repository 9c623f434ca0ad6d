package mockmodel

import (
	"encoding/json"
	"slices"
	"strings"
)

// Request is what a client sent to the model.
type Request struct {
	Path string
	Body string
	// Side marks a request that offers no tools, such as one for a title. No script answers one that streams.
	Side  bool
	Model string
	// CodeMode says that Codex wants its tools called from JavaScript.
	CodeMode bool

	whole   bool // it wants its answer in one piece
	history []entry
}

// entry is one message of the Messages API, or one input item of the Responses API.
type entry struct {
	raw  string
	role string
	kind string
}

func (e *entry) UnmarshalJSON(data []byte) error {
	var fields struct{ Role, Type string }
	err := json.Unmarshal(data, &fields)
	*e = entry{raw: string(data), role: fields.Role, kind: fields.Type}
	return err
}

func (e *entry) byModel() bool { return e.role == "assistant" || strings.HasSuffix(e.kind, "_call") }

func parseRequest(path string, body []byte) (Request, error) {
	var fields struct {
		Model           string
		Stream          bool
		Messages, Input []entry
		Tools           []json.RawMessage
	}
	if err := json.Unmarshal(body, &fields); err != nil {
		return Request{}, err
	}
	history := slices.Concat(fields.Messages, fields.Input)
	codeMode := slices.ContainsFunc(history, func(e entry) bool { return e.kind == "additional_tools" })
	return Request{
		Path: path, Body: string(body), Side: len(fields.Tools) == 0 && !codeMode,
		Model: fields.Model, CodeMode: codeMode, whole: path == chatPath && !fields.Stream, history: history,
	}, nil
}

// Count returns how often text occurs in the request, where it is escaped as JSON.
func (r Request) Count(text string) int {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.Count(r.Body, strings.TrimSuffix(quoted.String()[1:], "\"\n"))
}

// Contains reports whether text occurs anywhere in the request.
func (r Request) Contains(text string) bool { return r.Count(text) > 0 }

// Answers counts the model's own entries in the history. A repeated request has as many as before.
func (r Request) Answers() (count int) {
	for _, entry := range r.history {
		if entry.byModel() {
			count++
		}
	}
	return count
}

// News returns, as JSON lines, what the client added since the model last answered.
func (r Request) News() string {
	var news strings.Builder
	for _, entry := range r.history {
		if entry.byModel() {
			news.Reset()
		} else {
			news.WriteString(entry.raw + "\n")
		}
	}
	return news.String()
}
