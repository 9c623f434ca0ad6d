// Package native reads what Claude Code and Codex themselves recorded of an attempt.
package native

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"ahub/protocol/envelope"
	"ahub/scenarios/cooperbench/manifest"
)

// Session is one agent's transcript.
type Session struct {
	Dir, Model string // as of its first turn
	Turns      []Turn
	Messages   []envelope.Millis // the model's
	Requests   []envelope.Millis // to the provider, as far as they have an id
	Usage      []Usage
	Commands   []Command
	Writes     []Write // those that were applied
	Hooks      []Hook
	Servers    []string          // the MCP servers that it lists or called
	Subagents  []envelope.Millis // their work is in transcripts of their own
}

// Turn has no End while it runs.
type Turn struct{ Start, End envelope.Millis }

// Usage is the tokens of one call of the model.
type Usage struct {
	At     envelope.Millis
	Tokens int64
	Known  bool
}

// Command is a shell command that ended.
type Command struct {
	At           envelope.Millis
	Text, Output string
}

// Write is a change by an edit tool. Paths are as the client gave them.
type Write struct {
	At       envelope.Millis
	Path     string
	Old, New string
	Whole    bool // New is all of the file
	Deleted  bool
	MovedTo  string
}

// Hook is one run of a hook.
type Hook struct {
	At      envelope.Millis
	Command string
	Ms      float64
	Timed   bool
}

// Read parses whole lines of an agent's transcript. Both clients give one name several shapes, hence gjson.
func Read(agent envelope.PeerID, transcript []byte) (*Session, error) {
	s := &Session{}
	take := (&codexReader{Session: s}).take
	if agent == manifest.Claude {
		take = (&claudeReader{Session: s, calls: map[string]gjson.Result{}}).take
	}
	number := 0
	for line := range bytes.Lines(Whole(transcript)) {
		if number++; !gjson.ValidBytes(line) {
			return nil, fmt.Errorf("line %d is not JSON", number)
		}
		row := gjson.ParseBytes(line)
		var at envelope.Millis
		if stamp, err := time.Parse(time.RFC3339, row.Get("timestamp").Str); err == nil {
			at = envelope.At(stamp)
		}
		take(row, at)
	}
	return s, nil
}

// Whole leaves out a last line that was still being written.
func Whole(lines []byte) []byte { return lines[:bytes.LastIndexByte(lines, '\n')+1] }

// Working reports whether the transcript stops inside a turn.
func (s *Session) Working() bool { return len(s.Turns) > 0 && s.Turns[len(s.Turns)-1].End == 0 }

func (s *Session) beginTurn(at envelope.Millis) {
	if !s.Working() {
		s.Turns = append(s.Turns, Turn{Start: at})
	}
}

func (s *Session) endTurn(at envelope.Millis) {
	if s.Working() {
		s.Turns[len(s.Turns)-1].End = at
	}
}

func (s *Session) sawServer(name string) {
	if !slices.Contains(s.Servers, name) {
		s.Servers = append(s.Servers, name)
	}
}
