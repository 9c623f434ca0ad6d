package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

const (
	senders  = 16
	sendSpan = 2 * time.Second
)

func benchSends(ctx context.Context) {
	for _, bodyBytes := range []int{100, 1000, 8000} {
		var ours, theirs []float64
		for range 5 {
			ours, theirs = append(ours, sendRate(ctx, bodyBytes)), append(theirs, jetStreamRate(ctx, bodyBytes))
		}
		hub, nats := percentile(ours, 0.5), percentile(theirs, 0.5)
		report(fmt.Sprintf("synced sends, %d connections, %d bytes", senders, bodyBytes),
			fmt.Sprintf("%.0f/s, JetStream %.0f/s: %.2fx", hub, nats, hub/nats), "2x", hub >= 2*nats)
	}
}

func sendRate(ctx context.Context, bodyBytes int) float64 {
	h := startHub(ctx)
	defer h.close(ctx)
	h.attach(ctx, "reader")
	connections := make([]*connection, senders)
	for i := range connections {
		connections[i] = h.attach(ctx, envelope.PeerID(fmt.Sprint("sender-", i)))
	}
	send := control.Send{To: []envelope.PeerID{"reader"}, Text: strings.Repeat("x", bodyBytes)}
	args := must(codec.Marshal(send))
	return rate(connections, func(c *connection) { c.send(send.Op(), args) })
}

// rate has each client repeat an exchange, all at once, and returns how many they finish in a second.
func rate[Client any](clients []Client, exchange func(Client)) float64 {
	var running sync.WaitGroup
	var acknowledged atomic.Int64
	began := time.Now()
	for _, c := range clients {
		running.Go(func() {
			for time.Since(began) < sendSpan {
				exchange(c)
				acknowledged.Add(1)
			}
		})
	}
	running.Wait()
	return float64(acknowledged.Load()) / time.Since(began).Seconds()
}

func jetStreamRate(ctx context.Context, bodyBytes int) float64 {
	dir := must(os.MkdirTemp("", "ahub-bench"))
	defer os.RemoveAll(dir)
	printed := must((&hub{root: dir}).command(ctx, "jetstream",
		"-dir", dir, "-connections", strconv.Itoa(senders), "-bytes", strconv.Itoa(bodyBytes), "-for", sendSpan.String()).Output())
	return must(strconv.ParseFloat(strings.TrimSpace(string(printed)), 64))
}

// benchInbox times from one MCP client's hub_send to another's hub_inbox result.
func benchInbox(ctx context.Context) {
	h := startHub(ctx)
	defer h.close(ctx)
	sender, reader := h.startMCP(ctx, "sender"), h.startMCP(ctx, "reader")
	reportIdleMemory(ctx, h, "idle daemon, two peers")
	for _, bodyBytes := range []int{100, 8000} {
		samples := make([]time.Duration, 2000)
		for i := range samples {
			reader.call("hub_inbox", `{"wait_s":30}`)
			time.Sleep(3 * time.Millisecond) // the figure is for a reader that already waits
			text := fmt.Sprintf("message %d.", i)
			began := time.Now()
			sender.call("hub_send", fmt.Sprintf(`{"to":["reader"],"text":%q}`, text+strings.Repeat("x", bodyBytes-len(text))))
			reader.result(text)
			samples[i] = time.Since(began)
			sender.result("sent to")
		}
		p99 := percentile(samples, 0.99)
		report(fmt.Sprintf("hub_send to a waiting hub_inbox, %d bytes", bodyBytes),
			fmt.Sprintf("p50 %.2f ms, p99 %.2f ms", ms(percentile(samples, 0.5)), ms(p99)), "p99 3 ms", p99 <= 3*time.Millisecond)
	}
	reportIdleMemory(ctx, h, "idle daemon, after those 4,000 messages")
}

func reportIdleMemory(ctx context.Context, h *hub, what string) {
	time.Sleep(25 * time.Second)
	megabytes, err := anonymousMB(h.status(ctx).PID)
	reportMemory(what, megabytes, err, 15)
}

func reportMemory(what string, megabytes float64, unmeasured error, targetMB float64) {
	if unmeasured != nil {
		report(what, "not measured: "+unmeasured.Error(), "", false)
		return
	}
	report(what, fmt.Sprintf("%.1f MB anonymous", megabytes), fmt.Sprint(targetMB, " MB"), megabytes <= targetMB)
}
