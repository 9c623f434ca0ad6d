package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/control"
)

const (
	// patience is how long Do waits for a hub to come back.
	patience = 5 * time.Second
	// answerLimit is how long Do waits for a hub that is connected and says nothing.
	answerLimit = 30 * time.Second
	retryDelay  = 100 * time.Millisecond
)

var errSilent = errors.New("the hub does not answer; it may be suspended (see `ahub logs`)")

// Do sends command and returns its result. It rides out a restart of the hub or a failure of its
// store, and gives up after five seconds of either. A refusal is a *control.Error.
func Do[R control.Result](ctx context.Context, c *Client, command control.For[R]) (R, error) {
	limit := answerLimit
	if take, ok := control.Command(command).(control.Take); ok {
		limit += time.Duration(take.WaitMs) * time.Millisecond
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errSilent)
	defer cancel()
	return decode[R](c.call(ctx, command, false))
}

// Await is Do for requests that wait on purpose, such as an adapter's Take. It outlasts any
// absence of the hub, of its storage or of the peer's session, until ctx ends.
func Await[R control.Result](ctx context.Context, c *Client, command control.For[R]) (R, error) {
	return decode[R](c.call(ctx, command, true))
}

func decode[R control.Result](raw codec.Raw, err error) (R, error) {
	var result R
	if err == nil {
		err = codec.Unmarshal(raw, &result)
	}
	return result, err
}

func (c *Client) call(ctx context.Context, command control.Command, forever bool) (codec.Raw, error) {
	var id control.RequestID
	if command.Once() {
		id = c.borrowID()
		defer c.returnID(id)
	}
	var giveUp <-chan time.Time // set at the first setback
	setback := func() {
		if giveUp == nil && !forever {
			giveUp = time.After(patience)
		}
	}
	unanswered := false
	fail := func(err error) (codec.Raw, error) {
		if unanswered && command.Once() {
			err = fmt.Errorf("%w; the request was sent and may have taken effect, so check before repeating it", err)
		}
		return nil, err
	}
	for {
		c.mu.Lock()
		current, trouble, changed := c.current, c.trouble, c.changed
		c.mu.Unlock()
		var retry <-chan time.Time
		if current != nil {
			reply, written, err := c.attempt(ctx, current, command, id)
			switch {
			case errors.Is(err, errBroken):
				unanswered, trouble = unanswered || written, ErrNoHub
			case err != nil:
				unanswered = unanswered || written
				return fail(err)
			case reply.Error == nil:
				return reply.Result, nil
			case reply.Error.Code == control.CodeWait:
				trouble, retry, giveUp = reply.Error, time.After(retryDelay), nil
			case reply.Error.Code == control.CodeOffline, reply.Error.Code == control.CodeStorage:
				// A commit that failed may be stored all the same. Only asking under the same id tells.
				trouble, retry = reply.Error, time.After(retryDelay)
			default:
				return nil, reply.Error
			}
		}
		setback()
		select {
		case <-changed:
			if current == nil && !command.Once() {
				giveUp = nil // a long wait may see many restarts
			}
		case <-retry:
		case <-giveUp:
			return fail(trouble)
		case <-ctx.Done():
			return fail(context.Cause(ctx))
		case <-c.lifetime.Done():
			return fail(errClosed)
		}
	}
}

func (c *Client) attempt(ctx context.Context, on *conn, command control.Command, id control.RequestID) (reply control.Reply, written bool, err error) {
	sent, err := on.send(command, id)
	if err != nil {
		return reply, false, err
	}
	reply, err = sent.wait(ctx)
	if _, take := command.(control.Take); take && err != nil && !errors.Is(err, errBroken) {
		c.abandon(sent)
	}
	return reply, true, err
}

// abandon withdraws a Take, and gives back the delivery that may already be on its way.
func (c *Client) abandon(take pending) {
	if _, err := take.conn.send(control.Abandon{N: take.n}, control.RequestID{}); err != nil && len(take.reply) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(c.lifetime, time.Second)
	defer cancel()
	if reply, err := take.wait(ctx); err == nil {
		if delivery := deliveryIn(reply); delivery != nil {
			c.Report(control.Receipt{Delivery: delivery.ID, Outcome: control.Unsent, Reason: "the client stopped waiting"})
		}
	}
}

// borrowID returns the next id of a caller that has no change in flight.
func (c *Client) borrowID() control.RequestID {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.callers) == 0 {
		return control.RequestID{Caller: rand.Text(), Seq: 1}
	}
	id := c.callers[len(c.callers)-1]
	c.callers = c.callers[:len(c.callers)-1]
	id.Seq++
	return id
}

func (c *Client) returnID(id control.RequestID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.callers = append(c.callers, id)
}
