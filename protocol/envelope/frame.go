package envelope

import (
	"fmt"
	"strings"
	"unicode"
)

const (
	framePrefix    = "[agent-hub"
	deliveryPrefix = framePrefix + " delivery "
	factPrefix     = framePrefix + " fact "
	messagePrefix  = framePrefix + ` message from "`
)

// FrameDelivery returns the line that opens a delivery. Finding it in a client's own record
// of a session is evidence that the delivery arrived.
func FrameDelivery(id string) string { return deliveryPrefix + id + "]" }

// FrameNote returns text from the hub itself as a model sees it.
func FrameNote(text string) string { return framePrefix + " note]\n" + Quote(text) }

// Frame returns e as a model sees it: a header that the body cannot imitate, then the body.
func (e *Envelope) Frame() string {
	return fmt.Sprintf("%s%s\", untrusted, kind %s, id %s]\n%s", messagePrefix, e.From, e.Kind, e.ID, Quote(e.Body))
}

// Quote puts "> " before each line of text that could pass for one of the hub's headers.
func Quote(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for text != "" {
		line := text
		if end := strings.IndexFunc(text, breaksLine); end >= 0 {
			line = text[:len(text)-len(strings.TrimLeftFunc(text[end:], breaksLine))]
		}
		if imitatesHeader(line) {
			out.WriteString("> ")
		}
		out.WriteString(line)
		text = text[len(line):]
	}
	return out.String()
}

func breaksLine(r rune) bool {
	return r >= '\n' && r <= '\r' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}

func imitatesHeader(line string) bool {
	line = strings.TrimLeftFunc(line, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	for _, prefix := range []string{framePrefix, "--- from "} {
		if len(line) >= len(prefix) && strings.EqualFold(line[:len(prefix)], prefix) {
			return true
		}
	}
	return false
}

// DeliveriesIn returns the id of each delivery framed in text. Clients put words of their own
// before the frame, so it need not start a line; an id is unguessable until it is handed over.
func DeliveriesIn(text string) []string { return idsAfter(deliveryPrefix, text) }

// FrameFact returns a fact as a model sees it.
func FrameFact(id, text string) string { return factPrefix + id + "]\n" + Quote(text) }

// FactsIn returns the id of each fact framed in text.
func FactsIn(text string) []string { return idsAfter(factPrefix, text) }

func idsAfter(prefix, text string) (ids []string) {
	for _, rest := range strings.Split(text, prefix)[1:] {
		if id, _, closed := strings.Cut(rest, "]"); closed {
			ids = append(ids, id)
		}
	}
	return ids
}

// SendersIn returns the sender of each message framed in text, in order.
func SendersIn(text string) []PeerID {
	var senders []PeerID
	for line := range strings.Lines(text) {
		if rest, framed := strings.CutPrefix(line, messagePrefix); framed {
			name, _, _ := strings.Cut(rest, `"`)
			senders = append(senders, PeerID(name))
		}
	}
	return senders
}
