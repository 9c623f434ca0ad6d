package cli_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"ahub/protocol/codec"
	"ahub/scenarios/hubtest"
)

// rawClient speaks JSON-RPC lines to `ahub mcp`, for what the SDK's client would not do.
type rawClient struct {
	*hubtest.Background
	t      *testing.T
	stdin  io.WriteCloser
	stdout *os.File
	lines  *bufio.Reader
	lastID int
}

// rpc is the parts of a server's line that tests look at.
type rpc struct {
	ID     int    `json:"id"`
	Method string `json:"method"`
	Params struct {
		Content string            `json:"content"`
		Meta    map[string]string `json:"meta"`
	} `json:"params"`
	Result struct {
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
		IsError      bool      `json:"isError"`
		Capabilities codec.Raw `json:"capabilities"`
	} `json:"result"`
	Error struct {
		Code int `json:"code"`
	} `json:"error"`
}

// startRaw starts a server and writes the handshake, without waiting for its answer.
func startRaw(t *testing.T, p *hubtest.Project, flags ...string) *rawClient {
	t.Helper()
	server := p.Command(append([]string{"mcp"}, flags...)...)
	stdin, err := server.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	stdout, serverEnd, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer serverEnd.Close()
	t.Cleanup(func() { _ = stdout.Close() })
	server.Stdout = serverEnd
	c := &rawClient{Background: p.Start(server), t: t, stdin: stdin, stdout: stdout, lines: bufio.NewReader(stdout)}
	c.request("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}`)
	c.write(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return c
}

func connectRaw(t *testing.T, p *hubtest.Project, flags ...string) *rawClient {
	t.Helper()
	c := startRaw(t, p, flags...)
	equal(t, "the first answer's id", c.read().ID, 1)
	return c
}

func (c *rawClient) write(line string) {
	c.t.Helper()
	if _, err := io.WriteString(c.stdin, line+"\n"); err != nil {
		c.t.Fatalf("%v\n%s", err, c.Output())
	}
}

func (c *rawClient) request(method, params string) {
	c.t.Helper()
	c.lastID++
	c.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.lastID, method, params))
}

func (c *rawClient) begin(name string, arguments args) {
	c.t.Helper()
	params, err := codec.Marshal(args{"name": name, "arguments": arguments})
	if err != nil {
		c.t.Fatal(err)
	}
	c.request("tools/call", string(params))
}

// cancel cancels the latest request.
func (c *rawClient) cancel() {
	c.t.Helper()
	c.write(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, c.lastID))
}

func (c *rawClient) read() rpc {
	c.t.Helper()
	_ = c.stdout.SetReadDeadline(time.Now().Add(hubtest.Patience))
	line, err := c.lines.ReadString('\n')
	if err != nil {
		c.t.Fatalf("%v\n%s", err, c.Output())
	}
	return decode[rpc](c.t, line)
}

// call returns a tool's text, passing over any other line.
func (c *rawClient) call(name string, arguments args) string {
	c.t.Helper()
	c.begin(name, arguments)
	for {
		if answer := c.read(); answer.ID == c.lastID {
			return answer.Result.Content[0].Text
		}
	}
}
