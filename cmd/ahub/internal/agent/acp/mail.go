package acp

import (
	"context"
	"fmt"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"ahub/cmd/ahub/internal/client"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

// settleLimit is how long an agent may take to answer a prompt that was cancelled.
const settleLimit = 20 * time.Second

// serve does what the hub says until ctx ends, and returns why it did.
func (a *adapter) serve(ctx context.Context) error {
	_, relinked := a.hub.Link()
	for ctx.Err() == nil {
		select {
		case <-relinked:
			_, relinked = a.hub.Link()
			a.reportTurnAgain()
		default:
		}
		taken, err := a.take(ctx, relinked)
		switch {
		case err != nil:
			a.end(fmt.Errorf("the hub gives this peer no mail: %w", err))
		case taken.Interrupt:
			a.interrupt(ctx)
		case taken.Delivery != nil && (ctx.Err() != nil || !a.startTurn(ctx, taken.Delivery)):
			// A hub that has just restarted may hand something over before it hears of the running turn.
			a.hub.Report(control.Receipt{Delivery: taken.Delivery.ID, Outcome: control.Unsent, Reason: "the agent could take no prompt"})
			a.reportTurnAgain()
		}
	}
	return context.Cause(ctx)
}

// take waits for the hub's next word. It returns with none when the link changes or ctx ends.
func (a *adapter) take(ctx context.Context, relinked <-chan struct{}) (taken control.Taken, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-relinked:
			stop()
		case <-ctx.Done():
		}
	}()
	if err = a.hub.Flush(ctx); err == nil {
		taken, err = client.Await(ctx, a.hub, control.Take{Route: record.RoutePrompt})
	}
	if ctx.Err() != nil {
		err = nil
	}
	return taken, err
}

// interrupt returns once the running turn has settled. ACP's updates name no prompt, so until then
// they could be taken for the next one's.
func (a *adapter) interrupt(ctx context.Context) {
	a.mu.Lock()
	t := a.turn
	a.mu.Unlock()
	if t == nil {
		return
	}
	a.work.Go(func() { // an agent that reads nothing blocks the write
		_ = a.conn.SendNotification(ctx, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: a.id})
	})
	t.cancel()
	select {
	case <-t.settled:
	case <-ctx.Done():
	case <-time.After(settleLimit):
		a.end(fmt.Errorf("the agent had not stopped %s after its turn was cancelled", settleLimit))
	}
}
