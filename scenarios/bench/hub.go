package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const limitsOff = `{"queue_cap": 10000000,
	"limits": {"sender_per_min": 0, "pair_per_min": 0, "important_per_hour": 0, "repeat_window_s": 0}}`

// hub is a running hub in a project of its own.
type hub struct {
	root    string
	env     []string // added to that of its commands
	closers []io.Closer
}

func startHub(ctx context.Context) *hub {
	h := &hub{root: must(os.MkdirTemp("", "ahub-bench"))}
	check(os.Mkdir(filepath.Join(h.root, ".agenthub"), 0o755))
	check(os.WriteFile(filepath.Join(h.root, ".agenthub/config.json"), []byte(limitsOff), 0o600))
	check(exec.CommandContext(ctx, "git", "init", "-q", h.root).Run())
	h.run(ctx, "up")
	return h
}

func (h *hub) close(ctx context.Context) {
	for _, closer := range h.closers {
		_ = closer.Close()
	}
	h.run(context.WithoutCancel(ctx), "kill")
	check(os.RemoveAll(h.root))
}

func (h *hub) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, must(filepath.Abs(filepath.Join(*binDir, program))), args...)
	cmd.Dir, cmd.Stderr = h.root, os.Stderr
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + os.TempDir()}, h.env...)
	return cmd
}

func (h *hub) run(ctx context.Context, args ...string) []byte {
	return must(h.command(ctx, "ahub", args...).Output())
}

// anonymousMB reads the daemon's anonymous memory, which only Linux tells.
func (h *hub) anonymousMB(ctx context.Context) (float64, error) {
	var status control.Status
	check(codec.Unmarshal(h.run(ctx, "status", "--json"), &status))
	report, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", status.PID))
	_, figure, _ := strings.Cut(string(report), "RssAnon:")
	var kiB float64
	_, scanErr := fmt.Sscan(figure, &kiB)
	return kiB * 1024 / 1e6, errors.Join(err, scanErr)
}

// connection speaks the control protocol, one request at a time.
type connection struct {
	socket net.Conn
	lines  *bufio.Reader
	id     control.RequestID
}

// attach connects as a peer, or with no name as the console.
func (h *hub) attach(ctx context.Context, peer envelope.PeerID) *connection {
	socket := must(new(net.Dialer).DialContext(ctx, "unix", must(os.Readlink(filepath.Join(h.root, ".agenthub/state/hub.sock")))))
	h.closers = append(h.closers, socket)
	c := &connection{socket: socket, lines: bufio.NewReader(socket), id: control.RequestID{Caller: rand.Text()}}
	hello := control.Hello{Version: control.Version, Role: control.RoleConsole}
	if peer != "" {
		hello.Role, hello.Peer, hello.Kind, hello.Process = control.RolePeer, peer, record.KindMCP, c.id.Caller
	}
	c.do(hello)
	return c
}

func (c *connection) do(command control.Command) codec.Raw {
	return c.send(command.Op(), must(codec.Marshal(command)))
}

func (c *connection) send(op string, args codec.Raw) codec.Raw {
	c.id.Seq++
	must(fmt.Fprintf(c.socket, `{"n":%d,"op":%q,"id":{"caller":%q,"seq":%d},"args":%s}`+"\n", c.id.Seq, op, c.id.Caller, c.id.Seq, []byte(args)))
	var reply control.Reply
	if check(codec.Unmarshal(must(c.lines.ReadBytes('\n')), &reply)); reply.Error != nil {
		check(reply.Error)
	}
	return reply.Result
}

// mcpClient speaks JSON-RPC to an `ahub mcp` process.
type mcpClient struct {
	in    io.Writer
	out   *bufio.Reader
	calls int
}

func (h *hub) startMCP(ctx context.Context, peer string) *mcpClient {
	server := h.command(ctx, "ahub", "mcp", "--peer", peer)
	in := must(server.StdinPipe())
	c := &mcpClient{in: in, out: bufio.NewReader(must(server.StdoutPipe()))}
	check(server.Start())
	h.closers = append(h.closers, in)
	must(fmt.Fprintln(in, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":`+
		`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`))
	c.result("serverInfo")
	must(fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	return c
}

func (c *mcpClient) call(tool, arguments string) {
	c.calls++
	must(fmt.Fprintf(c.in, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", c.calls, tool, arguments))
}

func (c *mcpClient) result(expected string) {
	if line := must(c.out.ReadString('\n')); !strings.Contains(line, expected) {
		check(fmt.Errorf("expected %q in %s", expected, line))
	}
}
