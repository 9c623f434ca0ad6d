// Package spelling reads the files that people write by hand, and matches the names typed in them.
package spelling

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes is the size of the largest settings file that is read.
const MaxFileBytes = 1 << 20

// Text returns a file's content as UTF-8, without a byte order mark.
func Text(name string, data []byte) ([]byte, error) {
	if len(data) > MaxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d bytes; check that it is the right file", name, MaxFileBytes)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; save it as UTF-8", name, err)
	}
	return text, nil
}

// Unmarked is Text for a stream. It leaves bytes that are not UTF-8 as they are, for a strict reader to refuse.
func Unmarked(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Garbled reports whether a piece of Text stood for bytes that were not UTF-8.
func Garbled(text string) bool { return strings.ContainsRune(text, '\uFFFD') }

// Fold makes batch_ms, batchMs and BATCH-MS one name.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// Find returns the one of known that typed is a spelling of.
func Find[Name ~string](known []Name, typed string) (Name, bool) {
	for _, name := range known {
		if Fold(string(name)) == Fold(typed) {
			return name, true
		}
	}
	return "", false
}

// Nearest returns the dotted key most like typed. It also compares the last parts alone, to find
// a key that was put in the wrong block.
func Nearest(known []string, typed string) string {
	last := func(key string) string { return Fold(key[strings.LastIndex(key, ".")+1:]) }
	distance := func(key string) (closest, whole int) {
		whole = levenshtein.ComputeDistance(Fold(typed), Fold(key))
		return min(whole, 1+levenshtein.ComputeDistance(last(typed), last(key))), whole
	}
	return slices.MinFunc(known, func(a, b string) int {
		closestA, wholeA := distance(a)
		closestB, wholeB := distance(b)
		return slices.Compare([]int{closestA, wholeA}, []int{closestB, wholeB})
	})
}
