// Package overlap tells whether the paths that tasks name can mean the same file. A path is
// relative to the project's root, and is a file, a directory or a glob.
package overlap

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const wildcards = "*?[{"

// Relative returns a path in the form that tasks keep: clean, and relative if it lies below root.
func Relative(root, name string) string {
	name = path.Clean(name)
	if name == root {
		return "."
	}
	return strings.TrimPrefix(name, strings.TrimSuffix(root, "/")+"/")
}

// Shared returns what our paths have in common with theirs: of each pair that meets, the narrower.
func Shared(ours []string, theirs ...[]string) (shared []string) {
	for _, a := range ours {
		for _, list := range theirs {
			for _, b := range list {
				if Meet(a, b) && !slices.Contains(shared, narrowerOf(a, b)) {
					shared = append(shared, narrowerOf(a, b))
				}
			}
		}
	}
	return shared
}

func narrowerOf(a, b string) string {
	if a == "." || literalLength(b) > literalLength(a) {
		return b
	}
	return a
}

func literalLength(name string) int {
	if wild := strings.IndexAny(name, wildcards); wild >= 0 {
		return wild
	}
	return len(name)
}

// Claims reports whether any of paths takes in file.
func Claims(paths []string, file string) bool {
	return slices.ContainsFunc(paths, func(claim string) bool { return Meet(claim, file) })
}

// Meet reports whether some file could be named by both a and b. Between two globs it errs toward yes.
func Meet(a, b string) bool {
	switch {
	case a == b || a == "." || b == "." || contains(a, b) || contains(b, a):
		return true
	case !strings.ContainsAny(a, wildcards) && !strings.ContainsAny(b, wildcards):
		return false
	case doublestar.MatchUnvalidated(a, b) || doublestar.MatchUnvalidated(b, a): // braces may hold a slash
		return true
	}
	return segmentsMeet(segments(a), segments(b))
}

func contains(dir, name string) bool {
	return len(name) > len(dir) && name[len(dir)] == '/' && name[:len(dir)] == dir
}

// segments splits a path. One that does not end in a file's name takes in all below it.
func segments(name string) []string {
	parts := strings.Split(name, "/")
	if last := parts[len(parts)-1]; !strings.Contains(strings.TrimPrefix(last, "."), ".") {
		parts = append(parts, "**")
	}
	return parts
}

// segmentsMeet walks both patterns at once. reached[j] says that a's segments so far and the
// first j of b can name the same directory.
func segmentsMeet(a, b []string) bool {
	reached := make([]bool, len(b)+1)
	reached[0] = true
	for i := 0; ; i++ {
		anyDepth := i < len(a) && a[i] == "**"
		for j := range b {
			reached[j+1] = reached[j+1] || reached[j] && (anyDepth || b[j] == "**")
		}
		if i == len(a) {
			return reached[len(b)]
		}
		if anyDepth {
			continue
		}
		next := make([]bool, len(reached))
		for j := range b {
			if reached[j] && b[j] == "**" {
				next[j] = true
			} else if reached[j] && namesMeet(a[i], b[j]) {
				next[j+1] = true
			}
		}
		reached = next
	}
}

func namesMeet(a, b string) bool {
	if a == b || doublestar.MatchUnvalidated(a, b) || doublestar.MatchUnvalidated(b, a) {
		return true
	}
	if !strings.ContainsAny(a, wildcards) || !strings.ContainsAny(b, wildcards) {
		return false
	}
	headA, headB := a[:literalLength(a)], b[:literalLength(b)]
	tailA, tailB := a[strings.LastIndexAny(a, "*?]}")+1:], b[strings.LastIndexAny(b, "*?]}")+1:]
	return (strings.HasPrefix(headA, headB) || strings.HasPrefix(headB, headA)) &&
		(strings.HasSuffix(tailA, tailB) || strings.HasSuffix(tailB, tailA))
}
