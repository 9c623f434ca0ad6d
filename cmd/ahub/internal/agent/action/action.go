// Package action words what an agent asks to do, for the person who is to approve it.
package action

import (
	"cmp"
	"slices"
	"strings"

	"ahub/protocol/codec"
)

// Field returns one part of an action. Its further lines are indented, so that no text can pass
// for another field.
func Field(name, text string) string {
	return strings.ReplaceAll(name+": "+text, "\n", "\n  ") + "\n"
}

// Fields returns each member of a JSON object that is neither null nor omitted, those of one line
// first. Members that ahub does not know are thus shown too. Any other value is returned as it is.
func Fields(object codec.Raw, omitted ...string) string {
	var members map[string]codec.Raw
	if codec.Unmarshal(object, &members) != nil {
		return string(object)
	}
	var fields []string
	for name, value := range members {
		if value.Kind() == 'n' || slices.Contains(omitted, name) {
			continue
		}
		var text string
		if codec.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		fields = append(fields, Field(name, text))
	}
	slices.SortFunc(fields, func(a, b string) int {
		return cmp.Or(cmp.Compare(strings.Count(a, "\n"), strings.Count(b, "\n")), cmp.Compare(a, b))
	})
	return strings.Join(fields, "")
}
