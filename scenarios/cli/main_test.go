// Package cli_test runs the ahub binary as a person and plain MCP clients would.
package cli_test

import (
	"regexp"
	"strings"
	"testing"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

const emptyInbox = "(no queued hub messages)"

type args = hubtest.Args

var contains = hubtest.Contains

func TestMain(m *testing.M) { hubtest.Main(m) }

// running returns a project whose hub is up with no limits, for a test that runs in parallel.
func running(t *testing.T) *hubtest.Project {
	t.Helper()
	t.Parallel()
	return hubtest.New(t, hubtest.NoLimits).Up()
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func lacks(t *testing.T, text, part string) {
	t.Helper()
	if strings.Contains(text, part) {
		t.Fatalf("want no %q in:\n%.4000s", part, text)
	}
}

func matches(t *testing.T, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
		t.Fatalf("want a match of %q in:\n%.4000s", pattern, text)
	}
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := codec.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

// message is a framed message and the first line of its body.
type message struct{ id, body string }

var framed = regexp.MustCompile(`(?m)^\[agent-hub message from "[^"]+", untrusted, kind \w+, id (\S+)\]\n(.*)`)

func messagesIn(delivery string) (messages []message) {
	for _, match := range framed.FindAllStringSubmatch(delivery, -1) {
		messages = append(messages, message{id: match[1], body: match[2]})
	}
	return messages
}

// drain reads an agent's inbox until it is empty.
func drain(agent *hubtest.Agent) (messages []message) {
	for text := agent.Call(tool.Inbox, nil); text != emptyInbox; text = agent.Call(tool.Inbox, nil) {
		messages = append(messages, messagesIn(text)...)
	}
	return messages
}

// awaitRow waits until a peer has a journal row in the given state.
func awaitRow(t *testing.T, p *hubtest.Project, peer string, state record.RowState) (found control.Row) {
	t.Helper()
	hubtest.Eventually(t, peer+" has a row that is "+string(state), func() bool {
		for _, row := range p.Queue("--peer", peer) {
			if row.State == state {
				found = row
			}
		}
		return found.ID != ""
	})
	return found
}

func awaitState(t *testing.T, p *hubtest.Project, peer envelope.PeerID, state record.PeerState) {
	t.Helper()
	hubtest.Eventually(t, string(peer)+" is "+string(state), func() bool { return p.Peer(peer).State == state })
}

// uncertainRow leaves a delivery of text to a new peer in needs_review, and the peer offline.
func uncertainRow(t *testing.T, p *hubtest.Project, peer, text string) control.Row {
	t.Helper()
	agent := p.Connect(peer)
	p.Run("say", "@"+peer, text)
	contains(t, agent.Call(tool.Inbox, nil), text)
	agent.Kill()
	return awaitRow(t, p, peer, record.NeedsReview)
}

// exported returns the envelope events of `ahub export`.
func exported(t *testing.T, p *hubtest.Project) (envelopes []event.Envelope) {
	t.Helper()
	for line := range strings.Lines(p.Run("export")) {
		if decode[event.Header](t, line).Type == (event.Envelope{}).Type() {
			envelopes = append(envelopes, decode[event.Envelope](t, line))
		}
	}
	return envelopes
}
