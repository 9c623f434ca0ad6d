package verdict

import (
	"errors"

	"ahub/protocol/shape"
)

// ReadPlain is shape.Read for a format that calls every fault in an object invalid, and gives what is
// no JSON object the code noObject. Only input of more than maxBytes is oversized.
func ReadPlain[T any](name string, data []byte, maxBytes int, noObject shape.Code) (T, error) {
	document, err := shape.Read[T](shape.Root(name), data, maxBytes)
	if problems, refused := errors.AsType[shape.Problems](err); refused && len(data) <= maxBytes {
		for i, problem := range problems {
			problems[i].Code = shape.Invalid
			if problem.Field == name && (problem.Code == shape.InvalidJSON || problem.Code == shape.ObjectRequired) {
				problems[i].Code = noObject
			}
		}
	}
	return document, err
}

// OfVersion refuses a JSON object whose schema or protocol is not 1, and nothing else.
func OfVersion(name string, data []byte) error {
	at := shape.Root(name)
	if schema, protocol, isObject := shape.Version(data); isObject {
		at.Key("schema").RequireAs(schema != nil && *schema == 1, shape.UnsupportedSchema, "must be 1")
		at.Key("protocol").RequireAs(protocol != nil && *protocol == 1, shape.UnsupportedSchema, "must be 1")
	}
	return at.Err()
}
