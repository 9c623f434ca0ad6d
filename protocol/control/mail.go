package control

import (
	"fmt"
	"strings"
	"unicode"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Send publishes a message. It is refused when it is for somebody and reaches nobody.
type Send struct {
	change[Sent]
	Text    string            `json:"text"`
	To      []envelope.PeerID `json:"to,omitempty"`
	ReplyTo string            `json:"replyTo,omitzero"`
}

// Op implements Command.
func (Send) Op() string { return "send" }

// Addressed returns the Send that a person means by text, whose leading @names are its recipients.
func Addressed(text string) Send {
	send := Send{Text: strings.TrimSpace(text)}
	for strings.HasPrefix(send.Text, "@") {
		end := strings.IndexFunc(send.Text+" ", func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ':' })
		send.To = append(send.To, envelope.PeerID(send.Text[:end]).Normal())
		send.Text = strings.TrimSpace(strings.TrimLeft(send.Text[end:], ",:"))
	}
	return send
}

// Sent says where a stored message went.
type Sent struct {
	result
	ID      string            `json:"id"`
	To      []envelope.PeerID `json:"to"`                // empty if only the console and the log got it
	Waiting []PeerReason      `json:"waiting,omitempty"` // those of To who cannot be reached now
	Refused []PeerReason      `json:"refused,omitempty"`
}

// PeerReason says why something holds for a peer.
type PeerReason struct {
	Peer   envelope.PeerID `json:"peer"`
	Reason string          `json:"reason"`
}

// String words the result for its sender.
func (s Sent) String() string {
	if len(s.To) == 0 {
		return "recorded for the console and the log only; no peer was sent it"
	}
	var text strings.Builder
	text.WriteString("sent to: " + envelope.JoinPeers(s.To))
	for _, waiting := range s.Waiting {
		fmt.Fprintf(&text, "; queued for %s: %s", waiting.Peer, waiting.Reason)
	}
	if len(s.Refused) > 0 {
		text.WriteString("; " + s.Undelivered())
	}
	return text.String()
}

// Undelivered says who did not get the message, and why.
func (s Sent) Undelivered() string {
	reasons := make([]string, len(s.Refused))
	for i, refused := range s.Refused {
		reasons[i] = fmt.Sprintf("not delivered to %s: %s", refused.Peer, refused.Reason)
	}
	return strings.Join(reasons, "; ")
}

// MaxInboxWaitMs is the longest that a Take on the inbox route waits.
const MaxInboxWaitMs = 3_600_000

// Take asks for the peer's next delivery. Every delivery is the answer to a Take, so nothing is
// handed to a client that is not ready for it.
//
// The boundary and stop routes answer at once, and inbox within WaitMs. Wake, channel and prompt
// wait until mail is due; a second Take on one of those ends the first with an empty result.
// A Take on the steer route is one on the prompt route by an adapter that can also steer.
type Take struct {
	repeatable[Taken]
	Route  record.Route `json:"route"`
	WaitMs int64        `json:"waitMs,omitzero"`
}

// Op implements Command.
func (Take) Op() string { return "take" }

// Taken is the answer to a Take. All of it is empty when there is nothing to do.
type Taken struct {
	result
	Delivery *Delivery `json:"delivery,omitzero"`
	// Interrupt, on the prompt and steer routes, tells the adapter to end the running turn.
	Interrupt bool `json:"interrupt,omitzero"`
	// Revert, on those routes, names a native turn to drop from the model's context.
	Revert string `json:"revert,omitzero"`
	Paused bool   `json:"paused,omitzero"`
}

// Delivery is a batch of messages, framed for a model.
type Delivery struct {
	ID         string       `json:"id"`
	Seq        uint64       `json:"seq"`
	Generation string       `json:"generation"`
	Route      record.Route `json:"route"`         // for an adapter: prompt starts a turn, steer joins one
	Turn       string       `json:"turn,omitzero"` // the native turn to steer
	Text       string       `json:"text"`
	// Private says that all of it is about PII tasks. So is its whole turn, which no later turn may recall.
	Private  bool      `json:"private,omitzero"`
	Messages []Heading `json:"messages"`
}

// Heading describes one message of a delivery.
type Heading struct {
	ID       string            `json:"id"`
	From     envelope.PeerID   `json:"from"`
	Kind     envelope.Kind     `json:"kind"`
	Priority envelope.Priority `json:"priority"`
	SentAt   envelope.Millis   `json:"ts"`
}

// Outcome is what a client knows about a delivery.
type Outcome string

// The outcomes of a Receipt.
const (
	Received  Outcome = "received"  // there is evidence that it reached the agent
	Finished  Outcome = "finished"  // it reached the agent, which has since moved on
	Unsent    Outcome = "unsent"    // it was never passed on; it is queued again at once
	Rejected  Outcome = "rejected"  // the agent refused it with no effect; it is tried three times
	NoTurn    Outcome = "no_turn"   // a steer found that its turn is over; it is queued again
	Uncertain Outcome = "uncertain" // it may have had effects; a person decides
)

// Receipt reports on a delivery. One that is repeated, late or for an unknown id changes nothing.
type Receipt struct {
	repeatable[Done]
	Delivery string  `json:"delivery"`
	Outcome  Outcome `json:"outcome"`
	Turn     string  `json:"turn,omitzero"` // the native turn that received it
	Reason   string  `json:"reason,omitzero"`
}

// Op implements Command.
func (Receipt) Op() string { return "receipt" }

// DeliveryDone completes one delivery that was handed to this very connection.
type DeliveryDone struct {
	change[Done]
	Delivery   string `json:"delivery"`
	Generation string `json:"generation"`
}

// Op implements Command.
func (DeliveryDone) Op() string { return "delivery_done" }
