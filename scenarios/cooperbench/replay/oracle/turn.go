package oracle

import (
	"strings"

	"ahub/protocol/envelope"
)

// HeldBack reports whether the answer to a chat says that the other agent will not get it.
func HeldBack(answer string) bool { return strings.Contains(answer, "not delivered to") }

func (j *judge) checkTurn(e Entry, mail telling) {
	switch {
	case !j.finished[e.Agent]:
	case mail.review:
		j.Checked[ReviewTurns]++
	case mail.chat && !j.overlap.expected():
		j.Checked[TurnsWithNoOverlap]++
	default:
		if j.Checked[OverlapTurns]++; j.TurnFree {
			j.find(TurnAfterDone, "%s had finished, and this started a turn: %s", e.Agent.Peer(), envelope.Clip(envelope.OneLine(e.Told), 400))
		}
	}
}
