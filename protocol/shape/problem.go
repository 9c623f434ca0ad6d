package shape

import (
	"slices"
	"strconv"
	"strings"
)

// maxProblems ends the reading of a document that is wrong all over.
const maxProblems = 100

// Code classifies a Problem. A kind of document may add its own.
type Code string

// The codes that any document may get.
const (
	Invalid           Code = "invalid"
	InvalidJSON       Code = "invalid_json"
	ObjectRequired    Code = "object_required"
	UnknownField      Code = "unknown_field"
	Required          Code = "required"
	Oversized         Code = "oversized"
	UnsupportedSchema Code = "unsupported-schema"
)

// Problem is a place and the rule that is broken there. Both come from the shape, never from the input.
type Problem struct {
	Field string `json:"field"`
	Code  Code   `json:"code"`
	Rule  string `json:"rule"`
}

// Problems is the error of a refused document, in the order that they were found.
type Problems []Problem

func (p Problems) Error() string {
	lines := make([]string, len(p))
	for i, problem := range p {
		lines[i] = problem.Field + ": " + string(problem.Code) + ": " + problem.Rule
	}
	return strings.Join(lines, "\n")
}

// Has reports whether a problem has this code.
func (p Problems) Has(code Code) bool {
	return slices.ContainsFunc(p, func(problem Problem) bool { return problem.Code == code })
}

// findings is what the places of one document share.
type findings struct {
	problems Problems
	unsound  map[string]bool // the places that hold no usable value; nil outside a Survey
	checking *node           // the object whose Check was called last
	present  uint64          // and its keys
}

func (f *findings) surveying() bool { return f.unsound != nil }

func (f *findings) full() bool { return len(f.problems) >= maxProblems && !f.surveying() }

// At is a place in a document, through which problems are reported.
type At struct {
	found  *findings
	parent *At
	key    string // empty for an item
	index  int
}

// Root returns the top of a document, whose name leads every path.
func Root(name string) *At { return &At{found: new(findings), key: name} }

// Key returns the place of a key of the shape. It is never given a key from the input.
func (a *At) Key(key string) *At { return &At{found: a.found, parent: a, key: key} }

// Index returns the place of an item.
func (a *At) Index(index int) *At { return &At{found: a.found, parent: a, index: index} }

func (a *At) String() string {
	switch {
	case a.parent == nil:
		return a.key
	case a.key == "":
		return a.parent.String() + "[" + strconv.Itoa(a.index) + "]"
	default:
		return a.parent.String() + "." + a.key
	}
}

// Require reports an Invalid problem unless holds, which it returns. The rule is fixed text, as in "must not be after observedAt".
func (a *At) Require(holds bool, rule string) bool { return a.RequireAs(holds, Invalid, rule) }

// RequireAs is Require with another code.
func (a *At) RequireAs(holds bool, code Code, rule string) bool {
	if holds || a.found.full() || !a.Sound() {
		return holds
	}
	a.found.problems = append(a.found.problems, Problem{Field: a.String(), Code: code, Rule: rule})
	if a.found.surveying() && slices.Contains([]Code{Invalid, InvalidJSON, ObjectRequired, Required}, code) {
		a.found.unsound[a.String()] = true
	}
	return false
}

// Sound reports whether a Survey found usable values at this place and at these keys of it. An unsound
// place takes no further problem, so a rule need only ask about the other places that it reads.
func (a *At) Sound(keys ...string) bool {
	if len(a.found.unsound) == 0 {
		return true
	}
	unsound := func(key string) bool { return a.found.unsound[a.Key(key).String()] }
	return !a.found.unsound[a.String()] && !slices.ContainsFunc(keys, unsound) && (a.parent == nil || a.parent.Sound())
}

// Has reports, within a Check, whether the text of the checked object has this key of its shape.
func (a *At) Has(key string) bool {
	return a.found.present&(1<<slices.IndexFunc(a.found.checking.fields, func(f field) bool { return f.key == key })) != 0
}

// Err returns the Problems of the whole document so far, or nil.
func (a *At) Err() error {
	if len(a.found.problems) == 0 {
		return nil
	}
	return a.found.problems
}

// Unique requires that no two items have one key.
func Unique[Item any, Key comparable](at *At, items []Item, code Code, rule string, keyOf func(Item) Key) {
	seen := make(map[Key]bool, len(items))
	for i, item := range items {
		key := keyOf(item)
		at.Index(i).RequireAs(!seen[key], code, rule)
		seen[key] = true
	}
}
