package codex

import (
	"cmp"
	"slices"

	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/protocol/codec"
	"ahub/protocol/control"
)

// prompt is a request of app-server's that waits for a person.
type prompt struct {
	id      codec.Raw
	summary string
	// no is the result that refuses it. yes grants it, and is nil if it asks for more than consent.
	yes, no codec.Raw
}

// approver returns the result for a prompt, or nil to leave it to the person at the terminal.
type approver func(prompt) codec.Raw

func approverFor(flags launch.Flags) approver {
	return func(p prompt) codec.Raw {
		switch {
		case flags.Unattended && p.yes != nil:
			return p.yes
		case flags.Headless:
			return p.no
		default:
			return nil
		}
	}
}

func parsePrompt(f frame) (prompt, bool) {
	var asks struct {
		Command     string    `json:"command"`
		Server      string    `json:"serverName"`
		Permissions codec.Raw `json:"permissions"`
		Meta        struct {
			Kind string `json:"codex_approval_kind"`
		} `json:"_meta"`
	}
	if codec.Unmarshal(f.Params, &asks) != nil {
		return prompt{}, false
	}
	p := prompt{id: f.ID, yes: codec.Raw(`{"decision":"accept"}`), no: codec.Raw(`{"decision":"decline"}`)}
	switch f.Method {
	case "item/commandExecution/requestApproval":
		p.summary = "approval to run " + cmp.Or(asks.Command, "a command")
	case "item/fileChange/requestApproval":
		p.summary = "approval to change files"
	case "item/permissions/requestApproval":
		p.summary, p.no = "approval of wider permissions", codec.Raw(`{"permissions":{}}`)
		p.yes = slices.Concat(codec.Raw(`{"permissions":`), asks.Permissions, codec.Raw(`}`))
	case "item/tool/requestUserInput":
		p.summary, p.yes, p.no = "an answer to a question", nil, codec.Raw(`{"answers":{}}`)
	case "mcpServer/elicitation/request":
		p.summary, p.yes, p.no = "an answer for "+asks.Server, nil, codec.Raw(`{"action":"decline"}`)
		if asks.Meta.Kind == "mcp_tool_call" {
			p.summary, p.yes = "approval of a tool of "+asks.Server, codec.Raw(`{"action":"accept","content":{}}`)
		}
	default:
		return prompt{}, false
	}
	return p, true
}

// asked takes a request from app-server, which sends it to every client and uses the first answer.
func (a *adapter) asked(f frame) {
	p, isPrompt := parsePrompt(f)
	if !isPrompt {
		if !a.followsTerminal { // or else it is the terminal's to serve
			a.send(frame{ID: f.ID, Error: &refusal{Code: codeUnknownMethod, Message: "ahub does not serve " + f.Method}})
		}
		return
	}
	if answer := a.approver(p); answer != nil {
		a.logf("Codex asked for %s, and was told %s", p.summary, []byte(answer))
		a.send(frame{ID: f.ID, Result: answer})
		return
	}
	a.prompts = append(a.prompts, p)
	a.reportPrompt()
}

func (a *adapter) resolved(id codec.Raw) {
	open := len(a.prompts)
	a.prompts = slices.DeleteFunc(a.prompts, func(p prompt) bool { return slices.Equal(p.id, id) })
	if len(a.prompts) < open && a.turn != nil {
		a.progress(control.Working, "")
	}
}

func (a *adapter) reportPrompt() {
	if len(a.prompts) > 0 && a.turn != nil {
		a.hub.Report(control.Progress{Turn: a.turn.id, Stage: control.PromptOpened, Prompt: a.prompts[0].summary})
	}
}
