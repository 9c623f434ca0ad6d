package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/tailscale/hujson"
)

const maxWarnings = 20

// foreign lists the keys of agent-hub's config format. Those that Config lacks are not typing
// mistakes, so they get one warning between them and no suggestion.
var foreign = []string{
	"kimi_cmd", "codex_bin", "coordination", "experiments", "roles", "capabilities", "budget", "approvals", "tasks",
	"checks", "review", "snapshots", "recovery", "memory", "inference.enabled", "inference.triage", "omniroute",
	"local", "pi", "mlx",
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
		if fold(keyOf(field)) == fold(name) {
			return field, true
		}
	}
	return reflect.StructField{}, false
}

// fold makes batch_ms, batchMs and BATCH-MS one name.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

func (r *reader) unknown(name hujson.Value, key string) {
	if at := slices.IndexFunc(foreign, func(known string) bool { return fold(known) == fold(key) }); at >= 0 {
		if !slices.Contains(r.unsupported, foreign[at]) {
			r.unsupported = append(r.unsupported, foreign[at])
		}
		return
	}
	if key == "$schema" || len(r.warnings) >= maxWarnings {
		return
	}
	key = excerpt(key)
	suggestion := nearest(key)
	if block, inner, nested := strings.Cut(suggestion, "."); nested {
		suggestion = fmt.Sprintf("%s, inside the %q block", inner, block)
	}
	r.warnings = append(r.warnings, fmt.Sprintf("%s: unknown key %q is ignored; the nearest known key is %s", r.place(name), key, suggestion))
}

// nearest also compares the last parts alone, to find a key that was put in the wrong block.
func nearest(key string) string {
	last := func(key string) string { return fold(key[strings.LastIndex(key, ".")+1:]) }
	distance := func(known string) int {
		return min(levenshtein.ComputeDistance(fold(key), fold(known)), 1+levenshtein.ComputeDistance(last(key), last(known)))
	}
	return slices.MinFunc(keysOf(reflect.TypeFor[Config](), "", true), func(a, b string) int { return distance(a) - distance(b) })
}
