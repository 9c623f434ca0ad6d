// Package verdict gives a refused collection or tree the one reason that its format names.
package verdict

import (
	"errors"
	"slices"
	"strings"

	"ahub/protocol/codec"
	"ahub/protocol/shape"
)

// Read is shape.Read with the formats' codes and order. Outline is T with its rows unread,
// since a fault around the rows comes before any within them, wherever the text has it.
func Read[T, Outline any](name string, data []byte, maxBytes int, codeOf func(shape.Problem) shape.Code) (T, error) {
	document, err := shape.Read[T](shape.Root(name), data, maxBytes)
	problems, refused := errors.AsType[shape.Problems](err)
	if !refused {
		return document, err
	}
	_, err = shape.Read[Outline](shape.Root(name), data, maxBytes)
	if outer, refused := errors.AsType[shape.Problems](err); refused {
		problems = outer
		slices.SortStableFunc(problems, func(a, b shape.Problem) int { return rank(a) - rank(b) })
	}
	for i, problem := range problems {
		switch {
		case isStructural(problem):
			problems[i].Code = shape.Invalid
		case isVersion(problem):
			problems[i].Code = shape.UnsupportedSchema
		default:
			problems[i].Code = codeOf(problem)
		}
	}
	return document, problems
}

func rank(problem shape.Problem) int {
	return slices.Index([]bool{isStructural(problem), isVersion(problem), problem.Code == shape.Oversized, true}, true)
}

func isStructural(problem shape.Problem) bool {
	return slices.Contains([]shape.Code{shape.InvalidJSON, shape.ObjectRequired, shape.UnknownField, shape.Required}, problem.Code)
}

func isVersion(problem shape.Problem) bool {
	return strings.HasSuffix(problem.Field, ".schema") || strings.HasSuffix(problem.Field, ".protocol")
}

// RequireFits bounds the compact JSON of a document that has no other problem.
func RequireFits[T any](at *shape.At, document *T, maxBytes int) {
	if at.Err() == nil {
		size, err := codec.Size(document)
		at.RequireAs(err == nil && size <= maxBytes, shape.Oversized, "must be within its bound as compact JSON")
	}
}
