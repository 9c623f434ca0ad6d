package shape

import (
	"reflect"
	"strconv"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema returns the structure of T as JSON Schema. What is Checked or Valid is beyond it.
func Schema[T any](title string) *jsonschema.Schema {
	schema := nodeOf[T]().schema()
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", title
	return schema
}

func (n *node) jsonType() string {
	switch kind := n.of.Kind(); {
	case n.isNull():
		return "null"
	case kind == reflect.Struct:
		return "object"
	case kind == reflect.Slice:
		return "array"
	case kind == reflect.String:
		return "string"
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.Float64:
		return "number"
	default:
		return "integer"
	}
}

func (n *node) schema() *jsonschema.Schema {
	s := &jsonschema.Schema{Type: n.jsonType(), Description: n.means}
	switch {
	case n.oneOf != nil:
		s = n.among(n.oneOf)
		if n.nullable {
			s.Enum = append(s.Enum, nil)
		}
		return s
	case s.Type == "object":
		n.describeObject(s)
	case s.Type == "array":
		s.Items = n.items.schema()
		s.MinItems, s.MaxItems = n.lengths()
	case s.Type == "string":
		s.MinLength, s.MaxLength = n.lengths()
		for i, pattern := range n.patterns {
			if i == 0 {
				s.Pattern = pattern.String()
			} else {
				s.AllOf = append(s.AllOf, &jsonschema.Schema{Pattern: pattern.String()})
			}
		}
	case s.Type == "number" || s.Type == "integer":
		if s.Minimum = new(n.min); n.max != unbounded {
			s.Maximum = new(n.max)
		}
	}
	if n.nullable {
		s.Type, s.Types = "", []string{s.Type, "null"}
	}
	if n.words != nil {
		words := &node{of: reflect.TypeFor[string]()}
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{s, words.among(n.words)}}
	}
	return s
}

func (n *node) lengths() (least, most *int) {
	if n.min > 0 {
		least = new(int(n.min))
	}
	if n.max < MaxInt {
		most = new(int(n.max))
	}
	return least, most
}

func (n *node) among(literals []string) *jsonschema.Schema {
	s := &jsonschema.Schema{}
	for _, literal := range literals {
		switch kind := n.of.Kind(); {
		case literal == "null":
			s.Enum = append(s.Enum, nil)
		case kind == reflect.String:
			s.Enum = append(s.Enum, literal)
		case kind == reflect.Bool:
			s.Enum = append(s.Enum, literal == "true")
		default:
			s.Enum = append(s.Enum, must(strconv.Atoi(literal)))
		}
	}
	return s
}

func (n *node) describeObject(s *jsonschema.Schema) {
	s.Properties, s.AdditionalProperties = map[string]*jsonschema.Schema{}, not(&jsonschema.Schema{})
	for _, f := range n.fields {
		s.Properties[f.key], s.PropertyOrder = f.schema(), append(s.PropertyOrder, f.key)
		if !f.optional {
			s.Required = append(s.Required, f.key)
		}
		if f.when != nil {
			present := func() *jsonschema.Schema { return &jsonschema.Schema{Required: []string{f.key}} }
			s.AllOf = append(s.AllOf, &jsonschema.Schema{If: n.test(f.when), Then: present(), Else: not(present())})
		}
		if f.set != nil {
			s.AllOf = append(s.AllOf, &jsonschema.Schema{
				If: n.test(f.set), Then: having(f.key, not(&jsonschema.Schema{Type: "null"})), Else: having(f.key, &jsonschema.Schema{Type: "null"}),
			})
		}
	}
}

func (n *node) test(c *condition) (test *jsonschema.Schema) {
	for _, f := range n.fields {
		if f.key == c.key {
			test = having(c.key, f.among(c.values))
		}
	}
	if c.negated {
		return not(test)
	}
	return test
}

func having(key string, value *jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{Properties: map[string]*jsonschema.Schema{key: value}}
}

func not(s *jsonschema.Schema) *jsonschema.Schema { return &jsonschema.Schema{Not: s} }
