package shape

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"

	"ahub/protocol/codec"
)

const (
	maxKeys   = 64 // of an object, each with a bit
	unbounded = math.MaxFloat64
)

// errEnough ends a reading whose problems are reported.
var errEnough = errors.New("enough")

// Read decodes a document of at most maxBytes. It returns the zero T with Problems, or else data of its own.
func Read[T any](root *At, data []byte, maxBytes int) (T, error) {
	if root.RequireAs(len(data) <= maxBytes, Oversized, fmt.Sprintf("must have at most %d bytes", maxBytes)) {
		if document := decode[T](root, data); root.Err() == nil {
			return document, nil
		}
	}
	return *new(T), root.Err()
}

// Survey is Read for a format that lists every problem, and whose input the caller has bounded. It reads
// on past a list that is too long, and calls each Check whatever else is wrong. It returns what it could
// read, for further rules to see, and root.Err says whether that is a document.
func Survey[T any](root *At, data []byte) T {
	root.found.unsound = map[string]bool{}
	return decode[T](root, data)
}

func decode[T any](root *At, data []byte) (document T) {
	// Repeated keys are found by their bits, which is cheaper than the decoder's own table.
	in := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	err := nodeOf[T]().read(in, reflect.ValueOf(&document).Elem(), root)
	if err == nil {
		if _, err = in.ReadToken(); errors.Is(err, io.EOF) {
			err = nil
		} else {
			err = io.ErrUnexpectedEOF
		}
	}
	if err != nil && !errors.Is(err, errEnough) { // whose own text quotes the input
		root.found.problems = nil
		clear(root.found.unsound)
		root.RequireAs(false, InvalidJSON, "must be one JSON value in UTF-8, "+breakOf(data, in.InputOffset()))
	}
	return document
}

func breakOf(data []byte, offset int64) string {
	if len(bytes.TrimSpace(data)) == 0 {
		return "and is empty"
	}
	return fmt.Sprintf("which it stops being after byte %d, on line %d", offset, 1+bytes.Count(data[:offset], []byte("\n")))
}

// Write encodes a document, and refuses one that its own reader would.
func Write[T any](document T, read func([]byte) (T, error)) ([]byte, error) {
	data, err := codec.Marshal(document)
	if err != nil {
		return nil, Problems{{Field: "document", Code: Invalid, Rule: "must hold only finite numbers"}}
	}
	if _, err := read(data); err != nil {
		return nil, err
	}
	return data, nil
}

// read fills target, or reports why not and skips the value.
func (n *node) read(in *jsontext.Decoder, target reflect.Value, at *At) error {
	if at.found.full() {
		return errEnough
	}
	kind := in.PeekKind()
	if kind == 'n' && (n.nullable || n.isNull()) || n.of == reflect.TypeFor[Unread]() {
		return in.SkipValue()
	}
	if n.nullable {
		target.Set(reflect.New(n.of))
		target = target.Elem()
	}
	switch of := n.of.Kind(); {
	case of == reflect.Struct && kind == '{' && !n.isNull():
		return n.readObject(in, target, at)
	case of == reflect.Slice && kind == '[':
		return n.readArray(in, target, at)
	case of == reflect.String && kind == '"':
		token, err := in.ReadToken()
		if err == nil {
			target.SetString(token.String())
			n.checkString(target.String(), at)
		}
		return err
	case n.words != nil && kind == '"':
		token, err := in.ReadToken()
		if err == nil {
			target.SetInt(int64(-1 - slices.Index(n.words, token.String())))
			at.Require(target.Int() < 0, "must be a number, or "+strings.Join(n.words, " or "))
		}
		return err
	case of == reflect.Bool && (kind == 't' || kind == 'f'):
		target.SetBool(kind == 't')
		n.checkListed(target, at)
	case (target.CanInt() || target.CanFloat()) && kind == '0':
		literal, err := in.ReadValue()
		if err == nil {
			n.takeNumber(string(literal), target, at)
		}
		return err
	case of == reflect.Struct && !n.isNull():
		at.RequireAs(false, ObjectRequired, "must be "+n.noun())
	default:
		at.Require(false, "must be "+n.noun())
	}
	return in.SkipValue()
}

func (n *node) isNull() bool { return n.of == reflect.TypeFor[Null]() }

func (n *node) noun() string {
	if n.nullable {
		return "of type " + n.jsonType() + ", or null"
	}
	return "of type " + n.jsonType()
}

func (n *node) readObject(in *jsontext.Decoder, target reflect.Value, at *At) error {
	if _, err := in.ReadToken(); err != nil {
		return err
	}
	var present uint64
	before, next, member := len(at.found.problems), 0, at.Key("") // one place serves each key in turn
	for position := 1; in.PeekKind() != '}'; position++ {
		quoted, err := in.ReadValue()
		if err != nil {
			return err
		}
		if next = n.find(quoted, next); next < 0 || present&(1<<next) != 0 {
			at.RequireAs(next >= 0, UnknownField, fmt.Sprintf("must have no key but %s, and its key number %d is another", n.keys(), position))
			if next >= 0 {
				at.Key(n.fields[next].key).Require(false, "must be given once")
			}
			if err = in.SkipValue(); at.found.full() {
				return errEnough
			}
		} else {
			present, member.key = present|1<<next, n.fields[next].key
			err = n.fields[next].readInto(in, target, member)
		}
		if next++; err != nil {
			return err
		}
	}
	for i, f := range n.fields {
		if present&(1<<i) == 0 && !f.optional {
			at.Key(f.key).RequireAs(false, Required, "must be present")
		}
	}
	due := func() bool { return len(at.found.problems) == before || at.found.surveying() }
	if due() {
		n.checkConditions(target, present, at)
	}
	if n.checked && due() {
		at.found.checking, at.found.present = n, present
		target.Addr().Interface().(Checked).Check(at)
	}
	_, err := in.ReadToken()
	return err
}

// find looks first where a writer that keeps the shape's order has the key.
func (n *node) find(quoted []byte, expected int) int {
	if expected < len(n.fields) && string(quoted[1:len(quoted)-1]) == n.fields[expected].key {
		return expected
	}
	key, _ := jsontext.AppendUnquote(make([]byte, 0, 64), quoted) // the decoder has checked it
	return slices.IndexFunc(n.fields, func(f field) bool { return f.key == string(key) })
}

func (n *node) keys() string {
	var keys []string
	for _, f := range n.fields {
		keys = append(keys, f.key)
	}
	return strings.Join(keys, ", ")
}

func (f *field) readInto(in *jsontext.Decoder, object reflect.Value, at *At) error {
	target := object.FieldByIndex(f.index)
	if f.boxed {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	return f.read(in, target, at)
}

func (n *node) checkConditions(object reflect.Value, present uint64, at *At) {
	holds := func(c *condition) bool {
		return slices.Contains(c.values, literalOf(object.FieldByIndex(c.index))) != c.negated
	}
	for i, f := range n.fields {
		if f.when != nil && at.Sound(f.when.key) && holds(f.when) != (present&(1<<i) != 0) {
			at.Key(f.key).RequireAs(false, []Code{Required, UnknownField}[present>>i&1], "must be present exactly when "+f.when.String())
		}
		if f.set != nil && at.Sound(f.set.key) && present&(1<<i) != 0 && holds(f.set) == (literalOf(object.FieldByIndex(f.index)) == "null") {
			at.Key(f.key).Require(false, "must be other than null exactly when "+f.set.String())
		}
	}
}

// literalOf returns a value as a tag names it. No tag can name a string that reads null, or a container.
func literalOf(value reflect.Value) string {
	for value.Kind() == reflect.Pointer {
		value = value.Elem()
	}
	switch {
	case !value.IsValid():
		return "null"
	case value.Kind() == reflect.String && value.String() != "null":
		return value.String()
	case value.Kind() == reflect.Bool:
		return strconv.FormatBool(value.Bool())
	case value.CanInt():
		return strconv.FormatInt(value.Int(), 10)
	default:
		return " "
	}
}

func (n *node) readArray(in *jsontext.Decoder, target reflect.Value, at *At) error {
	if _, err := in.ReadToken(); err != nil {
		return err
	}
	target.Set(reflect.MakeSlice(n.of, 0, 0))
	for i := 0; in.PeekKind() != ']'; i++ {
		if float64(i) >= n.max {
			if err := n.skipSurplus(in, at); err != nil {
				return err
			}
			continue
		}
		target.Grow(1)
		target.SetLen(i + 1)
		if err := n.items.read(in, target.Index(i), at.Index(i)); err != nil {
			return err
		}
	}
	if float64(target.Len()) < n.min {
		at.Require(false, fmt.Sprintf("must have at least %.0f items", n.min))
	}
	_, err := in.ReadToken()
	return err
}

func (n *node) skipSurplus(in *jsontext.Decoder, at *At) error {
	rule := fmt.Sprintf("must have at most %.0f items", n.max)
	if at.found.surveying() {
		at.Require(false, rule)
		return in.SkipValue()
	}
	at.RequireAs(false, Oversized, rule)
	return errEnough
}

func (n *node) takeNumber(literal string, target reflect.Value, at *At) {
	number, err := strconv.ParseFloat(literal, 64)
	if err != nil || number < n.min || number > n.max || target.CanInt() && number != math.Trunc(number) {
		rule := fmt.Sprintf("must be %s, from %v", n.noun(), n.min)
		if n.max != unbounded {
			rule += fmt.Sprintf(" to %.0f", n.max)
		}
		at.Require(false, rule)
		return
	}
	if target.CanInt() {
		target.SetInt(int64(number))
	} else {
		target.SetFloat(number)
	}
	n.checkListed(target, at)
}

func (n *node) checkListed(value reflect.Value, at *At) {
	if n.oneOf != nil && !slices.Contains(n.oneOf, literalOf(value)) {
		at.Require(false, "must be "+strings.Join(n.oneOf, " or "))
	}
}

func (n *node) checkString(text string, at *At) {
	if n.oneOf != nil {
		n.checkListed(reflect.ValueOf(text), at)
		return
	}
	if n.min > 0 || float64(len(text)) > n.max {
		if units := float64(Length(text)); units < n.min || units > n.max {
			at.Require(false, fmt.Sprintf("must have %.0f to %.0f characters", n.min, n.max))
			return
		}
	}
	for _, pattern := range n.patterns {
		if !pattern.MatchString(text) {
			at.Require(false, "must match "+pattern.String())
			return
		}
	}
	if n.valid != nil && !n.valid(text) {
		at.Require(false, "must be "+n.means)
	}
}

// Length counts UTF-16 units, as the formats do.
func Length(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}
