package client

import (
	"context"
	"sync"

	"ahub/protocol/codec"
	"ahub/protocol/control"
)

// reports is the queue of what an adapter has observed and the hub has yet to store.
type reports struct {
	added chan struct{}

	mu    sync.Mutex
	queue []report
	last  chan struct{} // closed when the newest report has been answered
}

type report struct {
	command  control.Command
	answered chan struct{}
	then     func(codec.Raw, error) // may be nil
}

// Report sends command in the background. Reports reach the hub in order, across any number of
// its restarts. Their results and refusals are dropped.
func (c *Client) Report(command control.Command) { c.enqueue(command, nil) }

// Ask is Report for a command whose result matters. then gets that, or the zero result after a
// refusal, and later reports wait for it to return.
func Ask[R control.Result](c *Client, command control.For[R], then func(R)) {
	c.enqueue(command, func(raw codec.Raw, err error) {
		result, _ := decode[R](raw, err)
		then(result)
	})
}

func (c *Client) enqueue(command control.Command, then func(codec.Raw, error)) {
	r := &c.reports
	r.mu.Lock()
	r.last = make(chan struct{})
	r.queue = append(r.queue, report{command: command, answered: r.last, then: then})
	r.mu.Unlock()
	select {
	case r.added <- struct{}{}:
	default:
	}
}

// Flush waits until the hub has answered every report made so far.
func (c *Client) Flush(ctx context.Context) error {
	c.reports.mu.Lock()
	last := c.reports.last
	c.reports.mu.Unlock()
	if last == nil {
		return nil
	}
	select {
	case <-last:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.lifetime.Done():
		return errClosed
	}
}

func (c *Client) sendReports() {
	r := &c.reports
	for {
		select {
		case <-r.added:
		case <-c.lifetime.Done():
			return
		}
		r.mu.Lock()
		batch := r.queue
		r.queue = nil
		r.mu.Unlock()
		for _, next := range batch {
			raw, err := c.call(c.lifetime, next.command, true)
			if err != nil && c.lifetime.Err() != nil {
				return
			}
			if next.then != nil {
				next.then(raw, err)
			}
			close(next.answered)
		}
	}
}
