package local

import (
	"context"
	"time"

	"ahub/cmd/ahub/internal/client"
	"ahub/protocol/control"
)

// slowBeats is after how many heartbeats status shows that the endpoint has not answered.
const slowBeats = 4

// pulse keeps the hub informed of a running turn, across its restarts too.
type pulse struct {
	waits chan wait
	end   context.CancelFunc
	ended chan struct{}
}

// wait is what a turn waits for, and the heartbeats until status shows that.
type wait struct {
	what  string
	beats int
}

func startPulse(ctx context.Context, hub *client.Client, turn string, heartbeat time.Duration) *pulse {
	ctx, end := context.WithCancel(ctx)
	p := &pulse{waits: make(chan wait), end: end, ended: make(chan struct{})}
	connected, changed := hub.Link()
	hub.Report(control.TurnStarted{Turn: turn})
	go func() {
		defer close(p.ended)
		beat := time.NewTicker(heartbeat)
		defer beat.Stop()
		var current wait
		for {
			select {
			case <-ctx.Done():
				return
			case <-changed:
				if connected, changed = hub.Link(); connected {
					hub.Report(control.TurnStarted{Turn: turn})
				}
			case <-beat.C:
				current.beats--
			case next := <-p.waits:
				shown := current.shows()
				if current = next; !shown && !current.shows() {
					continue
				}
			}
			if connected {
				hub.Report(current.progress(turn))
			}
		}
	}()
	return p
}

func (w wait) shows() bool { return w.what != "" && w.beats <= 0 }

func (w wait) progress(turn string) control.Progress {
	if w.shows() {
		return control.Progress{Turn: turn, Stage: control.PromptOpened, Prompt: w.what}
	}
	return control.Progress{Turn: turn, Stage: control.Working}
}

func (p *pulse) waitFor(what string, beats int) {
	select {
	case p.waits <- wait{what, beats}:
	case <-p.ended:
	}
}

// stop returns once no report of the pulse can follow.
func (p *pulse) stop() {
	p.end()
	<-p.ended
}
