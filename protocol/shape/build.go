package shape

import "reflect"

// Among returns the rule of a closed set.
func Among[Text ~string](texts ...Text) (rule Rule) {
	for _, text := range texts {
		rule.OneOf = append(rule.OneOf, string(text))
	}
	return rule
}

// Allows reports whether a text meets the rule of its type.
func Allows[Text ~string](text Text) bool {
	at := Root("")
	nodeOf[Text]().checkString(string(text), at)
	return at.Err() == nil
}

// Literals returns a struct in which each listed string that cannot be null is the first of its list.
func Literals[T any]() (value T) {
	nodeOf[T]().fill(reflect.ValueOf(&value).Elem())
	return value
}

func (n *node) fill(target reflect.Value) {
	switch {
	case target.Kind() == reflect.String && n.oneOf != nil:
		target.SetString(n.oneOf[0])
	case target.Kind() == reflect.Struct:
		for _, f := range n.fields {
			f.fill(target.FieldByIndex(f.index))
		}
	}
}
