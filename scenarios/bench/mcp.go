package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
)

const (
	mcpRateTarget     = 4000
	mcpMemoryTargetMB = 12
)

// mcpClient speaks JSON-RPC to a process.
type mcpClient struct {
	in    io.WriteCloser
	out   *bufio.Reader
	pid   int
	calls int
}

func (h *hub) startServer(server *exec.Cmd) *mcpClient {
	in, out := must(server.StdinPipe()), must(server.StdoutPipe())
	check(server.Start())
	h.closers = append(h.closers, in)
	return &mcpClient{in: in, out: bufio.NewReader(out), pid: server.Process.Pid}
}

func (h *hub) startMCP(ctx context.Context, peer string) *mcpClient {
	c := h.startServer(h.command(ctx, "ahub", "mcp", "--peer", peer))
	must(fmt.Fprintln(c.in, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":`+
		`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`))
	c.result("serverInfo")
	must(fmt.Fprintln(c.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	return c
}

func (c *mcpClient) call(tool, arguments string) {
	c.calls++
	must(fmt.Fprintf(c.in, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", c.calls, tool, arguments))
}

func (c *mcpClient) result(expected string) string {
	return expect(must(c.out.ReadString('\n')), expected)
}

func expect(got, expected string) string {
	if !strings.Contains(got, expected) {
		check(fmt.Errorf("expected %q in %.1000s", expected, got))
	}
	return got
}

func benchMCP(ctx context.Context) {
	var sends, echoes []float64
	var heaviestMB float64
	var unmeasured error
	for range 5 {
		func() {
			h := startHub(ctx)
			defer h.close(ctx)
			h.attach(ctx, "reader")
			var servers, mirrors []*mcpClient
			for i := range senders {
				servers, mirrors = append(servers, h.startMCP(ctx, fmt.Sprint("sender-", i))), append(mirrors, h.startServer(h.command(ctx, "echo")))
			}
			sends = append(sends, callRate(servers, "sent to: reader"))
			for _, server := range servers {
				var megabytes float64
				megabytes, unmeasured = anonymousMB(server.pid)
				heaviestMB = max(heaviestMB, megabytes)
			}
			echoes = append(echoes, callRate(mirrors, "hub_send"))
		}()
	}
	hub, echo := percentile(sends, 0.5), percentile(echoes, 0.5)
	report(fmt.Sprintf("synced hub_send, %d MCP clients, 100 bytes", senders),
		fmt.Sprintf("%.0f/s, a stdio echo %.0f/s: %.3fx", hub, echo, hub/echo), fmt.Sprint(mcpRateTarget, "/s"), hub >= mcpRateTarget)
	reportMemory("the largest `ahub mcp`, right after that", heaviestMB, unmeasured, mcpMemoryTargetMB)
}

func callRate(clients []*mcpClient, expected string) float64 {
	arguments := fmt.Sprintf(`{"to":["reader"],"text":%q}`, strings.Repeat("x", 100))
	return rate(clients, func(c *mcpClient) {
		c.call("hub_send", arguments)
		c.result(expected)
	})
}
