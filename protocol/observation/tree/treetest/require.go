package treetest

import (
	"errors"
	"flag"
	"strings"
	"testing"

	"ahub/protocol/shape"
	"ahub/protocol/shape/shapetest"
)

// Main runs a package's tests with a fixed seed for rapid, which -rapid.seed overrides.
func Main(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

// RequireComesBack requires that a document is written, and written the same after it is read.
func RequireComesBack[T any](t shapetest.Failer, document T, read func([]byte) (T, error)) {
	t.Helper()
	data, err := shape.Write(document, read)
	if err != nil {
		t.Fatalf("not written: %v", err)
	}
	if again, err := shape.Write(shapetest.RoundTrip(t, data, read), read); string(again) != string(data) {
		t.Fatalf("%s\ncame back as\n%s\n%v", data, again, err)
	}
}

// RequireStopsEarly requires that too many bytes, and too many rows after opening, are oversized.
// Each input ends in what is no JSON, which a reader that went on would report.
func RequireStopsEarly[T any](t *testing.T, read func([]byte) (T, error), opening string, maxBytes int) {
	t.Helper()
	for _, text := range []string{strings.Repeat("!", maxBytes+1), opening + strings.Repeat("{},", 100_000) + "!"} {
		data := []byte(text)
		var err error
		allocations := testing.AllocsPerRun(1, func() { _, err = read(data) })
		if problems, _ := errors.AsType[shape.Problems](err); len(problems) == 0 || problems[0].Code != shape.Oversized || allocations > 5000 {
			t.Errorf("%.20s gives %v after %.0f allocations", text, err, allocations)
		}
	}
}

// Refusals are lists of edits, each after a part of the first problem that they cause.
type Refusals [][]string

// Require makes each list of edits into a document, which read must refuse with that code and problem first.
func Require[T any](t *testing.T, read func([]byte) (T, error), code shape.Code, edited func(edits ...string) string, refusals Refusals) {
	t.Helper()
	if _, err := read([]byte(edited())); err != nil {
		t.Fatalf("refused before any edit: %v", err)
	}
	for _, refusal := range refusals {
		_, err := read([]byte(edited(refusal[1:]...)))
		if problems, _ := errors.AsType[shape.Problems](err); len(problems) == 0 || problems[0].Code != code ||
			!strings.Contains(problems[0].Field+": "+problems[0].Rule, refusal[0]) {
			t.Errorf("%.300q gives %.300v, want %s", refusal, err, code)
		}
	}
}
