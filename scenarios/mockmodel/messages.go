package mockmodel

import "fmt"

// Every answer claims this usage, so that a test can predict totals.
const (
	InputTokens  = 100
	OutputTokens = 7
)

type usage struct {
	Input  int `json:"input_tokens,omitzero"`
	Output int `json:"output_tokens"`
	Total  int `json:"total_tokens,omitzero"`
}

type messagesEvent struct {
	named
	Message *message `json:"message,omitzero"`
	Index   *int     `json:"index,omitzero"`
	Block   *block   `json:"content_block,omitzero"`
	Delta   *delta   `json:"delta,omitzero"`
	Usage   *usage   `json:"usage,omitzero"`
}

type message struct {
	ID      string  `json:"id"`
	Type    string  `json:"type"`
	Role    string  `json:"role"`
	Model   string  `json:"model"`
	Content []block `json:"content"`
	Usage   usage   `json:"usage"`
}

type block struct {
	Type  string    `json:"type"`
	Text  *string   `json:"text,omitzero"`
	ID    string    `json:"id,omitzero"`
	Name  string    `json:"name,omitzero"`
	Input *struct{} `json:"input,omitzero"`
}

type delta struct {
	Type       string `json:"type,omitzero"`
	Text       string `json:"text,omitzero"`
	JSON       string `json:"partial_json,omitzero"`
	StopReason string `json:"stop_reason,omitzero"`
}

func messagesEvents(step Step, number int, model string) []event {
	events := []event{messagesEvent{named: named{"message_start"}, Message: &message{
		ID: fmt.Sprint("msg_", number), Type: "message", Role: "assistant", Model: model,
		Content: []block{}, Usage: usage{Input: InputTokens, Output: 1},
	}}}
	blocks := 0
	add := func(empty block, content delta) {
		index := new(blocks)
		blocks++
		events = append(events,
			messagesEvent{named: named{"content_block_start"}, Index: index, Block: &empty},
			messagesEvent{named: named{"content_block_delta"}, Index: index, Delta: &content},
			messagesEvent{named: named{"content_block_stop"}, Index: index})
	}
	stop := delta{StopReason: "end_turn"}
	if step.Text != "" {
		add(block{Type: "text", Text: new("")}, delta{Type: "text_delta", Text: step.Text})
	}
	if call := step.Call; call != nil {
		add(block{Type: "tool_use", ID: fmt.Sprint("toolu_", number), Name: call.Name, Input: &struct{}{}},
			delta{Type: "input_json_delta", JSON: encode(call.Input)})
		stop.StopReason = "tool_use"
	}
	return append(events,
		messagesEvent{named: named{"message_delta"}, Delta: &stop, Usage: &usage{Output: OutputTokens}},
		messagesEvent{named: named{"message_stop"}})
}
