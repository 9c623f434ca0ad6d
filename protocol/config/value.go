package config

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"ahub/protocol/codec"
	"ahub/protocol/envelope"
	"ahub/protocol/spelling"
)

// largest bounds a number without a max tag. As seconds, it still fits a time.Duration.
const largest = math.MaxInt32

// decode returns node as a value of a field's type, or else describes what the field takes.
// The tags min, max and oneof narrow that.
func decode(node hujson.Value, of reflect.Type, tag reflect.StructTag) (value reflect.Value, wanted string) {
	plain := node.Clone()
	plain.Standardize()
	value = reflect.New(of).Elem()
	if value.CanInt() || value.CanFloat() {
		return value, decodeNumber(plain.Pack(), value, tag)
	}
	if list, ok := node.Value.(*hujson.Array); ok && of == reflect.TypeFor[[]int]() {
		for _, element := range list.Elements {
			number, wanted := decode(element, of.Elem(), tag)
			if wanted != "" {
				return value, describe(of)
			}
			value = reflect.Append(value, number)
		}
		return value, ""
	}
	if spelling.Garbled(string(plain.Pack())) {
		return value, "readable by saving the file as UTF-8"
	}
	err := codec.Unmarshal(plain.Pack(), value.Addr().Interface())
	if choices := strings.Fields(tag.Get("oneof")); len(choices) > 0 {
		chosen, found := spelling.Find(choices, value.String())
		if err != nil || !found {
			return value, `"` + strings.Join(choices, `" or "`) + `"`
		}
		value.SetString(chosen)
	}
	if err != nil {
		return value, describe(of)
	}
	return value, ""
}

// decodeNumber goes through a float so that 1e6 and 2000.0 count as whole numbers. In quotes
// only the plainest form counts, since "1.000" may mean a thousand.
func decodeNumber(text []byte, into reflect.Value, tag reflect.StructTag) (wanted string) {
	low, high := bound(tag, "min", 0), bound(tag, "max", largest)
	var number float64
	err := codec.Unmarshal(text, &number)
	if bare := bytes.Trim(text, "\" \t\r\n"); err != nil && codec.Unmarshal(bare, &number) == nil && string(bare) == strconv.FormatFloat(number, 'f', -1, 64) {
		err = nil
	}
	if err != nil || number < low || number > high || into.CanInt() && number != math.Trunc(number) {
		return fmt.Sprintf("%s from %.10g to %.10g, without quotes", describe(into.Type()), low, high)
	}
	into.Set(reflect.ValueOf(number).Convert(into.Type()))
	return ""
}

func bound(tag reflect.StructTag, name string, fallback float64) float64 {
	if number, err := strconv.ParseFloat(tag.Get(name), 64); err == nil {
		return number
	}
	return fallback
}

func describe(of reflect.Type) string {
	switch of.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "text in double quotes"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list in [ ], each item " + describe(of.Elem())
	default:
		return "a whole number"
	}
}

func excerpt(text string) string { return envelope.Clip(envelope.OneLine(text), 60) }
