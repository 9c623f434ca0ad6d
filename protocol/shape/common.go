package shape

import (
	"time"

	"github.com/go-json-experiment/json"
)

const instantLayout = "2006-01-02T15:04:05.000Z"

// Instant is a moment in UTC with milliseconds. Two compare as their strings do.
type Instant string

// InstantOf returns t, cut to milliseconds.
func InstantOf(t time.Time) Instant { return Instant(t.UTC().Format(instantLayout)) }

// Time returns the zero time for an Instant that is not valid.
func (i Instant) Time() time.Time {
	t, _ := time.Parse(time.RFC3339, string(i))
	return t
}

// Rule implements Ruled.
func (Instant) Rule() Rule {
	return Rule{Pattern: `\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z`, Valid: RealInstant, Means: "a real instant"}
}

// RealInstant reports whether an RFC 3339 time is on the calendar and the clock.
func RealInstant(text string) bool {
	_, err := time.Parse(time.RFC3339, text)
	return err == nil
}

// Ident is an opaque name, to be compared only for equality.
type Ident string

// Rule implements Ruled.
func (Ident) Rule() Rule { return Rule{Pattern: `[A-Za-z0-9][A-Za-z0-9._:-]*`, Max: 128} }

// Hex40 is a commit's name.
type Hex40 string

// Rule implements Ruled.
func (Hex40) Rule() Rule { return Rule{Pattern: `[0-9a-f]{40}`} }

// Hex64 is a SHA-256 digest, or as long as one.
type Hex64 string

// Rule implements Ruled.
func (Hex64) Rule() Rule { return Rule{Pattern: `[0-9a-f]{64}`} }

// AgentID names an agent.
type AgentID string

// Rule implements Ruled.
func (AgentID) Rule() Rule { return Rule{Pattern: `agent_[0-9a-f]{64}`} }

// DispatchID names an assignment.
type DispatchID string

// Rule implements Ruled.
func (DispatchID) Rule() Rule { return Rule{Pattern: `assignment_[0-9a-f]{64}`} }

// Repo names a repository.
type Repo struct {
	Owner string `json:"owner" shape:"max=39" pattern:"[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?"`
	Name  string `json:"name" shape:"max=100" pattern:"[A-Za-z0-9._-]+"`
}

// Check implements Checked.
func (r Repo) Check(at *At) {
	at.Key("name").Require(r.Name != "." && r.Name != "..", "must not be . or ..")
}

// Version returns the whole numbers, if any, under a refused document's schema and protocol keys.
// It is false for what is no JSON object.
func Version(data []byte) (schema, protocol *int64, isObject bool) {
	var root *struct {
		Schema   lenientInt `json:"schema"`
		Protocol lenientInt `json:"protocol"`
	}
	if json.Unmarshal(data, &root) != nil || root == nil {
		return nil, nil, false
	}
	return root.Schema.value, root.Protocol.value, true
}

type lenientInt struct{ value *int64 }

func (l *lenientInt) UnmarshalJSON(data []byte) error {
	if whole, err := Read[int64](Root(""), data, len(data)); err == nil {
		l.value = &whole
	}
	return nil
}
