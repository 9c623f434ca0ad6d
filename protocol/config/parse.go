package config

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes is the size of the largest config file that is read.
const MaxFileBytes = 1 << 20

// File is the content of a config file, and what to call it in a message.
type File struct {
	Name string
	Data []byte
}

// Parse lays files over the defaults, in order and key by key. A key that it does not know is a
// warning. Anything that leaves a setting in doubt is an error that names the file and the line.
func Parse(files ...File) (cfg Config, warnings []string, err error) {
	cfg = Default()
	var r reader
	for _, file := range files {
		if err := r.read(file, &cfg); err != nil {
			return Default(), nil, err
		}
	}
	if len(r.unsupported) > 0 {
		r.warnings = append(r.warnings, "not supported by this version, and ignored: "+strings.Join(r.unsupported, ", "))
	}
	return cfg, r.warnings, nil
}

// reader walks a file's syntax tree and the Config struct side by side.
type reader struct {
	name        string
	text        []byte
	set         map[string]setting // by key, for the current file
	warnings    []string
	unsupported []string
}

type setting struct {
	line  int
	value reflect.Value
}

func (r *reader) read(file File, cfg *Config) error {
	if len(file.Data) > MaxFileBytes {
		return fmt.Errorf("%s is larger than the limit of %d bytes; check that it is the right file", file.Name, MaxFileBytes)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), file.Data)
	if err != nil {
		return fmt.Errorf("%s: %w; save it as UTF-8", file.Name, err)
	}
	text = append(text, '\n') // hujson wants a line comment closed, even on the last line
	r.name, r.text, r.set = file.Name, text, map[string]setting{}
	root, err := hujson.Parse(r.text)
	if err != nil {
		if r.blank() {
			return nil
		}
		return fmt.Errorf("%s, %s; correct the JSON there, or delete the file to use the defaults",
			file.Name, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return r.block(root, reflect.ValueOf(cfg).Elem(), "")
}

// blank reports whether the text is only space and comments, so that a value can still follow.
func (r *reader) blank() bool {
	root, err := hujson.Parse(append(bytes.Clone(r.text), "{}"...))
	return err == nil && root.StartOffset == len(r.text)
}

func (r *reader) block(node hujson.Value, target reflect.Value, path string) error {
	object, ok := node.Value.(*hujson.Object)
	if !ok {
		return r.mismatch(node, path, "an object, as in {\"key\": value}")
	}
	for _, member := range object.Members {
		name := member.Name.Value.(hujson.Literal).String()
		field, known := fieldNamed(target.Type(), name)
		if !known {
			r.unknown(member.Name, join(path, name))
			continue
		}
		key, into := join(path, keyOf(field)), target.FieldByIndex(field.Index)
		var err error
		switch {
		case member.Value.Value.Kind() == 'n': // null says nothing
		case into.Kind() == reflect.Struct:
			err = r.block(member.Value, into, key)
		default:
			err = r.leaf(member.Value, into, key, field.Tag)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) leaf(node hujson.Value, into reflect.Value, key string, tag reflect.StructTag) error {
	value, wanted := decode(node, into.Type(), tag)
	if wanted != "" {
		return r.mismatch(node, key, wanted)
	}
	if earlier, twice := r.set[key]; twice && !reflect.DeepEqual(earlier.value.Interface(), value.Interface()) {
		return fmt.Errorf("%s: %s is also set on line %d, to another value; keep one of the two", r.place(node), key, earlier.line)
	}
	r.set[key] = setting{line: r.line(node), value: value}
	if into.Kind() != reflect.Map || into.IsNil() {
		into.Set(value)
		return nil
	}
	for entry, element := range value.Seq2() {
		into.SetMapIndex(entry, element)
	}
	return nil
}

func (r *reader) line(node hujson.Value) int {
	return 1 + bytes.Count(r.text[:node.StartOffset], []byte("\n"))
}

func (r *reader) place(node hujson.Value) string {
	return fmt.Sprintf("%s, line %d", r.name, r.line(node))
}

func (r *reader) mismatch(node hujson.Value, key, wanted string) error {
	if key == "" {
		key = "the content"
	}
	return fmt.Errorf("%s: %s is %s; make it %s", r.place(node), key, excerpt(string(r.text[node.StartOffset:node.EndOffset])), wanted)
}
