package change_test

import (
	"slices"
	"strings"
	"testing"

	"ahub/actors/change"
	"ahub/protocol/control"
)

func FuzzAPatchKeepsTheLinesThatItDoesNotName(f *testing.F) {
	f.Add("a\nb\nc\n", "@@ -2,1 +2,1 @@\n-b\n+B\n")
	f.Add("a\nb\n", "@@ -9223372036854775807 @@\n a\n-b\n")
	f.Fuzz(func(t *testing.T, text, diff string) {
		edit := control.Edit{Diff: diff}
		for _, apply := range []func(string, control.Edit) (string, bool){change.Apply, change.Unapply} {
			got, applied := apply(text, edit)
			for line := range strings.SplitSeq(text, "\n") {
				if applied && !strings.Contains(diff, line) && !strings.Contains(got, line) {
					t.Fatalf("%q is gone from %q", line, got)
				}
			}
		}
	})
}

func FuzzTheHunksOfADiffGiveTheLaterText(f *testing.F) {
	f.Add("a\nb\nc\nd\ne\nf", "a\nb\nc\nD\ne\nf\n")
	f.Fuzz(func(t *testing.T, a, b string) {
		lines := func(text string) (all []string) {
			for line := range strings.Lines(text) {
				all = append(all, strings.TrimSuffix(line, "\n"))
			}
			return all
		}
		got := lines(a)
		for _, hunk := range slices.Backward(change.Diff(a, b)) {
			got = slices.Replace(got, hunk.Line-1, hunk.Line-1+len(hunk.Old), hunk.New...)
		}
		if !slices.Equal(got, lines(b)) {
			t.Fatalf("got %q", got)
		}
	})
}
