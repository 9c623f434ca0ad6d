package mcp

import (
	"math"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"ahub/protocol/control"
)

// receipts tells the hub what became of the deliveries that hub_inbox took.
type receipts struct {
	report func(control.Command)

	mu      sync.Mutex
	written []written
}

// written is a delivery that the client has been sent, and has not yet moved on from.
type written struct {
	delivery string
	answers  jsonrpc.ID
	after    uint64 // the calls up to this number were made before the client could see it
}

// hand runs write, which reports whether the result of c went out. The lock is held meanwhile, so
// that a client's reaction to the result cannot overtake the record of it.
func (r *receipts) hand(c *call, callsRead uint64, write func() bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !write() {
		r.report(control.Receipt{Delivery: c.delivery.ID, Outcome: control.Unsent, Reason: "the client stopped waiting"})
		return
	}
	r.written = append(r.written, written{delivery: c.delivery.ID, answers: c.id, after: callsRead})
	r.report(control.Receipt{Delivery: c.delivery.ID, Outcome: control.Received})
}

// finishBefore takes the call with this number as the client's receipt for what it had been sent.
func (r *receipts) finishBefore(number uint64) {
	r.settle(control.Finished, "", func(w written) bool { return w.after < number })
}

func (r *receipts) finishAll() { r.finishBefore(math.MaxUint64) }

// doubt handles a cancellation that crossed its call's result, which the client may have dropped.
func (r *receipts) doubt(id jsonrpc.ID) {
	r.settle(control.Uncertain, "the client cancelled hub_inbox as the result went out", func(w written) bool { return w.answers == id })
}

func (r *receipts) settle(outcome control.Outcome, reason string, applies func(written) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, w := range r.written {
		if applies(w) {
			r.report(control.Receipt{Delivery: w.delivery, Outcome: outcome, Reason: reason})
		}
	}
	r.written = slices.DeleteFunc(r.written, applies)
}
