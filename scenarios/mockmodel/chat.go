package mockmodel

import "fmt"

const chatPath = "/v1/chat/completions"

// completion is a whole answer of the Chat Completions API, or one chunk of it.
type completion struct {
	ID      string     `json:"id"`
	Object  string     `json:"object"`
	Created int64      `json:"created"`
	Model   string     `json:"model"`
	Choices []choice   `json:"choices"`
	Usage   *chatUsage `json:"usage,omitzero"`
}

func (completion) name() string { return "" }

type choice struct {
	Index        int          `json:"index"`
	Delta        *chatMessage `json:"delta,omitzero"`
	Message      *chatMessage `json:"message,omitzero"`
	FinishReason string       `json:"finish_reason,omitzero"`
}

type chatMessage struct {
	Role      string     `json:"role,omitzero"`
	Content   string     `json:"content,omitzero"`
	ToolCalls []toolCall `json:"tool_calls,omitzero"`
}

type toolCall struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

type chatUsage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
}

func completionOf(step Step, number int, model string) completion {
	said := choice{Message: &chatMessage{Role: "assistant", Content: step.Text}, FinishReason: "stop"}
	if step.Call != nil {
		call := toolCall{ID: fmt.Sprint("call_", number), Type: "function"}
		call.Function.Name, call.Function.Arguments = step.Call.Name, encode(step.Call.Input)
		said.Message.ToolCalls, said.FinishReason = []toolCall{call}, "tool_calls"
	}
	return completion{
		ID: fmt.Sprint("chatcmpl-", number), Object: "chat.completion", Created: 1, Model: model, Choices: []choice{said},
		Usage: &chatUsage{InputTokens, OutputTokens, InputTokens + OutputTokens},
	}
}

func chatEvents(step Step, number int, model string) []event {
	last := completionOf(step, number, model)
	last.Object = "chat.completion.chunk"
	first, content, said := last, last, last.Choices[0]
	first.Usage, first.Choices = nil, []choice{{Delta: &chatMessage{Role: "assistant"}}}
	content.Usage, content.Choices = nil, []choice{{Delta: said.Message}}
	last.Choices = []choice{{Delta: &chatMessage{}, FinishReason: said.FinishReason}}
	return []event{first, content, last}
}
