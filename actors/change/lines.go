package change

import (
	"slices"
	"strings"
	"unicode"
)

// Squeezed is a text without its white space. A line that is found in it has survived any move
// within the file, and any formatter's indenting and wrapping.
type Squeezed string

// Squeeze takes the white space out of text.
func Squeeze(text string) Squeezed {
	kept := make([]byte, 0, len(text))
	for i := range len(text) {
		if text[i] > ' ' {
			kept = append(kept, text[i])
		}
	}
	return Squeezed(kept)
}

// Has reports whether line is in the text.
func (s Squeezed) Has(line string) bool { return strings.Contains(string(s), string(Squeeze(line))) }

// Missing returns the lines that text does not have.
func Missing(text Squeezed, lines []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), text.Has)
}

// Telling returns the lines that can be told from others, which a lone brace cannot.
func Telling(lines []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		return !strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	})
}
