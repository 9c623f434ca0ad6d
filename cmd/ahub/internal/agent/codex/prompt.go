package codex

import (
	"cmp"
	"slices"

	"ahub/protocol/codec"
	"ahub/protocol/control"
)

// prompt is a request of app-server's that waits for a person.
type prompt struct {
	id      codec.Raw
	summary string
	tool    string
	params  codec.Raw
	item    itemKey
	untold  bool // params do not say what is to run
	// no is the result that refuses it. yes grants it, and is nil if it asks for more than consent.
	yes, no codec.Raw
}

func parsePrompt(f frame) (prompt, bool) {
	var asks struct {
		Thread      string    `json:"threadId"`
		Item        string    `json:"itemId"`
		Network     *struct{} `json:"networkApprovalContext"`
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
	p := prompt{
		id: f.ID, params: f.Params, item: itemKey{asks.Thread, asks.Item},
		yes: codec.Raw(`{"decision":"accept"}`), no: codec.Raw(`{"decision":"decline"}`),
	}
	switch f.Method {
	case "item/commandExecution/requestApproval":
		p.summary = "approval to run " + cmp.Or(asks.Command, "a command")
		p.tool, p.untold = "shell", asks.Command == "" && asks.Network == nil
	case "item/fileChange/requestApproval":
		p.summary, p.tool, p.untold = "approval to change files", "apply_patch", true
	case "item/permissions/requestApproval":
		p.summary, p.tool, p.no = "approval of wider permissions", "request_permissions", codec.Raw(`{"permissions":{}}`)
		p.yes = slices.Concat(codec.Raw(`{"permissions":`), asks.Permissions, codec.Raw(`}`))
	case "item/tool/requestUserInput":
		p.summary, p.yes, p.no = "an answer to a question", nil, codec.Raw(`{"answers":{}}`)
	case "mcpServer/elicitation/request":
		p.summary, p.yes, p.no = "an answer for "+asks.Server, nil, codec.Raw(`{"action":"decline"}`)
		if asks.Meta.Kind == "mcp_tool_call" {
			p.summary, p.tool = "approval of a tool of "+asks.Server, "mcp__"+asks.Server
			p.yes = codec.Raw(`{"action":"accept","content":{}}`)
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
	switch {
	case !a.followsTerminal && p.yes != nil:
		a.askHub(p)
	case !a.followsTerminal:
		a.answerPrompt(p, p.no)
	case a.unattended && p.yes != nil:
		a.answerPrompt(p, p.yes)
	default:
		a.prompts = append(a.prompts, p)
		a.reportPrompt()
	}
}

func (a *adapter) answerPrompt(p prompt, answer codec.Raw) {
	a.logf("Codex asked for %s, and was told %s", cmp.Or(p.tool, p.summary), []byte(answer))
	a.send(frame{ID: p.id, Result: answer})
}

func (a *adapter) resolved(id codec.Raw) {
	if withdraw, waits := a.approvals.withdraw[string(id)]; waits {
		withdraw()
	}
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
