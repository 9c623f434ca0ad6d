package routing

import (
	"fmt"
	"slices"
	"strings"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/spelling"
)

const (
	patternsKey   = "signals.pii_patterns"
	constraintKey = "constraints.pii"
	maxWarnings   = 20
)

// Keys lists the keys that take effect, with a dot between a table and its key.
func Keys() []string {
	return append([]string{patternsKey, constraintKey}, classKeys("peers", "escalate_to", "local_allowed")...)
}

func classKeys(names ...string) (keys []string) {
	for _, class := range record.Classes {
		for _, name := range names {
			keys = append(keys, "classes."+string(class)+"."+name)
		}
	}
	return keys
}

// The keys and tables of agent-hub's format that have no effect here. They are not typing
// mistakes, so they get one warning between them.
var (
	foreignTables = []string{"local", "pi", "targets", "routes"}
	foreignKeys   = append(classKeys("route", "fixed_model", "pi_backend"),
		"signals.long_context_tokens", "constraints.long_context", "constraints.budget_paused")
)

// Parse lays a routing file over the default policy. A key that it does not know is a warning.
// Anything that leaves a setting in doubt is an error that names the line.
func Parse(name string, data []byte) (policy *Policy, warnings []string, err error) {
	source, err := spelling.Text(name, data)
	if err != nil {
		return nil, nil, err
	}
	entries, err := entriesOf(name, source)
	if err != nil {
		return nil, nil, err
	}
	r := reader{name: name, policy: Default(), known: Keys(), lines: map[string]int{}}
	for _, e := range entries {
		if err := r.read(e); err != nil {
			return nil, nil, err
		}
	}
	if r.off {
		r.policy.PII = nil
	}
	if len(r.unsupported) > 0 {
		r.warnings = append(r.warnings, name+": not supported by this version, and ignored: "+strings.Join(r.unsupported, ", "))
	}
	return r.policy, r.warnings, nil
}

type reader struct {
	name        string
	policy      *Policy
	off         bool // the PII constraint
	known       []string
	lines       map[string]int // where each key was set
	warnings    []string
	unsupported []string
}

func (r *reader) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s, line %d: %s", r.name, line, fmt.Sprintf(format, args...))
}

func (r *reader) warnf(line int, format string, args ...any) {
	if len(r.warnings) < maxWarnings {
		r.warnings = append(r.warnings, r.errorf(line, format, args...).Error())
	}
}

func (r *reader) read(e entry) error {
	key, known := spelling.Find(r.known, strings.Join(e.path, "."))
	if !known {
		return r.unknown(e)
	}
	if earlier, twice := r.lines[key]; twice {
		return r.errorf(e.line, "%s is also set on line %d; keep one of the two", key, earlier)
	}
	r.lines[key] = e.line
	switch {
	case key == constraintKey:
		return r.constraint(e)
	case strings.HasSuffix(key, ".local_allowed"):
		if e.truth == nil {
			return r.errorf(e.line, "%s must be true or false, without quotes", key)
		}
		if !*e.truth {
			r.amend(key, func(class *Class) { class.NoWorkers = true })
		}
		return nil
	case e.other:
		return r.errorf(e.line, "%s must be a list of strings, as in ['one', 'two']", key)
	case key == patternsKey:
		return r.patterns(e)
	default:
		return r.peers(key, e)
	}
}

func (r *reader) constraint(e entry) error {
	if len(e.texts) == 1 && !e.other {
		if choice, found := spelling.Find([]string{"local_only", "off"}, e.texts[0].value); found {
			r.off = choice == "off"
			return nil
		}
	}
	return r.errorf(e.line, `%s must be "local_only" or "off"`, constraintKey)
}

func (r *reader) peers(key string, e entry) error {
	var peers []envelope.PeerID
	for _, name := range e.texts {
		peer := envelope.PeerID(name.value).Normal()
		if err := peer.Check(); err != nil {
			return r.errorf(name.line, "in %s, %v", key, err)
		}
		if !slices.Contains(peers, peer) {
			peers = append(peers, peer)
		}
	}
	if len(peers) == 0 {
		return nil
	}
	r.amend(key, func(class *Class) {
		if strings.HasSuffix(key, ".peers") {
			class.Peers = peers
		} else {
			class.EscalateTo = peers
		}
	})
	return nil
}

// amend changes the class that a key is of.
func (r *reader) amend(key string, change func(*Class)) {
	if r.policy.Classes == nil {
		r.policy.Classes = map[record.Class]Class{}
	}
	name := record.Class(strings.Split(key, ".")[1])
	class := r.policy.Classes[name]
	change(&class)
	r.policy.Classes[name] = class
}

func (r *reader) unknown(e entry) error {
	whole, last := strings.Join(e.path, "."), e.path[len(e.path)-1]
	typed := envelope.Clip(envelope.OneLine(whole), 60)
	foreign, isForeign := spelling.Find(foreignKeys, whole)
	table, inForeign := spelling.Find(foreignTables, e.path[0])
	// To ignore this key could leave text unscreened that its author believes is screened.
	underSignals := spelling.Fold(e.path[0]) == "signals" && len(e.texts) > 0
	if !isForeign && (underSignals || aboutPII.MatchString(last) || !inForeign && aboutPII.MatchString(whole)) {
		return doubt{r.errorf(e.line, "unknown key %q may be about PII, so it is not ignored; "+
			"write pii_patterns under [signals], or pii under [constraints]", typed)}
	}
	switch {
	case inForeign:
		foreign = "[" + table + "]"
	case isForeign:
		foreign = foreign[strings.LastIndex(foreign, ".")+1:]
	default:
		if len(r.warnings) < maxWarnings {
			r.warnf(e.line, "unknown key %q is ignored; the nearest known key is %s", typed, spelling.Nearest(slices.Concat(r.known, foreignKeys), typed))
		}
		return nil
	}
	if !slices.Contains(r.unsupported, foreign) {
		r.unsupported = append(r.unsupported, foreign)
	}
	return nil
}
