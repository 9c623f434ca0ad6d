package main

import (
	"bytes"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"ahub/protocol/cockpit"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

const (
	cockpits        = 100
	smallBoard      = 50
	largeBoard      = 5000
	cockpitRounds   = 500
	cockpitTarget   = 8 * time.Millisecond
	boardSizeTarget = 1.5
)

// watchedTeam is a team with cockpits, which each tell when they have read the awaited text.
type watchedTeam struct {
	*team
	console           *connection
	awaited           atomic.Pointer[[]byte]
	arrivals          chan time.Time
	reached, answered []time.Duration
}

func startWatchedTeam(ctx context.Context, tasks int) *watchedTeam {
	t := &watchedTeam{team: &team{hub: startHub(ctx)}, arrivals: make(chan time.Time, cockpits)}
	t.owner, t.reviewer, t.console = t.attach(ctx, "owner"), t.attach(ctx, "reviewer"), t.attach(ctx, "")
	for i := range tasks {
		t.console.do(control.Propose{Title: fmt.Sprint("Validate the input of part ", i), Owner: "owner"})
		if i%20 == 0 {
			t.readMail()
		}
	}
	t.readMail()
	var access control.UIAccess
	check(codec.Unmarshal(t.console.do(control.OpenUI{Token: true}), &access))
	t.awaited.Store(new([]byte(`"kind":"snapshot"`)))
	for range cockpits {
		go t.watch(ctx, dialStream(ctx, access, cockpit.MuxPath))
		<-t.arrivals
	}
	return t
}

func (t *watchedTeam) watch(ctx context.Context, socket *websocket.Conn) {
	for seen := (*[]byte)(nil); ; {
		_, frame, err := socket.Read(ctx)
		if err != nil {
			return // the hub has stopped
		}
		if awaited := t.awaited.Load(); awaited != seen && bytes.Contains(frame, *awaited) {
			seen = awaited
			t.arrivals <- time.Now()
		}
	}
}

// reassign moves one of the first tasks to the peer that does not have it.
func (t *watchedTeam) reassign() {
	round := len(t.reached)
	move := control.Assign{Task: envelope.TaskID(1 + round%smallBoard), Peer: []envelope.PeerID{"reviewer", "owner"}[round/smallBoard%2]}
	t.awaited.Store(new(fmt.Appendf(nil, `"payload":{"number":%d,`, move.Task)))
	began := time.Now()
	t.console.do(move)
	t.answered = append(t.answered, time.Since(began))
	var last time.Duration
	for range cockpits {
		last = max(last, (<-t.arrivals).Sub(began))
	}
	t.reached = append(t.reached, last)
	t.readMail()
}

func benchCockpit(ctx context.Context) {
	small := startWatchedTeam(ctx, smallBoard)
	defer small.close(ctx)
	large := startWatchedTeam(ctx, largeBoard)
	defer large.close(ctx)
	alternate(cockpitRounds, small.reassign, large.reassign)
	show := func(t *watchedTeam, tasks int) (median time.Duration) {
		median, p99 := percentile(t.reached, 0.5), percentile(t.reached, 0.99)
		report(fmt.Sprintf("request to last of %d cockpits, %d tasks", cockpits, tasks),
			fmt.Sprintf("p50 %.2f ms, p99 %.2f ms; its reply p50 %.2f ms", ms(median), ms(p99), ms(percentile(t.answered, 0.5))), cockpitTarget.String(), p99 <= cockpitTarget)
		return median
	}
	few := show(small, smallBoard)
	ratio := float64(show(large, largeBoard)) / float64(few)
	report(fmt.Sprintf("the median with %d tasks", largeBoard), fmt.Sprintf("%.2fx that with %d", ratio, smallBoard), fmt.Sprintf("%gx", boardSizeTarget), ratio <= boardSizeTarget)
}
