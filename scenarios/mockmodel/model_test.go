package mockmodel_test

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"

	"ahub/scenarios/mockmodel"
)

func post(t *testing.T, model *mockmodel.Model, route, body string) (status int, stream *bufio.Reader) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, model.URL+route, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { response.Body.Close() })
	return response.StatusCode, bufio.NewReader(response.Body)
}

func TestTheRequestAlonePicksTheStep(t *testing.T) {
	model := mockmodel.Start()
	t.Cleanup(model.Close)
	model.Script("a", mockmodel.Use("first", mockmodel.Freeform("x")), mockmodel.Say("second"))
	model.Script("b", mockmodel.Fail(http.StatusTooManyRequests, "rate_limit_error", "slow down"))
	const (
		start  = `{"role":"user","content":"PLAY:a"}`
		answer = `{"role":"assistant"},{"type":"custom_tool_call"},{"type":"custom_tool_call_output"}`
	)
	for _, c := range []struct {
		name, tools, input, want string
		status                   int
	}{
		{"start", "{}", start, `"name":"first"`, 200},
		{"text and call are one answer", "{}", start + "," + answer, "second", 200},
		{"past the end", "{}", start + "," + answer + "," + answer, mockmodel.Idle, 200},
		{"unknown marker", "{}", start + `,{"role":"user","content":"PLAY:c"}`, `"name":"first"`, 200},
		{"newest marker", "{}", start + `,{"role":"user","content":"PLAY:b"}`, "slow down", 429},
		{"side request", "", start, mockmodel.Idle, 200},
	} {
		status, stream := post(t, model, "/v1/responses", `{"tools":[`+c.tools+`],"input":[`+c.input+`]}`)
		if got, _ := io.ReadAll(stream); status != c.status || !strings.Contains(string(got), c.want) {
			t.Errorf("%s: got %d %s, want %d with %s", c.name, status, got, c.status, c.want)
		}
	}
}

func TestAHeldAnswerIsRecordedAndEndsOnRelease(t *testing.T) {
	model := mockmodel.Start()
	t.Cleanup(model.Close)
	release := make(chan struct{})
	model.Script("held", mockmodel.Step{Text: "at last", Hold: release})
	_, stream := post(t, model, "/v1/messages?beta=true", `{"tools":[{}],"messages":[{"role":"user","content":"PLAY:held <\"q\">"}]}`)
	if _, err := model.Await(t.Context(), func(r mockmodel.Request) bool { return r.Contains(`<"q">`) }); err != nil {
		t.Fatal(err)
	}
	if line, _ := stream.ReadString('\n'); line != "event: message_start\n" {
		t.Fatalf("the stream opens with %q", line)
	}
	close(release)
	if rest, _ := io.ReadAll(stream); !strings.Contains(string(rest), "at last") {
		t.Errorf("the rest of the stream is %s", rest)
	}
}
