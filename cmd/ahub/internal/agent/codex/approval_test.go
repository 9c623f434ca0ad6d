package codex

import (
	"testing"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

func (f *fake) request(id, method, params string) {
	f.tell(frame{ID: codec.Raw(id), Method: method, Params: codec.Raw(params)})
}

func TestAPersonSeesTheWholeRequestAndOnlyTheirConsentGrantsIt(t *testing.T) {
	for _, c := range []struct{ method, params, tool, payload, yes, no string }{
		{
			"item/commandExecution/requestApproval", `{"itemId":"c","command":"ls\ncwd: /","cwd":"/p","reason":null,"novel":{"a":1}}`,
			"shell", "cwd: /p\nnovel: {\"a\":1}\ncommand: ls\n  cwd: /\n", `"accept"`, `"decline"`,
		},
		{"item/commandExecution/requestApproval", `{"command":null,"reason":"trust me"}`, "shell", "", `"accept"`, `"decline"`},
		{"item/fileChange/requestApproval", `{"itemId":"unseen","reason":"trust me"}`, "apply_patch", "", `"accept"`, `"decline"`},
		{
			"item/permissions/requestApproval", `{"permissions":{"network":{}}}`,
			"request_permissions", "permissions: {\"network\":{}}\n", `{"permissions":{"network":{}}}`, `{"permissions":{}}`,
		},
		{
			"mcpServer/elicitation/request", `{"serverName":"db","_meta":{"codex_approval_kind":"mcp_tool_call"}}`,
			"mcp__db", "_meta: {\"codex_approval_kind\":\"mcp_tool_call\"}\nserverName: db\n", `"accept"`, `"decline"`,
		},
	} {
		play(t, headless, func(f *fake) {
			for choice, want := range map[record.ChoiceKind]string{record.AllowOnce: c.yes, record.RejectOnce: c.no, "": c.no} {
				f.request("7", c.method, c.params)
				f.reported(control.AskApproval{Tool: c.tool, Payload: c.payload})
				f.decisions <- control.Decision{Choice: choice}
				f.sent("7", want)
			}
		})
	}
}

func TestAPatchIsApprovedAsItWasShown(t *testing.T) {
	play(t, headless, func(f *fake) {
		f.notify("item/started", `{"threadId":"sub","item":{"type":"fileChange","id":"p","changes":[
			{"path":"/a","kind":{"type":"update","move_path":"/b"},"diff":"-x\n+y"}]}}`)
		ask := func() {
			f.request("7", "item/fileChange/requestApproval", `{"threadId":"sub","itemId":"p"}`)
			f.reported(control.AskApproval{Tool: "apply_patch", Payload: "update: /a\nmove to: /b\ndiff: \n  -x\n  +y\n"})
		}
		ask()
		f.decisions <- control.Decision{Choice: record.AllowOnce}
		f.sent(`"accept"`)

		ask()
		f.notify("item/fileChange/patchUpdated", `{"threadId":"sub","itemId":"p","changes":[{"path":"/c","kind":{"type":"delete"}}]}`)
		f.decisions <- control.Decision{Choice: record.AllowOnce}
		f.sent(`"decline"`)
	})
}

func TestAnOpenApprovalHoldsNothingUpAndGoesWhenCodexStopsWaiting(t *testing.T) {
	play(t, headless, func(f *fake) {
		f.start("U")
		f.request("7", "item/commandExecution/requestApproval", `{"command":"ls"}`)
		f.reported(control.AskApproval{Tool: "shell", Payload: "command: ls\n"})
		f.steer("d1", "U")
		f.notify("serverRequest/resolved", `{"threadId":"T","requestId":7}`)
		f.reported(control.WithdrawApproval{})
	})
}
