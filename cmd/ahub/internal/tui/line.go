package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ahub/protocol/envelope"
)

// line is the message being typed. Charm's own text input searches PATH for clipboard tools at
// init, which every ahub command would pay for.
type line struct {
	text   []rune
	cursor int
	sent   string // its text when Enter was last pressed
}

func (l *line) insert(text string) {
	added := []rune(envelope.Printable(strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ", "\t", " ").Replace(text)))
	l.text = slices.Insert(l.text, l.cursor, added...)
	l.cursor += len(added)
}

func (l *line) eraseFrom(start int) {
	l.text, l.cursor = slices.Delete(l.text, start, l.cursor), start
}

func (l *line) edit(key tea.KeyPressMsg) {
	switch key.String() {
	case "left":
		l.cursor = max(0, l.cursor-1)
	case "right":
		l.cursor = min(len(l.text), l.cursor+1)
	case "home", "ctrl+a":
		l.cursor = 0
	case "end", "ctrl+e":
		l.cursor = len(l.text)
	case "backspace":
		l.eraseFrom(max(0, l.cursor-1))
	case "delete":
		l.text = slices.Delete(l.text, l.cursor, min(len(l.text), l.cursor+1))
	case "ctrl+u":
		l.eraseFrom(0)
	case "ctrl+w":
		before := strings.TrimRight(string(l.text[:l.cursor]), " ")
		l.eraseFrom(len([]rune(before[:strings.LastIndex(before, " ")+1])))
	default:
		l.insert(key.Text)
	}
}

func (l *line) markSent() string {
	l.sent = string(l.text)
	return l.sent
}

// dropSent keeps what was typed while the hub answered.
func (l *line) dropSent() {
	l.text = []rune(strings.TrimPrefix(string(l.text), l.sent))
	l.cursor = len(l.text)
}

// view returns the part around the cursor that fits, and the cursor's column in it.
func (l *line) view(width int) (string, int) {
	column := ansi.StringWidth(string(l.text[:l.cursor]))
	hidden := max(0, column-width+1)
	return ansi.Cut(string(l.text), hidden, hidden+width), column - hidden
}
