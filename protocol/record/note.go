package record

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"ahub/protocol/envelope"
)

// NoteKind says what a note holds.
type NoteKind string

// The kinds of note. The hub itself files outcomes: summaries, verdicts and escalations.
const (
	NoteDecision NoteKind = "decision"
	NoteFinding  NoteKind = "finding"
	NoteContract NoteKind = "contract"
	NoteFail     NoteKind = "fail"
	NoteOutcome  NoteKind = "outcome"
)

// NoteKinds lists the kinds that people and agents can save.
var NoteKinds = []NoteKind{NoteDecision, NoteFinding, NoteContract, NoteFail}

// Note is something for the team to remember.
type Note struct {
	ID    uint64          `json:"id"`
	At    envelope.Millis `json:"at"`
	By    envelope.PeerID `json:"by"`
	Kind  NoteKind        `json:"kind"`
	Title string          `json:"title,omitzero"`
	Text  string          `json:"text"`
	Task  envelope.TaskID `json:"task,omitzero"`
}

// Key implements Record. Outcomes stand apart, since there are many more of them.
func (n *Note) Key() string { return NotePrefixOf(n.Kind == NoteOutcome) + sortable(n.ID) }

// NotePrefixOf returns the prefix of the outcomes, or of all other notes.
func NotePrefixOf(outcomes bool) string {
	if outcomes {
		return NotePrefix + "outcome/"
	}
	return NotePrefix + "saved/"
}

// Full returns the note's title and text.
func (n *Note) Full() string {
	if n.Title == "" {
		return n.Text
	}
	return n.Title + ": " + n.Text
}

// Line returns the note as a preface or a brief shows it.
func (n *Note) Line() string {
	return envelope.Clip(envelope.OneLine(fmt.Sprintf("note from %s [%s]: %s", n.By, n.Kind, n.Full())), 300)
}

// Terms returns the distinct words of text in lower case, sorted. Notes are searched by these.
func Terms(text string) []string {
	terms := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r)
	})
	slices.Sort(terms)
	return slices.Compact(terms)
}
