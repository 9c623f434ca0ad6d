// Package cockpit_test is the cockpits of a real hub.
package cockpit_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"ahub/protocol/cockpit"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
)

var contains = hubtest.Contains

func TestMain(m *testing.M) { hubtest.Main(m) }

// hub is a running hub, with a token for it.
type hub struct {
	*hubtest.Project
	control.UIAccess
	t *testing.T
}

func startHub(t *testing.T) *hub {
	t.Helper()
	t.Parallel()
	h := &hub{Project: hubtest.New(t, hubtest.NoLimits).Up(), t: t}
	h.check(codec.Unmarshal([]byte(h.Run("ui", "--token")), &h.UIAccess))
	return h
}

func (h *hub) check(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// follow runs a client, and returns it with what its Run will return.
func (h *hub) follow() (*cockpit.Client, <-chan error) {
	h.t.Helper()
	client, err := cockpit.NewClient(cockpit.TokenEndpoint(h.Origin, h.Token))
	h.check(err)
	ended := make(chan error, 1)
	go func() { ended <- client.Run(h.t.Context()) }()
	return client, ended
}

func (h *hub) awaitBoard(client *cockpit.Client, what string, holds func(*cockpit.Snapshot) bool) (board *cockpit.Snapshot) {
	h.t.Helper()
	hubtest.Eventually(h.t, "a synchronized board has "+what, func() bool {
		var status cockpit.BoardStatus
		board, status = client.Board()
		return status == cockpit.Synchronized && holds(board)
	})
	return board
}

func (h *hub) awaitTasks(client *cockpit.Client, count int) *cockpit.Snapshot {
	h.t.Helper()
	return h.awaitBoard(client, fmt.Sprint(count, " tasks"), func(board *cockpit.Snapshot) bool { return len(board.Tasks) == count })
}

func (h *hub) bearer() string { return "Authorization: Bearer " + h.Token }

// request returns the whole response as text, which starts with its status.
func (h *hub) request(method, path string, body io.Reader, headers ...string) string {
	h.t.Helper()
	request, err := http.NewRequestWithContext(h.t.Context(), method, h.Origin+path, body)
	h.check(err)
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ": "); name == "Host" {
			request.Host = value
		} else {
			request.Header.Add(name, value)
		}
	}
	// With keep-alive the server reads a refused body to its end, so that writing it cannot fail.
	client := &http.Client{Transport: &http.Transport{}}
	defer client.CloseIdleConnections()
	response, err := client.Do(request)
	h.check(err)
	defer response.Body.Close()
	text := new(strings.Builder)
	fmt.Fprintln(text, "status", response.StatusCode)
	h.check(response.Header.Write(text))
	if response.StatusCode != http.StatusSwitchingProtocols {
		_, err = io.Copy(text, response.Body)
		h.check(err)
	}
	return text.String()
}

func (h *hub) post(path, body string, headers ...string) string {
	h.t.Helper()
	return h.request(http.MethodPost, path, strings.NewReader(body), headers...)
}

func (h *hub) get(path string, headers ...string) string {
	h.t.Helper()
	return h.request(http.MethodGet, path, nil, headers...)
}

// socket is a stream that the test reads frame by frame, or not at all.
type socket struct {
	*websocket.Conn
	*hub
	generation int
}

func (h *hub) dial() socket {
	h.t.Helper()
	conn, _, err := websocket.Dial(h.t.Context(), h.Origin+cockpit.MuxPath, &websocket.DialOptions{Subprotocols: []string{cockpit.Subprotocol, cockpit.BearerPrefix + h.Token}})
	h.check(err)
	h.t.Cleanup(func() { _ = conn.CloseNow() })
	conn.SetReadLimit(-1)
	s := socket{Conn: conn, hub: h}
	s.generation = cockpit.Read([]byte(s.readUntil(`"hello"`))).Generation
	return s
}

func (s socket) resync(generation int) {
	s.t.Helper()
	s.check(s.Write(s.t.Context(), websocket.MessageText, fmt.Appendf(nil, `{"kind":"resync","generation":%d}`, generation)))
}

// readUntil returns the frames up to the first that has text.
func (s socket) readUntil(text string) (frames string) {
	s.t.Helper()
	for !strings.Contains(frames, text) {
		_, frame, err := s.Read(s.t.Context())
		s.check(err)
		frames += string(frame)
	}
	return frames
}

// send writes commands to the hub's own socket, and returns a function that waits for their replies.
func (h *hub) send(hello control.Hello, commands ...control.Command) (replies func() string) {
	h.t.Helper()
	conn, err := (&hubtest.Daemon{Project: h.Project}).Dial()
	h.check(err)
	h.t.Cleanup(func() { _ = conn.Close() })
	hello.Version, hello.Process = control.Version, "test"
	var lines []byte
	for n, command := range append([]control.Command{hello}, commands...) {
		args, err := codec.Marshal(command)
		h.check(err)
		lines = fmt.Appendf(lines, `{"n":%d,"op":%q,"args":%s}`+"\n", n, command.Op(), args)
	}
	go func() { _, _ = conn.Write(lines) }() // a failure shows in the replies
	return func() (all string) {
		for in, left := bufio.NewReader(conn), len(commands); left >= 0; left-- {
			line, err := in.ReadString('\n')
			h.check(err)
			all += line
		}
		return all
	}
}

// askApproval has the peer kimi ask to run a command.
func (h *hub) askApproval(command string) (decision func() string) {
	return h.send(control.Hello{Role: control.RolePeer, Peer: "kimi", Kind: record.KindACP}, control.AskApproval{Key: "1", Tool: "bash", Payload: command})
}

func codeOf(err error) cockpit.ErrorCode {
	if refusal, is := errors.AsType[*cockpit.Error](err); is {
		return refusal.Code
	}
	return ""
}
