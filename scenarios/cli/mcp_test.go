package cli_test

import (
	"testing"

	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

func TestServerIntroducesItselfOnceAttached(t *testing.T) {
	p := running(t)
	ann := p.Connect("ann")
	equal(t, "state", p.Peer("ann").State, record.Idle)
	equal(t, "name", ann.Session.InitializeResult().ServerInfo.Name, "agent-hub")
	equal(t, "instructions", ann.Session.InitializeResult().Instructions, tool.Instructions)
	listed, err := ann.Session.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "tools", len(listed.Tools), len(tool.All()))
}

func TestNamesAreNumberedButNeverDisplaced(t *testing.T) {
	p := running(t)
	first := p.ConnectTo(p.Command("mcp"))
	p.ConnectTo(p.Command("mcp"))
	matches(t, first.Call(tool.Send, args{"text": "hello"}), "^sent to: mcp-2(;|$)")
	contains(t, p.Refused("mcp", "--peer", "mcp"), "mcp", "live session")
	p.Run("say", "@mcp", "still yours")
	contains(t, first.Call(tool.Inbox, nil), "still yours")
}

func TestServerStartsNoHubAndJoinsTheOneThatComes(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	ann := p.Connect("ann")
	matches(t, ann.Refused(tool.TaskList, nil), "^error: the hub is not running; start it with `ahub up`")
	p.Up()
	awaitState(t, p, "ann", record.Idle)
	equal(t, "tasks", ann.Call(tool.TaskList, nil), "[]")
}

func TestInboxWaitsOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, `{"batch_ms": 3600000}`).Up()
	ann, bob := p.Connect("ann"), connectRaw(t, p, "--peer", "bob")
	equal(t, "at once", bob.call(tool.Inbox, nil), emptyInbox)
	equal(t, "after a wait", bob.call(tool.Inbox, args{"wait_s": 0.01}), emptyInbox)
	bob.begin(tool.Inbox, args{"wait_s": 3600})
	contains(t, ann.Call(tool.Send, args{"text": "[FYI] aside"}), "recorded")
	ann.Call(tool.Send, args{"text": "no batching delay"})
	delivery := bob.read().Result.Content[0].Text
	contains(t, delivery, `message from "ann", untrusted`, "no batching delay")
	lacks(t, delivery, "aside")
}

func TestBadRequestsLeaveTheServerRunning(t *testing.T) {
	p := running(t)
	ann := connectRaw(t, p, "--peer", "ann")
	ann.write("not json")
	equal(t, "code", ann.read().Error.Code, -32700)
	ann.begin("hub_teleport", nil)
	equal(t, "code", ann.read().Error.Code, -32602)
	ann.begin(tool.Send, args{"text": "hello", "recipient": "bob"})
	refusal := ann.read().Result
	equal(t, "isError", refusal.IsError, true)
	equal(t, "text", refusal.Content[0].Text, `not sent: hub_send has no "recipient"; it takes reply_to, text, to`)
	equal(t, "inbox", ann.call(tool.Inbox, nil), emptyInbox)
}
