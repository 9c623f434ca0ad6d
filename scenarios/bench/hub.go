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
	return startHubIn(ctx, must(os.MkdirTemp("", "ahub-bench")))
}

func startHubIn(ctx context.Context, root string) *hub {
	h := &hub{root: root}
	check(os.MkdirAll(filepath.Join(h.root, ".agenthub"), 0o755))
	check(os.WriteFile(filepath.Join(h.root, ".agenthub/config.json"), []byte(limitsOff), 0o600))
	check(exec.CommandContext(ctx, "git", "init", "-q", h.root).Run())
	h.run(ctx, "up")
	return h
}

func (h *hub) stop(ctx context.Context) {
	for _, closer := range h.closers {
		_ = closer.Close()
	}
	h.closers = nil
	h.run(context.WithoutCancel(ctx), "kill")
}

// forget stops the hub and deletes its state.
func (h *hub) forget(ctx context.Context) {
	h.stop(ctx)
	check(os.RemoveAll(filepath.Join(h.root, ".agenthub/state")))
}

func (h *hub) close(ctx context.Context) {
	h.stop(ctx)
	check(os.RemoveAll(h.root))
}

func (h *hub) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, must(filepath.Abs(filepath.Join(*binDir, program))), args...)
	cmd.Dir, cmd.Stderr = h.root, os.Stderr
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + os.TempDir(), "HOME=" + filepath.Join(h.root, ".git")}, h.env...)
	return cmd
}

func (h *hub) run(ctx context.Context, args ...string) []byte {
	return must(h.command(ctx, "ahub", args...).Output())
}

func (h *hub) status(ctx context.Context) control.Status {
	return decode[control.Status](h.run(ctx, "status", "--json"))
}

func decode[T any](encoded []byte) (value T) {
	check(codec.Unmarshal(encoded, &value))
	return value
}

// anonymousMB reads the anonymous memory of a process, which only Linux tells.
func anonymousMB(pid int) (float64, error) {
	report, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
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
	c.write(op, args)
	return c.read()
}

func (c *connection) write(op string, args codec.Raw) {
	c.id.Seq++
	must(fmt.Fprintf(c.socket, `{"n":%d,"op":%q,"id":{"caller":%q,"seq":%d},"args":%s}`+"\n", c.id.Seq, op, c.id.Caller, c.id.Seq, []byte(args)))
}

func (c *connection) read() codec.Raw {
	var reply control.Reply
	if check(codec.Unmarshal(must(c.lines.ReadBytes('\n')), &reply)); reply.Error != nil {
		check(reply.Error)
	}
	return reply.Result
}

func (c *connection) take() *control.Delivery {
	return decode[control.Taken](c.do(control.Take{Route: record.RouteInbox})).Delivery
}

func (c *connection) readMail() {
	for delivery := c.take(); delivery != nil; delivery = c.take() {
		c.do(control.Receipt{Delivery: delivery.ID, Outcome: control.Finished})
	}
}
