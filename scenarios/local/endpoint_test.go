package local_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"ahub/scenarios/mockmodel"
)

// front starts a server that passes on to the mock model each request that intercept leaves alone.
func (r *rig) front(intercept func(http.ResponseWriter, *http.Request) (answered bool)) string {
	target, err := url.Parse(r.model.URL)
	must(r.t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !intercept(w, request) {
			proxy.ServeHTTP(w, request)
		}
	}))
	r.t.Cleanup(server.Close)
	return server.URL
}

func answerWith(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestBadEndpointHasAClearStateAndLosesNoMessage(t *testing.T) {
	elsewhere := mockmodel.Start()
	defer elsewhere.Close()
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		state  string
	}{
		"down":         {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "gave no answer"},
		"rate-limited": {answerWith(http.StatusTooManyRequests, "<html>"), "is rate-limited"},
		"not JSON":     {answerWith(http.StatusOK, "<html>"), "something other than"},
		"no message":   {answerWith(http.StatusOK, `{"choices": [{}]}`), "something other than"},
		"endless":      {answerWith(http.StatusOK, strings.Repeat(" ", 5<<20)), "more than 4 MiB"},
		"redirect":     {http.RedirectHandler(elsewhere.URL+"/v1/chat/completions", http.StatusTemporaryRedirect).ServeHTTP, "redirects"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "")
			var mended atomic.Bool
			r.configure("", r.front(func(w http.ResponseWriter, request *http.Request) bool {
				if mended.Load() || request.Method != http.MethodPost && name != "down" {
					return false
				}
				c.answer(w, request)
				return true
			}))
			r.Run("local")
			marker := r.begin("patient")
			r.awaitOutput(c.state, "status")
			mended.Store(true)
			r.awaitOutput("finished patient", "logs")
			contains(t, r.request(marker).Body, "You share this checkout")
			told := strings.Count(r.Run("logs"), "I keep trying")
			if told != 1 || len(r.model.Requests()) != 1 || len(elsewhere.Requests()) > 0 || len(r.Queue("--open")) > 0 {
				t.Errorf("the console was told %d times, the model %d times:\n%s", told, len(r.model.Requests()), r.Run("logs"))
			}
		})
	}
}

func TestSlowEndpointShowsAndOutlastsTheWatchdog(t *testing.T) {
	r := newRig(t, `"watchdog_ms": 4000,`)
	r.Run("local")
	thinking := make(chan struct{})
	r.Run("say", "@local", r.model.Script("slow", mockmodel.Step{Text: "at last", Hold: thinking}))
	r.awaitOutput("slow to answer", "status")
	close(thinking)
	r.awaitOutput("at last", "logs")
	lacks(t, r.Run("logs"), "WATCHDOG")
}

func TestRefusedRequestBlocksNoOtherMessage(t *testing.T) {
	r := newRig(t, "")
	r.Run("local")
	r.Run("say", "@local", r.model.Script("poison", mockmodel.Fail(http.StatusBadRequest, "invalid_request_error", "too long")))
	r.awaitOutput("undeliverable", "logs")
	r.play("next")
	contains(t, r.Run("logs"), "too long", "finished next")
}

func TestTruncatedAnswerFailsTheTurn(t *testing.T) {
	for name, message := range map[string]string{
		"text": `"content": "<think>hmm let me"`,
		"call": `"tool_calls": [{"id": "1", "type": "function", "function": {"name": "write", "arguments": "{\"path\": \"half.txt\", \"content\": \"\"}"}}]`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "")
			r.configure("", r.front(func(w http.ResponseWriter, request *http.Request) bool {
				if request.Method == http.MethodPost {
					answerWith(http.StatusOK, `{"choices": [{"finish_reason": "length", "message": {"role": "assistant", `+message+`}}]}`)(w, request)
				}
				return request.Method == http.MethodPost
			}))
			r.Run("local", "--unattended")
			r.Run("say", "@local", "think hard")
			contains(t, r.awaitReview().Reason, "cut off at its token limit")
			contains(t, r.Run("export"), `"type":"usage"`)
			lacks(t, r.sh("ls"), "half.txt")
		})
	}
}

func TestOnlyConfiguredCredentialsAreSent(t *testing.T) {
	r := newRig(t, "")
	r.Env = append(r.Env, "OPENAI_API_KEY="+secret, "OPENAI_ORG_ID="+secret, "OMNIROUTE_API_KEY=from-env")
	var plain, access atomic.Value
	first := r.front(func(w http.ResponseWriter, request *http.Request) bool {
		plain.Store(fmt.Sprint(request.Header))
		w.WriteHeader(http.StatusBadGateway)
		return true
	})
	second := r.front(func(_ http.ResponseWriter, request *http.Request) bool {
		access.Store(fmt.Sprint(request.Header))
		return false
	})
	r.Write("id.txt", "the-id\n")
	r.Write("token.txt", "the-token\n")
	r.Write(".agenthub/config.local.json", fmt.Sprintf(`{"endpoint": {"urls": ["%s/v1", "%s/v1"], "model": "mock",
		"access_hosts": [%q], "cf_client_id_file": "id.txt", "cf_client_secret_file": "token.txt"}}`, first, second, strings.TrimPrefix(second, "http://")))
	r.Run("local", "--unattended")
	results := r.play("keys", use("read", args{"path": "token.txt"}), bash("cat token.txt"))
	lacks(t, strings.Join(results, ""), "the-token")
	contains(t, fmt.Sprint(access.Load()), "Bearer from-env", "[the-id]", "[the-token]")
	lacks(t, fmt.Sprint(plain.Load()), "the-id", "the-token")
	lacks(t, fmt.Sprint(plain.Load(), access.Load()), secret)
}
