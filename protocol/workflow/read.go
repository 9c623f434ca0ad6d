package workflow

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"ahub/protocol/shape"
)

// The limits of every document and source. Input beyond one has UnsafeInput as its only problem.
const (
	MaxBytes  = 1 << 20
	MaxValues = 4096
	MaxDepth  = 20
	MaxItems  = 128 // of an array
	MaxKeys   = 64  // of an object
)

// read decodes the document called name, and applies the rules that its type does not hold.
func read[T any](name string, data []byte, rules ...func(T, *shape.At)) (T, error) {
	root := shape.Root(name)
	if limit := exceededLimit(data); root.RequireAs(limit == "", UnsafeInput, "must have at most "+limit) {
		document := shape.Survey[T](root, data)
		for _, apply := range rules {
			apply(document, root)
		}
		if root.Err() == nil {
			return document, nil
		}
	}
	return *new(T), root.Err()
}

// readBound is read for a document with a source. Nothing is compared with a source that was refused.
func readBound[T, Source any](name string, data []byte, source Source, refusal error, bind func(T, Source, *shape.At)) (T, error) {
	if refusal != nil {
		_, err := read[T](name, data)
		return *new(T), join(refusal, err)
	}
	return read(name, data, func(document T, at *shape.At) { bind(document, source, at) })
}

func join(earlier, later error) error {
	a, _ := errors.AsType[shape.Problems](earlier)
	b, _ := errors.AsType[shape.Problems](later)
	switch {
	case earlier == nil || b.Has(UnsafeInput):
		return later
	case a.Has(UnsafeInput):
		return earlier
	default:
		return slices.Concat(a, b)
	}
}

// exceededLimit names the first limit that data is beyond, if any. It leaves broken JSON to the reader.
func exceededLimit(data []byte) string {
	if len(data) > MaxBytes {
		return fmt.Sprint(MaxBytes, " bytes")
	}
	in := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	for values := 0; ; {
		container, earlier := in.StackIndex(in.StackDepth()) // in an object, a key and its value count as two
		token, err := in.ReadToken()
		switch {
		case err != nil:
			return ""
		case token.Kind() == '}' || token.Kind() == ']' || container == '{' && earlier%2 == 0:
		case container == '{' && earlier > 2*MaxKeys:
			return fmt.Sprint(MaxKeys, " keys in an object")
		case container == '[' && earlier >= MaxItems:
			return fmt.Sprint(MaxItems, " items in an array")
		case in.StackDepth() > MaxDepth:
			return fmt.Sprint(MaxDepth, " levels of nesting")
		case values == MaxValues:
			return fmt.Sprint(MaxValues, " values")
		default:
			values++
		}
	}
}

// first returns the first item that matches, or nil.
func first[Item any](items []Item, matches func(Item) bool) *Item {
	if at := slices.IndexFunc(items, matches); at >= 0 {
		return &items[at]
	}
	return nil
}
