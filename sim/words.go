package sim

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"ahub/protocol/envelope"
	"ahub/protocol/spelling"
)

// words is what is left of a line of a scenario file. It keeps the first error.
type words struct {
	left []string
	err  error
}

func (w *words) failf(format string, args ...any) {
	if w.err == nil {
		w.err = fmt.Errorf(format, args...)
	}
}

// next returns "" past the end. No valid word is long enough to be clipped.
func (w *words) next() (word string) {
	if len(w.left) > 0 {
		word, w.left = envelope.Clip(w.left[0], 80), w.left[1:]
	}
	return word
}

func (w *words) choose(what string, choices ...string) string {
	word := w.next()
	if i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, word) }); i >= 0 {
		return choices[i]
	}
	switch listed := strings.Join(choices, ", "); {
	case len(choices) == 0:
		w.failf("%q cannot be %s, since there is none", word, what)
	case word == "":
		w.failf("%s is missing; add one of: %s", what, listed)
	default:
		w.failf("%q cannot be %s; the nearest is %s, or choose from: %s", word, what, spelling.Nearest(choices, word), listed)
	}
	return ""
}

// options yields the rest of the line. After an option that ends in "=", the next word is its value.
func (w *words) options(known ...string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var given []string
		for len(w.left) > 0 && w.err == nil {
			if name, value, ok := strings.Cut(w.left[0], "="); ok {
				w.left = slices.Replace(w.left, 0, 1, name+"=", value)
			}
			option := w.choose("an option here", known...)
			if slices.Contains(given, option) {
				w.failf("%s is given twice; keep one", option)
			}
			if given = append(given, option); w.err == nil && !yield(option) {
				return
			}
		}
	}
}

func (w *words) duration(least, most time.Duration) time.Duration {
	word := w.next()
	d, err := time.ParseDuration(strings.ToLower(word))
	if err != nil || d < least || d > most || d%time.Millisecond != 0 {
		w.failf("%q is no time from %v to %v in whole milliseconds; write one like 2.5s", word, least, most)
	}
	return d
}

func (w *words) number(most int) int {
	word := w.next()
	n, err := strconv.Atoi(word)
	if err != nil || n < 0 || n > most {
		w.failf("%q is no whole number from 0 to %d; write one like 2", word, most)
	}
	return n
}

func (w *words) fraction(most float64) float64 {
	word := w.next()
	x, err := strconv.ParseFloat(word, 64)
	if within := x >= 0 && x <= most; err != nil || !within {
		w.failf("%q is no number from 0 to %v; write one like 0.1", word, most)
	}
	return x
}
