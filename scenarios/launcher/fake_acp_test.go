package launcher

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

const diaryFile = "diary"

// acpAgent does what a prompt says after "DO:", and notes in diaryFile what it was asked.
type acpAgent struct {
	conn      *sdk.Connection
	connected chan struct{}
	role      string
	session   string
	cancelled chan struct{}
}

func fakeACP(role string) int {
	notePID(os.Getpid())
	switch role {
	case "broken":
		return fake(role)
	case "babbling":
		for {
			fmt.Println("lorem ipsum")
		}
	}
	fmt.Println("a banner")
	noteInDiary("started %q", os.Args[1:])
	a := &acpAgent{role: role, session: fmt.Sprint("s", os.Getpid()), connected: make(chan struct{}), cancelled: make(chan struct{}, 1)}
	a.conn = sdk.NewConnection(a.handle, os.Stdout, os.Stdin)
	close(a.connected)
	<-a.conn.Done()
	return 0
}

func noteInDiary(format string, args ...any) {
	file, err := os.OpenFile(diaryFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		panic(err)
	}
	defer file.Close()
	_, _ = fmt.Fprintf(file, format+"\n", args...)
}

func jsonf(format string, args ...any) json.RawMessage { return fmt.Appendf(nil, format, args...) }

func (a *acpAgent) handle(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	<-a.connected
	switch method {
	case sdk.AgentMethodInitialize:
		return jsonf(`{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}`), nil
	case sdk.AgentMethodSessionNew:
		if a.role == "logged out" {
			return nil, sdk.NewAuthRequired(nil)
		}
		return jsonf(`{"sessionId":%q}`, a.session), nil
	case sdk.AgentMethodSessionLoad:
		var load sdk.LoadSessionRequest
		_ = json.Unmarshal(params, &load)
		a.session = string(load.SessionId)
		noteInDiary("loaded %s with %s", a.session, load.McpServers[0].Stdio.Name)
		for range 3000 {
			a.say("history")
		}
		return jsonf(`{}`), nil
	case sdk.AgentMethodSessionCancel:
		a.cancelled <- struct{}{}
		return nil, nil
	default:
		return a.prompt(string(regexp.MustCompile(`DO:\w+`).Find(params)))
	}
}

func (a *acpAgent) update(fields string, args ...any) {
	_ = a.conn.SendNotification(context.Background(), sdk.ClientMethodSessionUpdate, jsonf(`{"sessionId":%q,"update":{%s}}`, a.session, jsonf(fields, args...)))
}

func (a *acpAgent) say(text string) {
	a.update(`"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":%q},
		"_meta":{"usage":{"inputTokens":5,"outputTokens":0,"totalTokens":0}}`, text)
}

func (a *acpAgent) prompt(order string) (any, *sdk.RequestError) {
	noteInDiary("began %s", order)
	if order == "DO:die" {
		os.Exit(3)
	}
	defer noteInDiary("ended %s", order)
	switch strings.TrimPrefix(order, "DO:") {
	case "hang":
		<-a.cancelled
		noteInDiary("cancelled")
		awaitGoAhead()
	case "work":
		a.update(`"sessionUpdate":"tool_call","toolCallId":"c","title":"work"`)
		awaitGoAhead()
	case "edit":
		a.change(`{"old":"two","new":"a line of the owner"}`, "one\na line of the owner\n")
	case "overwrite":
		a.change(`{"content":"one\ntwo\nthree\n"}`, "one\ntwo\nthree\n")
	case "expire":
		return nil, sdk.NewAuthRequired(nil)
	case "describe":
		a.ask(`"title":"Shell: rm -rf build","kind":"execute","content":[{"type":"content","content":{"type":"text","text":"Removes\nthe build"}}]`)
	case "ask":
		_, err := sdk.SendRequest[json.RawMessage](a.conn, context.Background(), "craft/unheardOf", nil)
		noteInDiary("%v", err)
		a.ask(`"name":"mcp__agent-hub__hub_send"`)
		a.ask(`"title":"mcp__agent-hub__hub_send","rawInput":{"command":"make deploy"}`)
		a.ask(`"name":"mcp__agent-hub__hub_send_all"`)
	}
	a.say("the answer to " + strings.TrimPrefix(order, "DO:"))
	return sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}, nil
}

// change rewrites a.txt with permission, and reports that as a diff of the whole file.
func (a *acpAgent) change(input, text string) {
	old, _ := os.ReadFile("a.txt")
	call := fmt.Sprintf(`"kind":"edit","rawInput":%s,"content":[{"type":"diff","path":"a.txt","oldText":%q,"newText":%q}]`, input, old, text)
	a.ask(call)
	_ = os.WriteFile("a.txt", []byte(text), 0o600)
	a.update(`"sessionUpdate":"tool_call_update","toolCallId":%q,"status":"completed"`, call)
}

func awaitGoAhead() {
	for _, err := os.Stat("go"); err != nil; _, err = os.Stat("go") {
		time.Sleep(10 * time.Millisecond)
	}
}

func (a *acpAgent) ask(fields string) {
	answer, err := sdk.SendRequest[sdk.RequestPermissionResponse](a.conn, context.Background(), sdk.ClientMethodSessionRequestPermission, jsonf(
		`{"sessionId":%q,"toolCall":{"toolCallId":%q,%s},"options":[{"optionId":"ever","name":"","kind":"allow_always"},
		{"optionId":"yes","name":"","kind":"allow_once"},{"optionId":"no","name":"","kind":"reject_once"}]}`, a.session, fields, fields))
	if err == nil && answer.Outcome.Selected != nil {
		noteInDiary("chosen %s", answer.Outcome.Selected.OptionId)
	}
}
