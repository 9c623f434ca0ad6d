package study

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
)

// Timed is an event with its moment.
type Timed[E event.Event] struct {
	At    envelope.Millis `json:"at"`
	Event E               `json:"event"`
}

// Events is the hub's events that a study uses, each kind oldest first.
type Events struct {
	Envelopes    []Timed[event.Envelope]
	TurnEnds     []Timed[event.TurnEnd]
	Tasks        []Timed[event.Task]
	Cohorts      []Timed[event.Cohort]
	Capabilities []Timed[event.Capability]
	Facts        []Timed[event.Fact]
	FactAcks     []Timed[event.FactAck]
	HookStats    []Timed[event.HookStats]
	Quiet        []Timed[event.Quiet]
	Stale        []Timed[event.Stale]
	Splits       []Timed[event.Split]
	LostEdits    []Timed[event.LostEdit]
}

// ReadEvents parses events.jsonl.
func ReadEvents(lines []byte) (*Events, error) {
	e := &Events{}
	for text := range bytes.Lines(lines) {
		l := line{text: text}
		err := codec.Unmarshal(text, &l.Header)
		if err == nil {
			err = errors.Join(
				collect(&e.Envelopes, l), collect(&e.TurnEnds, l), collect(&e.Tasks, l), collect(&e.Cohorts, l),
				collect(&e.Capabilities, l), collect(&e.Facts, l), collect(&e.FactAcks, l), collect(&e.HookStats, l),
				collect(&e.Quiet, l), collect(&e.Stale, l), collect(&e.Splits, l), collect(&e.LostEdits, l))
		}
		if err != nil {
			return nil, fmt.Errorf("the hub's events are damaged: %w", err)
		}
	}
	return e, nil
}

type line struct {
	event.Header
	text []byte
}

func collect[E event.Event](into *[]Timed[E], l line) error {
	var timed Timed[E]
	if timed.Event.Type() != l.Type {
		return nil
	}
	at, err := time.Parse(event.TimeLayout, l.At)
	timed.At, err = envelope.At(at), errors.Join(err, codec.Unmarshal(l.text, &timed.Event))
	*into = append(*into, timed)
	return err
}
