package claude

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

const (
	// maxRecovered is as many deliveries as a peer can have open.
	maxRecovered = 64
	// creationLag is how long after a session's first prompt its transcript may appear.
	creationLag = 5 * time.Second

	interruptMark = "[Request interrupted by user"
)

// transcript reads Claude's record of a session, each row once.
type transcript struct {
	tail
	wantedAt time.Time // when a fact first depended on it
	inTurn   bool
	promptAt time.Time // of the newest prompt
	end      turnEnd   // the newest
}

type turnEnd struct {
	control.TurnEnded
	at time.Time
}

// tailOf starts near the end of the file, maybe within a row, which then fails to parse.
func tailOf(path string) transcript {
	t := transcript{tail: tail{path: path}}
	if file, size, err := openRegular(path); err == nil {
		t.offset = max(0, size-tailBytes)
		_ = file.Close()
	}
	return t
}

// shownFact is a fact in a hook's context, and the tool call of that hook.
type shownFact struct{ id, toolUse string }

// readOn returns the deliveries and facts that the new rows show to have reached the model.
func (t *transcript) readOn() (deliveries []string, facts []shownFact) {
	t.scan(func(r *row) {
		if deliveries = append(deliveries, r.deliveries()...); r.Attachment.Type == "hook_additional_context" {
			for _, id := range envelope.FactsIn(r.Attachment.Content.text()) {
				facts = append(facts, shownFact{id: id, toolUse: r.Attachment.ToolUse})
			}
		}
	})
	return deliveries, facts
}

// lostAt reports whether the file is not there although it should be by now. A new session has
// none until a moment after its first prompt.
func (t *transcript) lostAt(now time.Time) bool {
	if t.wantedAt.IsZero() {
		t.wantedAt = now
	}
	return t.path == "" || t.missing && (t.offset > 0 || now.Sub(t.wantedAt) > creationLag)
}

// sighting is what a transcript proves about a delivery.
type sighting struct {
	delivery string
	outcome  control.Outcome
}

// recent is readOn for rows from the past. It leaves out the deliveries of a turn that failed.
func (t *transcript) recent() []sighting {
	var seen []sighting
	open := 0 // where those of the current turn start
	t.scan(func(r *row) {
		for _, id := range r.deliveries() {
			seen = append(seen, sighting{delivery: id, outcome: control.Received})
		}
		if ending := r.ending(); ending == "" {
			return
		} else if ending.Failed() {
			seen = seen[:open]
		}
		for ; open < len(seen); open++ {
			seen[open].outcome = control.Finished
		}
	})
	return seen[max(0, len(seen)-maxRecovered):]
}

// scan visits the complete rows that are new, of the main agent, and may matter.
func (t *transcript) scan(visit func(*row)) {
	t.eachLine(func(line []byte) {
		var r row
		if !mayMatter(line) || codec.Unmarshal(line, &r) != nil || r.Sidechain {
			return
		}
		if ending := r.ending(); ending != "" {
			t.inTurn, t.end = false, turnEnd{at: r.At, TurnEnded: control.TurnEnded{Ending: ending}}
			if ending.Failed() {
				t.end.Reason = r.Message.Content.text()
			}
		} else if r.Type == "user" && !r.Meta || r.Attachment.Event == stop {
			t.inTurn, t.promptAt = true, r.At
		}
		visit(&r)
	})
}

// mayMatter spares the decoder the many rows that are bookkeeping.
func mayMatter(line []byte) bool {
	return slices.ContainsFunc([]string{`"user"`, `"assistant"`, `"hook_additional_context"`, `"queued_command"`}, func(kind string) bool {
		return bytes.Contains(line, []byte(kind))
	})
}

// row is the part of a transcript's line that the hub uses.
type row struct {
	Type      string    `json:"type"`
	At        time.Time `json:"timestamp"`
	Sidechain bool      `json:"isSidechain"`
	Meta      bool      `json:"isMeta"`
	Summary   bool      `json:"isCompactSummary"`
	APIError  bool      `json:"isApiErrorMessage"`
	Failure   failure   `json:"error"`
	Message   struct {
		Content    content `json:"content"`
		StopReason string  `json:"stop_reason"`
	} `json:"message"`
	Attachment struct {
		Type    string    `json:"type"`
		Event   eventName `json:"hookEvent"`
		ToolUse string    `json:"toolUseID"`
		Content content   `json:"content"`
		Prompt  content   `json:"prompt"`
	} `json:"attachment"`
}

// deliveries looks only at what was put before the model as a prompt or as a hook's context.
// The same text in a hook's log, a queue entry or a tool's result proves nothing.
func (r *row) deliveries() []string {
	switch {
	case r.Type == "user" && !r.Summary:
		return envelope.DeliveriesIn(r.Message.Content.text())
	case r.Attachment.Type == "hook_additional_context":
		return envelope.DeliveriesIn(r.Attachment.Content.text())
	case r.Attachment.Type == "queued_command":
		return envelope.DeliveriesIn(r.Attachment.Prompt.text())
	default:
		return nil
	}
}

// ending returns how the row ends a turn, or "" if it does not.
func (r *row) ending() control.Ending {
	switch {
	case r.Type == "assistant" && r.APIError:
		return r.Failure.ending()
	case r.Type == "assistant" && r.Message.StopReason == "end_turn":
		return control.EndCompleted
	case r.Type == "user" && strings.HasPrefix(r.Message.Content.text(), interruptMark):
		return control.EndInterrupted
	default:
		return ""
	}
}

// content is the text in a string, a list of strings or a list of blocks. Other blocks, such as
// a tool's result, have none.
type content []string

func (c content) text() string { return strings.Join(c, "\n") }

// UnmarshalJSON implements json.Unmarshaler.
func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	var parts []content
	var block struct {
		Text string `json:"text"`
	}
	switch data[0] {
	case '"':
		err := codec.Unmarshal(data, &text)
		*c = content{text}
		return err
	case '[':
		err := codec.Unmarshal(data, &parts)
		*c = slices.Concat(parts...)
		return err
	case '{':
		err := codec.Unmarshal(data, &block)
		if block.Text != "" {
			*c = content{block.Text}
		}
		return err
	default:
		return nil
	}
}
