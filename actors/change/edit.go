package change

import (
	"fmt"
	"slices"
	"strings"

	"ahub/protocol/control"
	"ahub/protocol/record"
)

// Same reports whether two texts differ at most in a final line feed, which edit tools add.
func Same(a, b string) bool { return strings.TrimSuffix(a, "\n") == strings.TrimSuffix(b, "\n") }

// Apply returns what edit makes of text, if it applies there without doubt.
func Apply(text string, edit control.Edit) (string, bool) {
	switch {
	case edit.Deleted:
		return "", true
	case edit.Content != nil:
		return LF(*edit.Content), true
	case edit.Diff != "":
		return patch(text, parse(edit.Diff))
	}
	for _, r := range edit.Replace {
		old, fresh := LF(r.Old), LF(r.New)
		// An empty Old occurs once in an empty text, which is how an edit tool creates a file.
		if count := strings.Count(text, old); count == 0 || count > 1 && (!r.All || old == "") {
			return "", false
		}
		text = strings.ReplaceAll(text, old, fresh)
	}
	return text, len(edit.Replace) > 0
}

// Unapply returns the text that a patch turned into text.
func Unapply(text string, edit control.Edit) (string, bool) {
	hunks, shift := parse(edit.Diff), 0
	for i, h := range hunks {
		hunks[i] = record.Hunk{Line: h.Line + shift, Old: h.New, New: h.Old}
		shift += len(h.New) - len(h.Old)
	}
	return patch(text, hunks)
}

// Quotes reports whether an edit spells out what it removes, so that its author has seen that.
func Quotes(edit control.Edit) bool { return edit.Content == nil && !edit.Deleted }

// parse reads unified hunks. Their context goes into both Old and New.
func parse(diff string) (hunks []record.Hunk) {
	for _, line := range split(LF(diff)) {
		if strings.HasPrefix(line, "@@") {
			hunks = append(hunks, record.Hunk{})
			_, _ = fmt.Sscanf(line, "@@ -%d", &hunks[len(hunks)-1].Line) // only a hint
		} else if len(hunks) > 0 && line != "" {
			h := &hunks[len(hunks)-1]
			if line[0] == ' ' || line[0] == '-' {
				h.Old = append(h.Old, line[1:])
			}
			if line[0] == ' ' || line[0] == '+' {
				h.New = append(h.New, line[1:])
			}
		}
	}
	return hunks
}

func patch(text string, hunks []record.Hunk) (string, bool) {
	lines, shift := split(text), 0
	for _, h := range hunks {
		at := max(0, h.Line-1+shift)
		if !standsAt(lines, h.Old, at) {
			if at = onlyPlace(lines, h.Old); at < 0 {
				return "", false
			}
		}
		lines = slices.Replace(lines, at, at+len(h.Old), h.New...)
		shift += len(h.New) - len(h.Old)
	}
	return join(lines), len(hunks) > 0
}

func standsAt(lines, block []string, at int) bool {
	return at <= len(lines)-len(block) && slices.Equal(lines[at:at+len(block)], block)
}

// onlyPlace returns where block stands in lines, or -1 unless that is exactly once.
func onlyPlace(lines, block []string) int {
	found := -1
	for at := 0; at+len(block) <= len(lines); at++ {
		if standsAt(lines, block, at) {
			if found >= 0 {
				return -1
			}
			found = at
		}
	}
	return found
}

// Replay makes again those of an owner's hunks that lead to the lost lines, and those that went on
// from a line so brought back. It succeeds if that brings back all of lost.
func Replay(text string, hunks []record.Hunk, lost []string) (string, bool) {
	lines, original := split(text), Squeeze(text)
	leads := leadingTo(original, hunks, lost)
	for i, h := range hunks {
		needed := leads[i] && len(Missing(Squeeze(join(lines)), h.New)) > 0
		// Others may have changed the context since, so less and less of it is asked for.
		for _, width := range [][2]int{{2, 2}, {1, 1}, {2, 0}, {0, 2}, {1, 0}, {0, 1}} {
			before, after := h.Before[max(0, len(h.Before)-width[0]):], h.After[:min(len(h.After), width[1])]
			block := slices.Concat(before, h.Old, after)
			if at := onlyPlace(lines, block); at >= 0 && (needed || len(Missing(original, block)) > 0) {
				lines = slices.Replace(lines, at+len(before), at+len(before)+len(h.Old), h.New...)
				break
			}
		}
	}
	text = join(lines)
	return text, len(Missing(Squeeze(text), lost)) == 0
}

// leadingTo marks the hunks that write a lost line, or an earlier form of one, that text lacks.
func leadingTo(text Squeezed, hunks []record.Hunk, lost []string) []bool {
	leads, wanted := make([]bool, len(hunks)), Missing(text, lost)
	for i, h := range slices.Backward(hunks) {
		if leads[i] = slices.ContainsFunc(h.New, func(line string) bool { return slices.Contains(wanted, line) }); leads[i] {
			wanted = append(wanted, Missing(text, h.Old)...)
		}
	}
	return leads
}
