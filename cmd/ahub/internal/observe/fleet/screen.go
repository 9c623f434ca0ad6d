package fleet

import (
	"regexp"
	"slices"
	"strings"

	"ahub/protocol/control"
	"ahub/protocol/routing"
	"ahub/protocol/shape"
)

// shortestNativeID is the hex digits in the id of a Claude subagent, which the format's screen lets through.
const shortestNativeID = 16

// screen holds the PII patterns that are in force in the hub.
type screen struct {
	sources []string
	policy  routing.Policy
	blind   bool // the patterns are not known, so any text may be PII
}

func (s *screen) follow(listing control.Assignments) {
	if !slices.Equal(s.sources, listing.PII) {
		s.sources, s.policy.PII = listing.PII, nil
		for _, source := range listing.PII {
			if pattern, err := regexp.Compile(source); err == nil {
				s.policy.PII = append(s.policy.PII, pattern)
			}
		}
	}
	s.blind = listing.Unscreened || len(s.policy.PII) != len(s.sources)
}

func (s *screen) passes(text string) bool { return !s.blind && !s.policy.Sensitive(text) }

// shown reports whether text fits its place in the format, and may leave this machine.
func shown[Text ~string](s *screen, text Text) bool {
	hex := strings.FieldsFunc(strings.ToLower(string(text)), func(r rune) bool { return !strings.ContainsRune("0123456789abcdef", r) })
	return shape.Allows(text) && s.passes(string(text)) && !slices.ContainsFunc(hex, func(run string) bool { return len(run) >= shortestNativeID })
}
