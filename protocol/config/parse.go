package config

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/tailscale/hujson"

	"ahub/protocol/envelope"
	"ahub/protocol/spelling"
)

// MaxFileBytes is the size of the largest config file that is read.
const MaxFileBytes = spelling.MaxFileBytes

// File is the content of a config file, and what to call it in a message.
type File struct {
	Name string
	Data []byte
	// Foreign, if not nil, says why the file may be somebody else's work, or returns "" if it is
	// known to be this machine's own. It is asked only of a file that sets a key with an own tag.
	Foreign func() string
}

// Parse lays files over the defaults, in order and key by key. A key that it does not know is a
// warning. Anything that leaves a setting in doubt is an error that names the file and the line.
func Parse(files ...File) (cfg Config, warnings []string, err error) {
	cfg = Default()
	var r reader
	for _, file := range files {
		if err := r.read(file, reflect.ValueOf(&cfg).Elem()); err != nil {
			return Default(), nil, err
		}
	}
	if len(r.unsupported) > 0 {
		r.warnings = append(r.warnings, "not supported by this version, and ignored: "+strings.Join(r.unsupported, ", "))
	}
	return cfg, r.warnings, nil
}

// ParseStrict lays a file over the struct that into points to, as config.json is read, but
// refuses an unknown key.
func ParseStrict[T any](file File, into *T) error {
	var r reader
	if err := r.read(file, reflect.ValueOf(into).Elem()); err != nil {
		return err
	}
	if len(r.warnings) > 0 {
		return errors.New(strings.Replace(r.warnings[0], " is ignored", "", 1))
	}
	return nil
}

// reader walks a file's syntax tree and the Config struct side by side.
type reader struct {
	file        File
	root        reflect.Type
	text        []byte
	set         map[string]setting // by key, for the current file
	warnings    []string
	unsupported []string
}

type setting struct {
	line  int
	value reflect.Value
}

func (r *reader) read(file File, into reflect.Value) error {
	text, err := spelling.Text(file.Name, file.Data)
	if err != nil {
		return err
	}
	text = append(text, '\n') // hujson wants a line comment closed, even on the last line
	r.file, r.root, r.text, r.set = file, into.Type(), text, map[string]setting{}
	root, err := hujson.Parse(r.text)
	if err != nil {
		if r.blank() {
			return nil
		}
		return fmt.Errorf("%s, %s; correct the JSON there", file.Name, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return r.block(root, into, "")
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
		if member.Value.Value.Kind() == 'n' { // null says nothing
			continue
		}
		if err := r.field(member.Value, target.FieldByIndex(field.Index), join(path, keyOf(field)), field.Tag); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) field(node hujson.Value, into reflect.Value, key string, tag reflect.StructTag) error {
	if danger := tag.Get("own"); danger != "" {
		return r.own(node, into, key, danger)
	}
	if into.Type() == reflect.TypeFor[Network]() {
		return r.network(node, into, key)
	}
	switch into := into.Addr().Interface().(type) {
	case *Coordination:
		return r.coordination(node, into, key)
	case *[]string:
		if tag.Get("adds") != "" {
			return r.extend(node, into, key)
		}
	case *map[envelope.PeerID][]Role:
		return perPeer(r, node, into, key, Roles)
	case *map[envelope.PeerID][]Capability:
		return perPeer(r, node, into, key, Capabilities)
	}
	if into.Kind() == reflect.Struct {
		return r.block(node, into, key)
	}
	if holdsBlocks(into.Type()) {
		return r.blocks(node, into, key)
	}
	return r.leaf(node, into, key, tag)
}

func holdsBlocks(list reflect.Type) bool {
	return list.Kind() == reflect.Slice && list.Elem().Kind() == reflect.Struct
}

func (r *reader) blocks(node hujson.Value, into reflect.Value, key string) error {
	list, ok := node.Value.(*hujson.Array)
	if !ok {
		return r.mismatch(node, key, "a list of objects, in [ ]")
	}
	into.Set(reflect.MakeSlice(into.Type(), len(list.Elements), len(list.Elements)))
	outer := r.set
	for i, element := range list.Elements {
		r.set = map[string]setting{} // each item has the same keys
		if err := r.block(element, into.Index(i), key); err != nil {
			return err
		}
	}
	r.set = outer
	return r.once(node, key, reflect.ValueOf(into.Interface()))
}

func (r *reader) leaf(node hujson.Value, into reflect.Value, key string, tag reflect.StructTag) error {
	value, wanted := decode(node, into.Type(), tag)
	if wanted != "" {
		return r.mismatch(node, key, wanted)
	}
	if value.Kind() != reflect.Slice || value.Len() > 0 { // an empty list says nothing
		into.Set(value)
	}
	return r.once(node, key, value)
}

// once refuses a key that one file sets to two values.
func (r *reader) once(node hujson.Value, key string, value reflect.Value) error {
	if earlier, twice := r.set[key]; twice && !reflect.DeepEqual(earlier.value.Interface(), value.Interface()) {
		return fmt.Errorf("%s: %s is also set on line %d, to another value; keep one of the two", r.place(node), key, earlier.line)
	}
	r.set[key] = setting{line: r.line(node), value: value}
	return nil
}

func (r *reader) line(node hujson.Value) int {
	return 1 + bytes.Count(r.text[:node.StartOffset], []byte("\n"))
}

func (r *reader) place(node hujson.Value) string {
	return fmt.Sprintf("%s, line %d", r.file.Name, r.line(node))
}

func (r *reader) mismatch(node hujson.Value, key, wanted string) error {
	if key == "" {
		key = "the content"
	}
	return fmt.Errorf("%s: %s is %s; make it %s", r.place(node), key, excerpt(string(r.text[node.StartOffset:node.EndOffset])), wanted)
}
