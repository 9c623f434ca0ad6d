package routing

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"ahub/protocol/spelling"
)

// maxPatterns bounds the work of screening, which every proposal waits for.
const maxPatterns = 1000

var (
	aboutPII = regexp.MustCompile(`(?i)pii|pat+er?n`)
	// patternsLine matches up to the value of a key that holds patterns, or seems meant to.
	patternsLine = regexp.MustCompile(`(?im)^[^#\n]*?(?:pii[_-]?\w+|pat+er?n\w*)["']?[ \t]*[=:]?`)
	doubledClass = regexp.MustCompile(`\\\\[bdsw]`)
)

// doubt is an error that leaves open which patterns a file asks for.
type doubt struct{ error }

// patterns never quotes one in an error: agents see errors, and a pattern may be a person's name.
func (r *reader) patterns(e entry) error {
	if len(e.texts) > maxPatterns {
		return r.errorf(e.line, "there are more than %d PII patterns; join some with |", maxPatterns)
	}
	r.policy.PII = nil
	for i, pattern := range e.texts {
		compiled, fault := compile(pattern)
		if fault != "" {
			return r.errorf(pattern.line, "PII pattern %d %s", i+1, fault)
		}
		if doubledClass.MatchString(pattern.value) {
			r.warnf(pattern.line, `PII pattern %d looks for a backslash itself; in single quotes, write \d and not \\d`, i+1)
		}
		r.policy.PII = append(r.policy.PII, compiled)
	}
	return nil
}

func compile(pattern text) (compiled *regexp.Regexp, fault string) {
	compiled, err := regexp.Compile(pattern.value)
	if invalid, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, "does not compile: " + invalid.Code.String() + "; use RE2 syntax, which has no lookaround or backreferences"
	}
	switch {
	case pattern.escaped && strings.ContainsRune(pattern.value, '\b'):
		return nil, `is in double quotes, where \b means a backspace; put it in single quotes`
	case spelling.Garbled(pattern.value):
		return nil, "is not UTF-8; save the file as UTF-8"
	case err != nil || compiled.MatchString(""):
		return nil, "matches empty text, so every task would be PII; correct or remove it"
	}
	return compiled, ""
}

// Despite returns the policy that stays in force when Parse has refused a newer file. It is
// marked Unscreened unless every pattern that the file seems to ask for is in force already.
func (p *Policy) Despite(data []byte, refusal error) *Policy {
	kept := *p
	_, doubtful := errors.AsType[doubt](refusal)
	if kept.Unscreened = ""; doubtful || !p.covers(data) {
		kept.Unscreened = refusal.Error()
	}
	return &kept
}

// covers reads each list of patterns by itself, since the rest of the file may not be TOML.
func (p *Policy) covers(data []byte) bool {
	source, err := spelling.Text("", data)
	if err != nil {
		return false
	}
	absent := func(wanted text) bool {
		return !slices.ContainsFunc(p.PII, func(pattern *regexp.Regexp) bool { return pattern.String() == wanted.value })
	}
	for _, match := range patternsLine.FindAllIndex(source, -1) {
		d := newDocument(append([]byte("patterns ="), source[match[1]:]...))
		if !d.parser.NextExpression() {
			return false
		}
		d.add(nil, d.parser.Expression())
		if slices.ContainsFunc(d.entries, func(e entry) bool { return e.other || slices.ContainsFunc(e.texts, absent) }) {
			return false
		}
	}
	return true
}
