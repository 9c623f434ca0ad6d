package endpoint

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/respjson"
	"github.com/tidwall/gjson"

	"ahub/protocol/codec"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/tool"
)

const (
	// answerLimit leaves time for a large model on a small machine.
	answerLimit   = 10 * time.Minute
	maxCalls      = 64
	maxLabelChars = 100
)

// ErrTruncated is why a Reply that is Truncated is not used.
var ErrTruncated = errors.New("the model's answer was cut off at its token limit; raise the server's context or output limit, or ask for less at once")

// Role is who wrote a Message.
type Role int

// The roles.
const (
	System Role = iota
	User
	Assistant
	ToolResult
)

// Message is one entry of a conversation.
type Message struct {
	Role   Role
	Text   string
	Calls  []Call // of the Assistant
	CallID string // of a ToolResult
}

// Call is a tool call as the model wrote it.
type Call struct {
	ID, Name string
	Args     codec.Raw // it may be malformed
}

// Reply is the model's next message, and what the provider says that it cost.
type Reply struct {
	Message
	Usage event.Usage
	// Truncated says that the server stopped the model at a limit of tokens.
	Truncated bool
}

// Answer returns the text without the reasoning that some servers leave at its start.
func (m Message) Answer() string {
	text := strings.TrimSpace(m.Text)
	if strings.HasPrefix(text, "<think>") {
		_, text, _ = strings.Cut(text, "</think>")
	}
	return strings.TrimSpace(text)
}

// Complete makes exactly one request. Its error is a Failure.
func (s *Server) Complete(ctx context.Context, conversation []Message, tools []tool.Tool) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	request := openai.ChatCompletionNewParams{Model: s.model}
	for _, message := range conversation {
		request.Messages = append(request.Messages, message.param())
	}
	for _, t := range tools {
		schema := openai.FunctionParameters{"type": t.Input.Type, "properties": t.Input.Properties}
		if len(t.Input.Required) > 0 {
			schema["required"] = t.Input.Required
		}
		request.Tools = append(request.Tools, openai.ChatCompletionFunctionTool(
			openai.FunctionDefinitionParam{Name: t.Name, Description: openai.String(t.Description), Parameters: schema}))
	}
	chat := openai.NewChatCompletionService(s.options...)
	completion, err := chat.New(ctx, request)
	if err == nil && !usable(completion) {
		err = errors.New(nonsense)
	}
	if err != nil {
		return Reply{}, s.failure(err)
	}
	choice := completion.Choices[0]
	return Reply{Message: messageOf(choice.Message), Usage: s.usageOf(completion), Truncated: choice.FinishReason == "length"}, nil
}

// usable is needed because the library decodes any JSON without an error.
func usable(completion *openai.ChatCompletion) bool {
	if completion == nil || len(completion.Choices) == 0 {
		return false
	}
	message := completion.Choices[0].Message
	return (message.JSON.Role.Valid() || message.JSON.Content.Valid() || len(message.ToolCalls) > 0) && len(message.ToolCalls) <= maxCalls
}

func messageOf(said openai.ChatCompletionMessage) Message {
	message := Message{Role: Assistant, Text: cmp.Or(said.Content, said.Refusal)}
	for _, call := range said.ToolCalls {
		if call.ID == "" || slices.ContainsFunc(message.Calls, func(other Call) bool { return other.ID == call.ID }) {
			call.ID = "call_" + rand.Text()
		}
		message.Calls = append(message.Calls, Call{ID: call.ID, Name: call.Function.Name, Args: codec.Raw(cmp.Or(call.Function.Arguments, "{}"))})
	}
	return message
}

func (m Message) param() openai.ChatCompletionMessageParamUnion {
	switch m.Role {
	case System:
		return openai.SystemMessage(m.Text)
	case User:
		return openai.UserMessage(m.Text)
	case ToolResult:
		return openai.ToolMessage(m.Text, m.CallID)
	}
	said := openai.AssistantMessage(m.Text)
	for _, call := range m.Calls {
		if call.Args.Kind() != '{' || !call.Args.IsValid() { // a server that parses them would refuse the whole conversation
			call.Args = codec.Raw("{}")
		}
		said.OfAssistant.ToolCalls = append(said.OfAssistant.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{
			OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
				ID: call.ID, Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: string(call.Args)},
			},
		})
	}
	return said
}

func (s *Server) usageOf(completion *openai.ChatCompletion) event.Usage {
	counted, details := completion.Usage, completion.Usage.PromptTokensDetails
	return event.Usage{
		ID:              rand.Text(), // some servers repeat theirs
		MeasuredAt:      envelope.At(time.Now()),
		RequestedModel:  s.model,
		ServedModel:     label(completion.Model),
		Provider:        label(gjson.Get(completion.RawJSON(), "provider").Str),
		InputTokens:     counter(counted.JSON.PromptTokens),
		OutputTokens:    counter(counted.JSON.CompletionTokens),
		CacheReadTokens: counter(details.JSON.CachedTokens),
		TotalTokens:     counter(counted.JSON.TotalTokens),
	}
}

// counter returns nil for anything but a count, since unknown is not zero.
func counter(field respjson.Field) *int64 {
	n, err := strconv.ParseUint(field.Raw(), 10, 40)
	if err != nil {
		return nil
	}
	return new(int64(n))
}

// label drops a name that looks like anything more than a name, since events are shared.
func label(name string) string {
	if len(name) > maxLabelChars || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r > '~' }) {
		return ""
	}
	return name
}
