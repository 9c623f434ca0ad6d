// Package pace decides how often an overview is made, so that watching a busy hub does not slow it.
package pace

import (
	"context"
	"time"
)

const (
	// Heartbeat is the longest wait for a change. Readings age without a commit, and silence must mean trouble.
	Heartbeat = 5 * time.Second
	minRest   = 200 * time.Millisecond
	// restFactor keeps a watcher to a tenth of one core.
	restFactor = 9
)

// Rest waits in proportion to what the last overview cost. The commits meanwhile share the next one.
func Rest(ctx context.Context, cost time.Duration) {
	wait(ctx, nil, min(max(minRest, restFactor*cost), Heartbeat))
}

// AwaitChange waits until changed is closed, or for a heartbeat.
func AwaitChange(ctx context.Context, changed <-chan struct{}) { wait(ctx, changed, Heartbeat) }

func wait(ctx context.Context, changed <-chan struct{}, limit time.Duration) {
	select {
	case <-changed:
	case <-time.After(limit):
	case <-ctx.Done():
	}
}
