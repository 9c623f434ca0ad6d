package claude

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

// exchange plays a hook that sends request, reads the reply and, if it prints, says so.
func (f *fixture) exchange(request string, prints bool) string {
	hook, hub := net.Pipe()
	served := make(chan struct{})
	go func() {
		defer close(served)
		f.hooks.Serve(f.t.Context(), hub, bufio.NewReader(hub), func(envelope.PeerID, string) bool { return true })
	}()
	_, _ = io.WriteString(hook, request)
	answer := make([]byte, 4096)
	n, _ := hook.Read(answer)
	if prints {
		_, _ = io.WriteString(hook, "\n")
	}
	_ = hook.Close()
	<-served
	return string(answer[:n])
}

func requestOf(mode, body string) string {
	return fmt.Sprintf("hook %d %s claude  0 1 %d\n%s", control.Version, mode, len(body), body)
}

func TestWhatAHookDidNotPrintIsTakenBack(t *testing.T) {
	f := newFixture(t)
	f.mail = []string{"d1", "d2"}
	if got := f.exchange(requestOf("wait", "{}"), true); got != fmt.Sprintf("2 %d\n%s", len(framed("d1")), framed("d1")) {
		t.Errorf("got %q", got)
	}
	f.expect("take wake")
	f.exchange(requestOf("wait", "{}"), false)
	f.expect("take wake", "unsent d2")
	f.exchange(requestOf("event", `{"hook_event_name":"SessionStart"}`), false)
	f.expect("session_started brief=true same=false", "session_started brief=false same=true")
}

func TestABadRequestChangesNothing(t *testing.T) {
	f := newFixture(t)
	for _, request := range []string{
		"hook \n",
		requestOf("event", `{"hook_event_name":"Stop"`),
		requestOf("event", `{"hook_event_name":"Unheard"}`),
		fmt.Sprintf("hook %d event claude s 0 1 999999999\n", control.Version),
	} {
		if got := f.exchange(request, false); got != "0 0\n" {
			t.Errorf("%q got %q", request, got)
		}
	}
	if got := f.exchange("hook 0 event whatever\n", true); !strings.Contains(got, "ahub kill") {
		t.Errorf("a hook of another version got %q", got)
	}
	f.expect()
}
