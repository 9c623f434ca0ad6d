package peer

import (
	"fmt"
	"slices"
	"strings"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/tool"
)

const (
	maxPrefaceLines     = 10
	maxPrefaceLineChars = 300
)

// briefing is the standing instructions with the peer's duties, as of one round.
type briefing struct {
	asked bool
	round uint64
	text  string
}

func (a *Actor) brief(s *engine.Step, duties msg.Duties) {
	text := fmt.Sprintf("You are the peer %q.\n%s", a.peer.ID, strings.TrimSpace(tool.Instructions))
	text = envelope.FrameNote(strings.Join(append([]string{text}, duties.Lines...), "\n"))
	if duties.Call != 0 {
		s.Reply(duties.Call, control.Briefing{Text: text})
		return
	}
	a.briefing = briefing{round: s.Round(), text: text}
}

// addPreface keeps the newest lines.
func (a *Actor) addPreface(lines ...string) {
	preface := slices.Clone(a.peer.Preface)
	for _, line := range lines {
		line = envelope.Clip(envelope.OneLine(line), maxPrefaceLineChars)
		preface = append(slices.DeleteFunc(preface, func(earlier string) bool { return earlier == line }), line)
	}
	a.peer.Preface, a.changed = preface[max(0, len(preface)-maxPrefaceLines):], true
}

// nameLosses returns a line for each uncertain delivery that the peer has not been told of.
func (a *Actor) nameLosses(s *engine.Step) (lines []string) {
	for _, e := range a.handed {
		if e.State != record.NeedsReview || e.HandOver.Named || len(lines) == maxPrefaceLines {
			continue
		}
		e.HandOver.Named = true
		s.Put(&e.Row)
		lines = append(lines, envelope.Clip(
			fmt.Sprintf("Delivery %s (%s) may not have been handled: %s. It is not sent again unless a person says so.", e.ID, e.origin(), e.Reason),
			maxPrefaceLineChars))
	}
	return lines
}

// origin names the senders and tasks of a row, and none of its text.
func (e *entry) origin() string {
	origin := "from " + envelope.JoinPeers(sendersOf(e.messages))
	for _, m := range e.messages {
		if m.Task != 0 {
			origin += fmt.Sprintf(", task #%d", m.Task)
		}
	}
	return origin
}

func sendersOf(messages []envelope.Envelope) (senders []envelope.PeerID) {
	for _, m := range messages {
		if !slices.Contains(senders, m.From) {
			senders = append(senders, m.From)
		}
	}
	return senders
}

// render returns the text of a delivery.
func (a *Actor) render(e *entry, shown []envelope.Envelope) string {
	parts := []string{envelope.FrameDelivery(e.ID)}
	if e.HandOver.Briefed {
		parts = append(parts, a.briefing.text)
	}
	notes := slices.DeleteFunc(slices.Clone(e.HandOver.Preface), func(line string) bool {
		return e.HandOver.Briefed && strings.Contains(a.briefing.text, line) // a note that the briefing recalls
	})
	if e.HandOver.Repeats != "" {
		notes = append(notes, "This delivery was pushed to you before, with no sign that it arrived. Skip it if you have seen it.")
	}
	if len(notes) > 0 {
		parts = append(parts, envelope.FrameNote(strings.Join(notes, "\n")))
	}
	for i := range shown {
		parts = append(parts, shown[i].Frame())
	}
	if a.queue.items > 0 && !a.peer.Kind.Worker() { // which has no hub_inbox
		parts = append(parts, envelope.FrameNote(fmt.Sprintf("%d more queued; call hub_inbox to read on.", a.queue.items)))
	}
	return strings.Join(parts, "\n\n")
}
