package envelope

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clip shortens text to at most limit code points, and marks a cut with an ellipsis.
func Clip(text string, limit int) string {
	if len(text) <= limit || utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:limit-1]) + "…"
}

// OneLine replaces each run of white space in text with one space.
func OneLine(text string) string {
	return strings.Join(strings.Fields(text), " ")
}

// Printable spells out the characters that a terminal would obey or that reorder what it shows.
// Line feeds and tabs stay.
func Printable(text string) string {
	plain := 0
	for plain < len(text) && text[plain]-' ' <= '~'-' ' { // most text is all printable ASCII
		plain++
	}
	if !strings.ContainsFunc(text[plain:], steersTerminal) {
		return text
	}
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if steersTerminal(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func steersTerminal(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' && r != '\n' && r != '\t' || r == unicode.MaxASCII
	}
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}
