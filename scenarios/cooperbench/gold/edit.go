package gold

import (
	"slices"
	"strings"
)

// Edit is a change of one place in a file, with the lines around it that an edit tool needs to find it.
type Edit struct {
	At             int // the index of the first removed line, or of the line that the added ones go before
	Removed, Added []string
	Above, Below   []string
}

// Between returns the one edit that turns current into next.
func Between(current, next string) Edit {
	old, changed := Lines(current), Lines(next)
	top, bottom := 0, 0
	for top < min(len(old), len(changed)) && old[top] == changed[top] {
		top++
	}
	for top+bottom < min(len(old), len(changed)) && old[len(old)-1-bottom] == changed[len(changed)-1-bottom] {
		bottom++
	}
	end := len(old) - bottom
	edit := Edit{At: top, Removed: old[top:end], Added: changed[top : len(changed)-bottom]}
	for reach := 1; ; reach++ {
		edit.Above, edit.Below = old[max(0, top-reach):top], old[end:min(len(old), end+reach)]
		if quoted := edit.Old(); strings.Index(current, quoted) == strings.LastIndex(current, quoted) {
			return edit
		}
	}
}

// Old is the text to replace. It occurs once in the file.
func (e Edit) Old() string { return strings.Join(slices.Concat(e.Above, e.Removed, e.Below), "") }

// New is what replaces it.
func (e Edit) New() string { return strings.Join(slices.Concat(e.Above, e.Added, e.Below), "") }
