package change_test

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ahub/actors/change"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

func TestADiffAppliesBothWays(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "b\n", "ab\n", "\n", strings.Repeat("long", 80) + "\n"}), 1, 12),
		func(lines []string) string { return strings.Join(lines, "") })
	rapid.Check(t, func(t *rapid.T) {
		a, b := text.Draw(t, "a"), text.Draw(t, "b")
		got := a
		for _, hunk := range change.Diff(a, b) {
			// Each hunk's line is of a, and they apply in order.
			hunk.Line += strings.Count(got, "\n") - strings.Count(a, "\n")
			edit := control.Edit{Diff: change.Format(append(change.Diff("", ""), hunk))}
			next, applied := change.Apply(got, edit)
			if back, _ := change.Unapply(next, edit); !applied || back != got {
				t.Fatalf("%q on %q gave %q, and back %q", edit.Diff, got, next, back)
			}
			got = next
		}
		if got != b {
			t.Fatalf("got %q", got)
		}
	})
}

func TestOneChangedLineIsOneLine(t *testing.T) {
	before := change.LF(strings.Repeat("same\r\n", 1000) + "old\r\n" + strings.Repeat("same\r\n", 1000))
	got := change.Format(change.Diff(before, strings.Replace(before, "old", "new", 1)))
	if got != "@@ -999,5 +999,5 @@\n same\n same\n-old\n+new\n same\n same\n" {
		t.Errorf("got %q", got)
	}
}

func TestAReplacementMustBeUnambiguous(t *testing.T) {
	edit := control.Edit{Replace: []control.Replacement{{Old: "a", New: "b"}}}
	if _, applied := change.Apply("a a", edit); applied {
		t.Error("it applied at two places")
	}
	edit.Replace[0].All = true
	if got, _ := change.Apply("a a", edit); got != "b b" {
		t.Errorf("got %q", got)
	}
}

func TestReplay(t *testing.T) {
	const base, first, second = "one\ntwo\nthree\nfour\n", "one\ntwo\nmine\nthree\nfour\n", "one\ntwo\nmine, better\nthree\nfour\n"
	hunks, lost := append(change.Diff(base, first), change.Diff(first, second)...), []string{"mine, better"}
	if got, clean := change.Replay("theirs\ntwo\nthree\nfour\n", hunks, lost); !clean || got != "theirs\ntwo\nmine, better\nthree\nfour\n" {
		t.Errorf("got %q, %v", got, clean)
	}
	if got, clean := change.Replay("nothing\nlike it\n", hunks, lost); clean {
		t.Errorf("got %q", got)
	}
	if got, clean := change.Replay("", change.Diff("", second), lost); !clean || got != second {
		t.Errorf("a deleted file came back as %q", got)
	}
}

func TestReplayEndsWithWhatTheOwnerLastHad(t *testing.T) {
	const check, top, end = "if err != nil {\nreturn err\n}\n", "one\ntwo\n", "three\nfour\n"
	for what, c := range map[string]struct {
		versions []string
		stale    int
		lost     string
	}{
		"a line that it had replaced stays away": {
			[]string{top + end, top + "draft\n" + end, top + "final\n" + end, top + "final\n" + end + "mine\n"}, 2, "mine",
		},
		"a line that it had deleted stays away": {
			[]string{top + end, top + "mine\ndebug\n" + end, top + "mine\n" + end}, 0, "mine",
		},
		"lines that the file also has elsewhere come back": {
			[]string{check + top + end, check + top + "mine\n" + end, check + top + "mine\n" + check + end}, 0, "mine",
		},
	} {
		var hunks []record.Hunk
		for i, version := range c.versions[1:] {
			hunks = append(hunks, change.Diff(c.versions[i], version)...)
		}
		if got, clean := change.Replay(c.versions[c.stale], hunks, []string{c.lost}); !clean || got != c.versions[len(c.versions)-1] {
			t.Errorf("%s: got %q, %v", what, got, clean)
		}
	}
}

func TestLinesSurviveAFormatter(t *testing.T) {
	if !change.Squeeze("call(\n\ta,\n\tb)\n").Has("  call(a, b)") {
		t.Error("a wrapped line counts as lost")
	}
}
