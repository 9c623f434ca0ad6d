// Package change is the pure logic of text changes: diffs, the effect of an edit, and whether
// lines are still there. Its texts have LF line endings.
package change

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"ahub/protocol/record"
)

const contextLines = 2

// LF returns text with LF line endings.
func LF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func split(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

func join(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// Diff returns the hunks that turn a into b. Its cost follows the span of the change, not the texts.
func Diff(a, b string) (hunks []record.Hunk) {
	head, tail := commonEnds(a, b)
	from, to := split(a[head:len(a)-tail]), split(b[head:len(b)-tail])
	skipped := strings.Count(a[:head], "\n")
	for _, d := range lcs.DiffLines(from, to) {
		hunks = append(hunks, record.Hunk{
			Line: skipped + d.Start + 1, Old: from[d.Start:d.End], New: to[d.ReplStart:d.ReplEnd],
			// Context from b before and from a after is what stands there when hunks apply in order.
			Before: to[max(0, d.ReplStart-contextLines):d.ReplStart], After: from[d.End:min(len(from), d.End+contextLines)],
		})
	}
	return hunks
}

// commonEnds returns how many bytes of whole lines a and b share at each end, short of the context.
func commonEnds(a, b string) (head, tail int) {
	const stride = 256
	shortest := min(len(a), len(b))
	for _, step := range []int{stride, 1} {
		for head+step <= shortest && a[head:head+step] == b[head:head+step] {
			head += step
		}
	}
	head = strings.LastIndexByte(a[:head], '\n') + 1
	for _, step := range []int{stride, 1} {
		for head+tail+step <= shortest && a[len(a)-tail-step:len(a)-tail] == b[len(b)-tail-step:len(b)-tail] {
			tail += step
		}
	}
	for range contextLines {
		head = strings.LastIndexByte(a[:max(0, head-1)], '\n') + 1
	}
	for range contextLines + 1 { // the first cut ends the line that the change is in
		_, rest, _ := strings.Cut(a[len(a)-tail:], "\n")
		tail = len(rest)
	}
	return head, tail
}

// Format writes hunks as a unified diff does.
func Format(hunks []record.Hunk) string {
	var out strings.Builder
	for _, h := range hunks {
		start, context := h.Line-len(h.Before), len(h.Before)+len(h.After)
		fmt.Fprintf(&out, "@@ -%d,%d +%d,%d @@\n", max(0, start), context+len(h.Old), max(1, start), context+len(h.New))
		for i, lines := range [][]string{h.Before, h.Old, h.New, h.After} {
			for _, line := range lines {
				out.WriteString(" -+ "[i:i+1] + line + "\n")
			}
		}
	}
	return out.String()
}
