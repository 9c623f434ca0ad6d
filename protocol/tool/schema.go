package tool

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"ahub/protocol/codec"
	"ahub/protocol/envelope"
)

// Schema is the part of JSON Schema that every model vendor accepts.
type Schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Maximum     float64           `json:"maximum,omitzero"`
	Items       *Schema           `json:"items,omitempty"`
	Properties  map[string]Schema `json:"properties,omitempty"`
	Required    []string          `json:"required,omitempty"`
}

type properties = map[string]Schema

func object(description string, members properties, required ...string) Schema {
	return Schema{Type: "object", Description: description, Properties: members, Required: required}
}

func text(description string) Schema { return Schema{Type: "string", Description: description} }

func list(description string) Schema {
	return Schema{Type: "array", Description: description, Items: &Schema{Type: "string"}}
}

func oneOf[T ~string](description string, choices ...T) Schema {
	schema := text(description)
	for _, choice := range choices {
		schema.Enum = append(schema.Enum, string(choice))
	}
	return schema
}

// conform rewrites a value as models write it into the form that s describes. The hub judges
// what the value says, so lengths and enums pass unchecked.
func (s Schema) conform(name string, value codec.Raw) (codec.Raw, error) {
	switch kind := value.Kind(); {
	case s.Type == "object" && kind == '{':
		return s.conformMembers(name, value)
	case s.Type == "string" && kind == '"':
		return value, nil
	case s.Type == "array":
		if items, ok := s.conformItems(value); ok {
			return codec.Marshal(items)
		}
	case s.Type == "boolean":
		if truth, err := strconv.ParseBool(strings.Trim(string(value), `"`)); err == nil {
			return strconv.AppendBool(nil, truth), nil
		}
	case s.Type == "integer" || s.Type == "number":
		number, err := strconv.ParseFloat(strings.TrimPrefix(strings.Trim(string(value), `" `), "#"), 64)
		if err == nil && number >= 0 && number <= cmp.Or(s.Maximum, math.MaxInt32) && (s.Type == "number" || number == math.Trunc(number)) {
			return strconv.AppendFloat(nil, number, 'f', -1, 64), nil
		}
	}
	return nil, fmt.Errorf("%s must be %s, not %s", name, s.inWords(), envelope.Clip(string(value), 60))
}

func (s Schema) conformItems(value codec.Raw) (items []codec.Raw, ok bool) {
	if codec.Unmarshal(value, &items) != nil {
		items = []codec.Raw{value}
	}
	for i := range items {
		var err error
		if items[i], err = s.Items.conform("", items[i]); err != nil {
			return nil, false
		}
	}
	return items, true
}

// conformMembers refuses a name that it does not know: with "to" misspelt, a message would go to everyone.
func (s Schema) conformMembers(name string, value codec.Raw) (codec.Raw, error) {
	var members map[string]codec.Raw
	if err := codec.Unmarshal(value, &members); err != nil {
		return nil, err
	}
	maps.DeleteFunc(members, func(_ string, member codec.Raw) bool { return absent(member) })
	for _, key := range slices.Sorted(maps.Keys(members)) {
		schema, known := s.Properties[key]
		if !known {
			return nil, fmt.Errorf("%s has no %q; it takes %s", name, envelope.Clip(key, 60), s.names())
		}
		var err error
		if members[key], err = schema.conform(key, members[key]); err != nil {
			return nil, err
		}
	}
	for _, key := range s.Required {
		if members[key] == nil {
			return nil, fmt.Errorf("%s is required and must not be empty", key)
		}
	}
	return codec.Marshal(members)
}

func absent(value codec.Raw) bool {
	switch value.Kind() {
	case 'n', 'f':
		return true
	case '{', '[', '"':
		return strings.TrimSpace(string(value[1:len(value)-1])) == ""
	default:
		return false
	}
}

func (s Schema) names() string { return strings.Join(slices.Sorted(maps.Keys(s.Properties)), ", ") }

func (s Schema) inWords() string {
	switch s.Type {
	case "object":
		return "an object with " + s.names()
	case "array":
		return "a list of " + s.Items.Type + "s"
	case "boolean":
		return "true or false"
	case "integer":
		return "a whole number"
	case "number":
		return fmt.Sprintf("a number from 0 to %g", s.Maximum)
	default:
		return "a " + s.Type
	}
}
