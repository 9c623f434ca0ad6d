package local

import (
	"context"
	"log"
	"time"

	"ahub/cmd/ahub/internal/endpoint"
	"ahub/protocol/control"
)

const (
	firstBackoff  = time.Second
	lastBackoff   = time.Minute
	maxRetryAfter = 15 * time.Minute
)

// outage lasts from a request that failed to the next that is answered. The zero value is none.
type outage struct{ backoff time.Duration }

// giveBack returns the delivery of a turn that has done nothing, and waits until another try is
// worth while. The turn stays open meanwhile, so that status says what it waits for.
func (t *turn) giveBack(ctx context.Context, failure *endpoint.Failure) {
	reason := t.explain(failure)
	if failure.OfTheRequest() { // the hub gives up on it after a few tries, so that it blocks no other
		t.returnUnread(control.Rejected, reason)
		return
	}
	t.returnUnread(control.Unsent, reason)
	if t.outage.backoff == 0 {
		t.tellConsole(reason + "; my mail stays queued, and I keep trying")
	}
	var err error = failure
	for atLeast := min(failure.RetryAfter, maxRetryAfter); err != nil; atLeast = 0 {
		t.pulse.waitFor(err.Error(), 0)
		t.outage.backoff = min(max(2*t.outage.backoff, firstBackoff), lastBackoff)
		select {
		case <-time.After(max(t.outage.backoff, atLeast)):
		case <-ctx.Done():
			return
		}
		if _, err = t.endpoint.Find(ctx); err != nil {
			log.Print(err)
		}
	}
}

func (t *turn) recovered() {
	if t.outage.backoff != 0 {
		t.outage = outage{}
		t.tellConsole("the endpoint answers again")
	}
}

func (t *turn) tellConsole(text string) { t.hub.Report(control.Send{Text: "[FYI] " + text}) }

// explain leaves out the server's own words in a PII turn, whose request they may quote.
func (t *turn) explain(failure *endpoint.Failure) string {
	if t.private || failure.Complaint == "" {
		return failure.Error()
	}
	return failure.Error() + ": " + failure.Complaint
}
