package launch

import (
	"context"
	"crypto/rand"
	"fmt"

	"ahub/cmd/ahub/internal/client"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

// Approve asks a person, and waits until they decide, the hub gives up or ctx ends.
// The action may run only if the choice allows it.
func (s *Session) Approve(ctx context.Context, ask control.AskApproval) control.Decision {
	ask.Key, ask.Preapproved = rand.Text(), ask.Preapproved || s.Unattended
	if ask.Preapproved {
		ask.Payload = ""
		s.Hub.Report(ask) // for the log; the agent need not wait for a hub that is down
		return control.Decision{Choice: record.AllowOnce}
	}
	if len(ask.Payload) > control.MaxPayloadBytes {
		return control.Decision{Why: fmt.Sprintf("a person cannot approve over %d KiB at once; do it in smaller steps", control.MaxPayloadBytes>>10)}
	}
	err := s.Hub.Flush(ctx) // or the report of an earlier turn's end would withdraw it
	var decision control.Decision
	if err == nil {
		decision, err = client.Await(ctx, s.Hub, ask)
	}
	if err != nil {
		s.Hub.Report(control.WithdrawApproval{Key: ask.Key})
		return control.Decision{Why: "the approval was cancelled: " + err.Error()}
	}
	return decision
}
