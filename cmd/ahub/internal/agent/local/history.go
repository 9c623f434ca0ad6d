package local

import (
	"slices"

	"ahub/cmd/ahub/internal/endpoint"
)

// maxHistoryBytes is about 16,000 tokens, which leaves room for a turn in a small context window.
const maxHistoryBytes = 64 << 10

// history is the earlier turns, each of them whole.
type history [][]endpoint.Message

// add reports whether anything was dropped. It then drops to half the limit, since each drop costs a briefing.
func (h *history) add(turn []endpoint.Message) (dropped bool) {
	if *h = append(*h, turn); h.bytes() <= maxHistoryBytes {
		return false
	}
	for h.bytes() > maxHistoryBytes/2 {
		*h = slices.Delete(*h, 0, 1)
	}
	return true
}

func (h *history) messages() []endpoint.Message { return slices.Concat(*h...) }

func (h *history) bytes() (total int) {
	for _, message := range h.messages() {
		total += len(message.Text)
		for _, call := range message.Calls {
			total += len(call.Args)
		}
	}
	return total
}
