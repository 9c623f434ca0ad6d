package oracle

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"ahub/protocol/envelope"
)

const factLineChars = 240

func lines(text string) (all []string) {
	for line := range strings.Lines(text) {
		all = append(all, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	return all
}

// tally says how many more of each line there are than before. Counting needs no diff, so it
// cannot share a fault with the hub's.
type tally map[string]int

func difference(before, after string) tally {
	t := tally{}
	for _, line := range lines(after) {
		t[line]++
	}
	for _, line := range lines(before) {
		t[line]--
	}
	maps.DeleteFunc(t, func(_ string, n int) bool { return n == 0 })
	return t
}

func (t tally) add(other tally) {
	for line, n := range other {
		t[line] += n
	}
}

func (t tally) sorted() []string { return slices.Sorted(maps.Keys(t)) }

// cut returns a line as a fact shows it, after its sign.
func cut(line string) string { return envelope.Clip("+"+line, factLineChars)[1:] }

func sameSign(a, b int) bool { return a*b > 0 }

func hasWord(line string) bool {
	return strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// dense is a text without its white space, a change of which loses nothing.
type dense string

func densely(text string) dense {
	return dense(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' }), ""))
}

func (d dense) has(line string) bool { return strings.Contains(string(d), string(densely(line))) }
