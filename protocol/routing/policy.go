// Package routing defines .agenthub/routing.toml: who is offered which class of task, and what counts as PII.
package routing

import (
	"regexp"
	"slices"
	"strings"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Policy is a routing file as it is in force. Nobody changes one after it is made.
type Policy struct {
	Classes map[record.Class]Class
	// PII holds the patterns of text that must stay on the user's premises. It is empty if that
	// constraint is off.
	PII []*regexp.Regexp
	// Unscreened, if set, says why the file's patterns are not the ones in PII. Text that matches
	// none of those may then be PII all the same.
	Unscreened string
}

// Class is the routing of one class of task.
type Class struct {
	Peers      []envelope.PeerID // tried before all others
	EscalateTo []envelope.PeerID // if empty, any other peer
	NoWorkers  bool              // neither Pi nor a local worker gets it
}

// Default returns the policy of a project without a routing file.
func Default() *Policy {
	return &Policy{PII: []*regexp.Regexp{regexp.MustCompile(`\b\d{6}-\d{7}\b`)}}
}

// Sensitive reports whether any of texts matches a PII pattern.
func (p *Policy) Sensitive(texts ...string) bool {
	return slices.ContainsFunc(p.PII, func(pattern *regexp.Regexp) bool {
		return slices.ContainsFunc(texts, pattern.MatchString)
	})
}

// Harmless returns the names that match no PII pattern.
func (p *Policy) Harmless(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return p.Sensitive(name) })
}

// Screen returns text without the lines that match a PII pattern.
func (p *Policy) Screen(text string) string {
	const withheld = "[withheld: it matches a PII pattern]"
	lines := strings.Split(text, "\n")
	if len(lines) == 1 && !p.Sensitive(text) {
		return text
	}
	for i, line := range lines {
		if p.Sensitive(line) {
			lines[i] = withheld
		}
	}
	if text = strings.Join(lines, "\n"); p.Sensitive(text) { // a pattern that spans lines
		return withheld
	}
	return text
}
