// Package shape reads a JSON document strictly by its Go type, which is the one statement of its
// structure: the reader, the writer and the JSON Schema all follow from it.
//
// A struct is a closed object. Each key is required unless it has omitzero, and may be null if it is a
// pointer beyond that: *T is a nullable key, *T with omitzero an optional one, and **T with omitzero both.
// A number is not negative, and an int or int64 is whole and at most MaxInt. A field's tag adds rules:
//
//	shape:"min=1 max=256"    bounds a number, the items of a slice, or a string's UTF-16 units
//	shape:"is=fresh/stale"   lists the strings, numbers or booleans that it may be
//	shape:"when=status:read" has the key present exactly when a sibling has one of those values
//	shape:"set=reason:null"  has it other than null exactly then; "!null" is any value but null
//	shape:"optional"         lets an older document lack a key that is always written; see At.Has
//	pattern:"[a-z]+"         matches the whole of a string
//
// A string type states its own rules by being Ruled, and a struct its cross-field ones by being Checked.
package shape

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// MaxInt is the largest whole number that every JSON reader holds exactly.
const MaxInt = 1<<53 - 1

// Rule narrows a string type. A zero field says nothing.
type Rule struct {
	OneOf    []string
	Pattern  string // of the whole string, in what RE2 and ECMAScript share
	Min, Max int    // UTF-16 units
	// Valid decides what a schema cannot, and Means says what that is, as in "a real instant".
	Valid func(string) bool
	Means string
}

// Ruled is a string type with rules. Rule is called once, on the zero value.
type Ruled interface{ Rule() Rule }

// Worded is an integer type that may be a word instead: the first is read as -1, the second as -2.
type Worded interface{ Words() []string }

// Checked is a struct with rules between its fields. Read calls Check once its structure is sound.
type Checked interface{ Check(at *At) }

// Null is a key that is always null.
type Null struct{}

// MarshalJSON implements json.Marshaler.
func (Null) MarshalJSON() ([]byte, error) { return []byte("null"), nil }

// Unread is any value, for a reading that looks only at what is around it.
type Unread struct{}

// node is the compiled shape of a value.
type node struct {
	of       reflect.Type // without pointers
	nullable bool
	min, max float64
	oneOf    []string
	words    []string
	patterns []*regexp.Regexp
	valid    func(string) bool
	means    string
	items    *node
	fields   []field
	checked  bool
}

type field struct {
	*node
	key       string
	index     []int
	optional  bool
	boxed     bool // in a pointer that is nil when the key is absent
	when, set *condition
}

// condition is a test of a sibling's value.
type condition struct {
	key     string
	index   []int
	values  []string
	negated bool
}

// compiled is filled on first use, so that a program which reads no document pays nothing at its start.
var compiled sync.Map

func nodeOf[T any]() *node {
	of := reflect.TypeFor[T]()
	known, found := compiled.Load(of)
	if !found {
		known, _ = compiled.LoadOrStore(of, sync.OnceValue(func() *node { return compile(of, "") }))
	}
	return known.(func() *node)()
}

var patterns sync.Map

func wholeMatch(pattern string) *regexp.Regexp {
	known, _ := patterns.LoadOrStore(pattern, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")$") }))
	return known.(func() *regexp.Regexp)()
}

// compile panics on a type or tag that it cannot follow, which any test of that type shows.
func compile(of reflect.Type, tag reflect.StructTag) *node {
	n := &node{of: of, max: MaxInt}
	if of.Kind() == reflect.Pointer {
		n.of, n.nullable = of.Elem(), true
	}
	switch zero := reflect.New(n.of).Interface(); n.of.Kind() {
	case reflect.String:
		if ruled, has := zero.(Ruled); has {
			n.follow(ruled.Rule())
		}
	case reflect.Slice:
		n.items = compile(n.of.Elem(), "")
	case reflect.Struct:
		_, n.checked = zero.(Checked)
		n.fields = fieldsOf(n.of)
	case reflect.Float64:
		n.max = unbounded
	case reflect.Int, reflect.Int64:
		if worded, has := zero.(Worded); has {
			n.words = worded.Words()
		}
	case reflect.Bool:
	default:
		panic("shape: no document holds a " + of.String())
	}
	n.follow(Rule{Pattern: tag.Get("pattern")})
	for word := range strings.FieldsSeq(tag.Get("shape")) {
		switch name, value, _ := strings.Cut(word, "="); name {
		case "min":
			n.min = must(strconv.ParseFloat(value, 64))
		case "max":
			n.max = must(strconv.ParseFloat(value, 64))
		case "is":
			n.oneOf = strings.Split(value, "/")
		case "when", "set", "optional":
		default:
			panic("shape: unknown tag " + word)
		}
	}
	return n
}

func (n *node) follow(rule Rule) {
	if rule.Pattern != "" {
		n.patterns = append(n.patterns, wholeMatch(rule.Pattern))
	}
	if rule.Max > 0 {
		n.max = float64(rule.Max)
	}
	if rule.OneOf != nil {
		n.oneOf = rule.OneOf
	}
	if rule.Valid != nil {
		n.valid, n.means = rule.Valid, rule.Means
	}
	n.min = max(n.min, float64(rule.Min))
}

func fieldsOf(of reflect.Type) (fields []field) {
	for _, member := range reflect.VisibleFields(of) {
		key, options, _ := strings.Cut(member.Tag.Get("json"), ",")
		if member.Anonymous && key == "" || !member.IsExported() {
			continue
		}
		f := field{key: key, index: member.Index, optional: options == "omitzero", when: conditionOf(member.Tag, "when="), set: conditionOf(member.Tag, "set=")}
		if f.boxed = f.optional && member.Type.Kind() == reflect.Pointer; f.boxed {
			member.Type = member.Type.Elem()
		}
		f.optional = f.optional || slices.Contains(strings.Fields(member.Tag.Get("shape")), "optional")
		f.node = compile(member.Type, member.Tag)
		fields = append(fields, f)
	}
	for _, f := range fields {
		for _, c := range []*condition{f.when, f.set} {
			sibling := slices.IndexFunc(fields, func(other field) bool { return c != nil && other.key == c.key })
			if f.key == "" || len(fields) > maxKeys || c != nil && sibling < 0 {
				panic("shape: " + of.String() + " has too many keys, a field without one, or a condition on none")
			}
			if c != nil {
				c.index = fields[sibling].index
			}
		}
	}
	return fields
}

func conditionOf(tag reflect.StructTag, name string) *condition {
	for word := range strings.FieldsSeq(tag.Get("shape")) {
		if test, found := strings.CutPrefix(word, name); found {
			key, values, _ := strings.Cut(test, ":")
			values, negated := strings.CutPrefix(values, "!")
			return &condition{key: key, values: strings.Split(values, "/"), negated: negated}
		}
	}
	return nil
}

func (c *condition) String() string {
	if c.negated {
		return c.key + " is not " + strings.Join(c.values, " or ")
	}
	return c.key + " is " + strings.Join(c.values, " or ")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
