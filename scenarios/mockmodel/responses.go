package mockmodel

import "fmt"

type responsesEvent struct {
	named
	Response *response `json:"response,omitzero"`
	Item     *item     `json:"item,omitzero"`
}

type response struct {
	ID    string `json:"id"`
	Usage *usage `json:"usage,omitzero"`
}

type item struct {
	Type      string  `json:"type"`
	ID        string  `json:"id,omitzero"`
	Role      string  `json:"role,omitzero"`
	Phase     string  `json:"phase,omitzero"`
	Content   []block `json:"content,omitzero"`
	CallID    string  `json:"call_id,omitzero"`
	Namespace string  `json:"namespace,omitzero"`
	Name      string  `json:"name,omitzero"`
	Arguments string  `json:"arguments,omitzero"`
	Input     string  `json:"input,omitzero"`
}

func responsesEvents(step Step, number int, _ string) []event {
	id := fmt.Sprint("resp_", number)
	events := []event{responsesEvent{named: named{"response.created"}, Response: &response{ID: id}}}
	add := func(done item) {
		events = append(events, responsesEvent{named: named{"response.output_item.done"}, Item: &done})
	}
	if step.Text != "" {
		said := item{
			Type: "message", ID: fmt.Sprint("msg_", number), Role: "assistant",
			Content: []block{{Type: "output_text", Text: &step.Text}},
		}
		if step.Call != nil {
			said.Phase = "commentary"
		}
		add(said)
	}
	if call := step.Call; call != nil {
		called := item{CallID: fmt.Sprint("call_", number), Namespace: call.Namespace, Name: call.Name}
		if text, freeform := call.Input.(Freeform); freeform {
			called.Type, called.Input = "custom_tool_call", string(text)
		} else {
			called.Type, called.Arguments = "function_call", encode(call.Input)
		}
		add(called)
	}
	spent := usage{Input: InputTokens, Output: OutputTokens, Total: InputTokens + OutputTokens}
	return append(events, responsesEvent{named: named{"response.completed"}, Response: &response{ID: id, Usage: &spent}})
}
