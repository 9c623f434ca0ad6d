// Package codec is the one JSON dialect of the control protocol, the store and the event file.
package codec

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Raw is a JSON value that is already encoded.
type Raw = jsontext.Value

// Invalid UTF-8 becomes U+FFFD: a stray byte in an agent's text must not fail a round.
// Allowing duplicate names spares the encoder from tracking every name it has written.
var options = json.JoinOptions(
	jsontext.AllowInvalidUTF8(true),
	jsontext.AllowDuplicateNames(true),
	json.Deterministic(true),
)

// Marshal encodes value compactly. Equal values give equal bytes, and a nil slice is [].
func Marshal(value any) ([]byte, error) {
	return json.Marshal(value, options)
}

// Size returns the length of what Marshal would, without holding it.
func Size(value any) (int, error) {
	var size byteCount
	err := json.MarshalWrite(&size, value, options)
	return int(size), err
}

type byteCount int

func (n *byteCount) Write(data []byte) (int, error) {
	*n += byteCount(len(data))
	return len(data), nil
}

// Unmarshal decodes data into the pointer target and ignores names that it does not have.
func Unmarshal(data []byte, target any) error {
	return json.Unmarshal(data, target, options)
}
