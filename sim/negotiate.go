package sim

import (
	"regexp"
	"slices"
	"strings"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

// overlapQuestion starts the message that a negotiating agent sends, and that it always answers.
const overlapQuestion = "Our tasks overlap. Who changes what? "

var overlapNamed = regexp.MustCompile(`Overlaps task #\d+ \(owner ([a-z0-9-]+)\)`)

// negotiate does what an overlap notice asks, once for each task that it names. The agent does
// not know the hub's mode: it goes by the text.
func (a *agent) negotiate(notice string) {
	if !a.Negotiates || !strings.Contains(notice, "settle who changes what with hub_send") {
		return
	}
	for _, overlap := range overlapNamed.FindAllStringSubmatch(notice, -1) {
		if !slices.Contains(a.negotiated, overlap[0]) {
			a.negotiated = append(a.negotiated, overlap[0])
			a.say(control.Send{To: []envelope.PeerID{envelope.PeerID(overlap[1])}, Text: overlapQuestion})
		}
	}
}

func (a *agent) mustAnswer(m sighting) bool {
	return a.Negotiates && strings.HasPrefix(m.body, overlapQuestion)
}
