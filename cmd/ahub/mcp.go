package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"ahub/cmd/ahub/internal/locate"
	"ahub/cmd/ahub/internal/mcp"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// mcpGCPercent lets the heap reach 6 MB between collections, each of which delays a call.
const mcpGCPercent = 150

type mcpCmd struct {
	Peer    envelope.PeerID `help:"The name to join under. Default: mcp, or mcp-2 if that is taken." placeholder:"NAME"`
	Channel bool            `hidden:""`
}

func (*mcpCmd) Help() string {
	return `Register this command as a stdio server in any MCP client. The client reads its mail with hub_inbox.

Example:
  {"mcpServers": {"agent-hub": {"command": "ahub", "args": ["mcp", "--peer", "gemini"]}}}`
}

func (c *mcpCmd) Run(ctx context.Context, g *globals) error {
	p, err := g.project()
	if err != nil {
		return err
	}
	hello := c.hello(p.WorkTree())
	if err := hello.Peer.Check(); err != nil {
		return err
	}
	if c.Peer != "" && c.Peer != hello.Peer {
		warn(fmt.Sprintf("this agent was launched as %s, so --peer %s is ignored", hello.Peer, c.Peer))
	}
	signal.Ignore(syscall.SIGPIPE) // a result that cannot be written must go back to the queue
	// One client's calls need no second thread, and waking one costs more than a call does.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(mcpGCPercent)
	in, restore := pollableStdin()
	defer restore()
	return mcp.Serve(ctx, p.Root, hello, in, os.Stdout)
}

// pollableStdin lets the runtime wait for a client's pipe along with the hub's socket. A blocking
// read would keep the only thread from the call that it has just read, until the runtime notices.
func pollableStdin() (in *os.File, restore func()) {
	input, err := os.Stdin.Stat()
	output, _ := os.Stdout.Stat()
	private := err == nil && input.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0 && !os.SameFile(input, output)
	if !private || syscall.SetNonblock(syscall.Stdin, true) != nil {
		return os.Stdin, func() {}
	}
	return os.NewFile(uintptr(syscall.Stdin), os.Stdin.Name()), func() { _ = syscall.SetNonblock(syscall.Stdin, false) }
}

func (c *mcpCmd) hello(workTree string) control.Hello {
	if session := os.Getenv(locate.EnvSession); session != "" && agent() != "" {
		return control.Hello{Role: control.RoleTools, Peer: agent(), Session: session, Channel: c.Channel}
	}
	name := cmp.Or(c.Peer, agent())
	return control.Hello{
		Role: control.RolePeer, Kind: record.KindMCP, Peer: cmp.Or(name, "mcp"), Rename: name == "",
		WorkTree: workTree, Channel: c.Channel,
	}
}
