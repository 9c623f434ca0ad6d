package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"ahub/protocol/spelling"
)

const maxWarnings = 20

// foreign lists the keys of agent-hub's config format. Those that Config lacks are not typing
// mistakes, so they get one warning between them and no suggestion.
var foreign = []string{
	"codex_bin", "memory.worker_url", "local.network_allow", "pi.enabled", "pi.backend", "pi.dgx_coding", "pi.dgx_fast", "mlx",
}

// Keys lists every setting, with a dot between a block and its key.
func Keys() []string { return keysOf(reflect.TypeFor[Config](), "", false) }

func keysOf(block reflect.Type, path string, withBlocks bool) []string {
	var keys []string
	for field := range block.Fields() {
		key, nested := join(path, keyOf(field)), field.Type.Kind() == reflect.Struct
		if withBlocks || !nested {
			keys = append(keys, key)
		}
		if nested {
			keys = append(keys, keysOf(field.Type, key, withBlocks)...)
		} else if holdsBlocks(field.Type) {
			keys = append(keys, keysOf(field.Type.Elem(), key, withBlocks)...)
		}
	}
	return keys
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}

func fieldNamed(block reflect.Type, name string) (reflect.StructField, bool) {
	for field := range block.Fields() {
		if _, found := spelling.Find(strings.Fields(keyOf(field)+" "+field.Tag.Get("alias")), name); found {
			return field, true
		}
	}
	return reflect.StructField{}, false
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

func (r *reader) unknown(name hujson.Value, key string) {
	if known, found := spelling.Find(foreign, key); found && r.root == reflect.TypeFor[Config]() {
		if !slices.Contains(r.unsupported, known) {
			r.unsupported = append(r.unsupported, known)
		}
		return
	}
	if key == "$schema" || len(r.warnings) >= maxWarnings {
		return
	}
	key = excerpt(key)
	suggestion := spelling.Nearest(keysOf(r.root, "", true), key)
	if block, inner, nested := strings.Cut(suggestion, "."); nested {
		suggestion = fmt.Sprintf("%s, inside the %q block", inner, block)
	}
	r.warnings = append(r.warnings, fmt.Sprintf("%s: unknown key %q is ignored; the nearest known key is %s", r.place(name), key, suggestion))
}
