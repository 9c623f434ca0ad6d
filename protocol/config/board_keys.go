package config

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"ahub/protocol/envelope"
	"ahub/protocol/spelling"
)

// own reads a setting that a clone must not be able to bring along.
func (r *reader) own(node hujson.Value, into reflect.Value, key, danger string) error {
	read := reflect.New(into.Type()).Elem()
	read.Set(into)
	if err := r.field(node, read, key, ""); err != nil || reflect.DeepEqual(read.Interface(), into.Interface()) {
		return err
	}
	if r.file.Foreign != nil {
		if why := r.file.Foreign(); why != "" {
			r.warnings = append(r.warnings, fmt.Sprintf("%s: %s is ignored, since %s and %s", r.place(node), key, danger, why))
			return nil
		}
	}
	into.Set(read)
	return nil
}

// network takes agent-hub's false for off, and its true too, since there is no proxy to confine that.
func (r *reader) network(node hujson.Value, into reflect.Value, key string) error {
	switch node.Value.Kind() {
	case 't':
		r.warnings = append(r.warnings, r.mismatch(node, key, `"direct" for the whole network; until then it is off`).Error())
	case 'f':
	default:
		return r.leaf(node, into, key, `oneof:"off direct"`)
	}
	into.SetString(string(NoNetwork))
	return nil
}

// coordination takes a mode that it does not know for the one that holds nothing back.
func (r *reader) coordination(node hujson.Value, into *Coordination, key string) error {
	value, wanted := decode(node, reflect.TypeFor[Coordination](), `oneof:"advisory turn-free"`)
	if wanted != "" {
		r.warnings = append(r.warnings, r.mismatch(node, key, wanted).Error()+"; until then it is advisory")
		value = reflect.ValueOf(Advisory)
	}
	*into = value.Interface().(Coordination)
	return r.once(node, key, value)
}

// extend adds a file's list to that of the earlier files, so that no file lifts another's ban.
func (r *reader) extend(node hujson.Value, into *[]string, key string) error {
	value, wanted := decode(node, reflect.TypeFor[[]string](), "")
	if wanted != "" {
		return r.mismatch(node, key, wanted)
	}
	for _, item := range value.Interface().([]string) {
		if item = strings.TrimSpace(item); item == "" {
			return r.mismatch(node, key, "a list without an empty item, which would match everything")
		}
		if strings.ContainsFunc(item, func(c rune) bool { return !strconv.IsPrint(c) }) {
			r.warnings = append(r.warnings, fmt.Sprintf("%s: %q in %s has an invisible character, and matches only a path that has it too; retype it",
				r.place(node), envelope.Clip(item, 60), key))
		}
		if !slices.Contains(*into, item) {
			*into = append(*into, item)
		}
	}
	return nil
}

// perPeer reads a list of names for each peer. A later file replaces only the peers that it names.
func perPeer[Name Role | Capability](r *reader, node hujson.Value, into *map[envelope.PeerID][]Name, path string, valid []Name) error {
	object, ok := node.Value.(*hujson.Object)
	if !ok {
		return r.mismatch(node, path, fmt.Sprintf(`an object, as in {"codex": [%q]}`, valid[0]))
	}
	for _, member := range object.Members {
		peer := envelope.PeerID(member.Name.Value.(hujson.Literal).String()).Normal()
		if err := peer.Check(); err != nil {
			return fmt.Errorf("%s: in %s, %w", r.place(member.Name), path, err)
		}
		key := join(path, string(peer))
		names, err := namesIn(r, member.Value, key, valid)
		if err == nil {
			err = r.once(member.Value, key, reflect.ValueOf(names))
		}
		if err != nil {
			return err
		}
		if *into == nil {
			*into = map[envelope.PeerID][]Name{}
		}
		(*into)[peer] = names
	}
	return nil
}

func namesIn[Name Role | Capability](r *reader, node hujson.Value, key string, valid []Name) ([]Name, error) {
	names := []Name{}
	list, ok := node.Value.(*hujson.Array)
	if !ok {
		problem := r.mismatch(node, key, fmt.Sprintf("a list in [ ] of some of %v", valid))
		if reflect.TypeFor[Name]() != reflect.TypeFor[Capability]() {
			return nil, problem
		}
		r.warnings = append(r.warnings, problem.Error()+"; until then it grants none")
		return names, nil
	}
	for _, element := range list.Elements {
		typed, _ := element.Value.(hujson.Literal)
		name, found := spelling.Find(valid, typed.String())
		if !found {
			return nil, r.mismatch(element, "an item of "+key, fmt.Sprintf("one of %v", valid))
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}
