// Package shapetest checks what holds for the reader of every kind of document.
package shapetest

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"ahub/protocol/codec"
	"ahub/protocol/shape"
)

const canary = "CANARY"

// Failer is a test, or one case of a property.
type Failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// RoundTrip requires that a document is read, and that what is written of it is read the same.
func RoundTrip[T any](t Failer, data []byte, read func([]byte) (T, error)) T {
	t.Helper()
	document, err := read(data)
	if err != nil {
		t.Fatalf("refused: %v\n%s", err, data)
	}
	written, err := shape.Write(document, read)
	if err != nil {
		t.Fatalf("not written: %v\n%s", err, data)
	}
	if again, err := read(written); err != nil || !reflect.DeepEqual(again, document) {
		t.Fatalf("%s\ncame back as\n%s", data, written)
	}
	return document
}

// Strict requires that a valid document meets T's JSON Schema, and that both the reader and an
// independent validator refuse another key in any object and a foreign value anywhere, unquoted.
func Strict[T any](t *testing.T, data []byte, read func([]byte) (T, error)) {
	t.Helper()
	RoundTrip(t, data, read)
	schema, err := shape.Schema[T]("").Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	validate := func(data []byte) error {
		var value any
		if err := json.Unmarshal(data, &value); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(value)
	}
	if err := validate(data); err != nil {
		t.Fatalf("the schema refuses it: %v", err)
	}
	for _, path := range append(pathsIn("", gjson.ParseBytes(data)), canary) {
		spoilt := Edit(t, data, path, `[{"`+canary+`":"`+canary+`"}]`)
		if _, err := read(spoilt); err == nil || strings.Contains(err.Error(), canary) || validate(spoilt) == nil {
			t.Errorf("a foreign value at %s gives %v from the reader, and %v from the schema", path, err, validate(spoilt))
		}
	}
}

func pathsIn(prefix string, container gjson.Result) (paths []string) {
	container.ForEach(func(key, value gjson.Result) bool {
		path := prefix + key.String()
		if paths = append(paths, path); value.IsObject() {
			paths = append(paths, path+"."+canary)
		}
		if value.IsObject() || value.IsArray() {
			paths = append(paths, pathsIn(path+".", value)...)
		}
		return true
	})
	return paths
}

// Edit returns data with JSON text at each path, such as issues.0.reason. Empty text removes the key.
func Edit(t Failer, data []byte, pathsAndTexts ...string) []byte {
	t.Helper()
	for i := 0; i < len(pathsAndTexts); i += 2 {
		var err error
		if path, text := pathsAndTexts[i], pathsAndTexts[i+1]; text == "" {
			data, err = sjson.DeleteBytes(bytes.Clone(data), path)
		} else {
			data, err = sjson.SetRawBytes(bytes.Clone(data), path, []byte(text))
		}
		if err != nil {
			t.Fatalf("%v", err)
		}
	}
	return data
}

// Fuzz requires that whatever is read, starting from some valid documents, round-trips.
func Fuzz[T any](f *testing.F, read func([]byte) (T, error), valid ...T) {
	f.Helper()
	for _, document := range valid {
		data, err := codec.Marshal(document)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := read(data); err == nil {
			RoundTrip(t, data, read)
		}
	})
}
