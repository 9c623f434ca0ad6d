package agents

import (
	"slices"
	"strings"

	"ahub/protocol/shape"
)

// Route compares what was asked for with what ran. All but its values follows from them.
type Route struct {
	Status     string       `json:"status" shape:"is=unknown"` // since cwd is withheld
	Requested  Side         `json:"requested"`
	Observed   Side         `json:"observed"`
	Mismatches []RouteField `json:"mismatches" shape:"max=4"`
	Invalid    []Missing    `json:"invalid" shape:"max=8"`
	Detail     string       `json:"detail"`
}

// Side is one side of a Route.
type Side struct {
	Provider Setting `json:"provider"`
	Model    Setting `json:"model"`
	Effort   Setting `json:"effort"`
	Cwd      Setting `json:"cwd"`
}

// Setting is a value, and where it is read from.
type Setting struct {
	Value  *string `json:"value" shape:"min=1 max=322"`
	Source string  `json:"source"`
}

// Missing names a null value.
type Missing struct {
	Side  string     `json:"side" shape:"is=requested/observed"`
	Field RouteField `json:"field"`
}

// RouteField is a key of a Side.
type RouteField string

var routeFields = [4]RouteField{"provider", "model", "effort", "cwd"}

// Rule implements shape.Ruled.
func (RouteField) Rule() shape.Rule { return shape.Among(routeFields[:]...) }

// Sources are the sources of a Side's settings.
type Sources [len(routeFields)]string

// The sources that the format fixes. An observed side has ThreadStart or OpenCodeMessage.
var (
	request         = Sources{"request.modelProvider", "request.model", "request.effort", "provider.cwd"}
	ThreadStart     = Sources{"thread/start.result.modelProvider", "thread/start.result.model", "thread/start.result.reasoningEffort", "thread/start.result.cwd"}
	OpenCodeMessage = Sources{"opencode.message.providerID", "opencode.message.providerID+modelID", "opencode.message.variant", "opencode.message.path.cwd"}
)

// Choice is the values of a Side, each empty if it is unknown.
type Choice struct{ Provider, Model, Effort string }

// Choice returns the side's values.
func (s Side) Choice() Choice {
	return Choice{s.Provider.text(), s.Model.text(), s.Effort.text()}
}

func (s Setting) text() string {
	if s.Value == nil {
		return ""
	}
	return *s.Value
}

func (s Side) settings() [len(routeFields)]Setting {
	return [...]Setting{s.Provider, s.Model, s.Effort, s.Cwd}
}

func (c Choice) side(sources Sources, openCode bool) Side {
	plain := func(value string) bool { return shape.Allows(routeValue(value)) }
	setting := func(field int, value string, allowed bool) Setting {
		if !allowed {
			return Setting{Source: sources[field]}
		}
		return Setting{&value, sources[field]}
	}
	return Side{
		Provider: setting(0, c.Provider, plain(c.Provider)),
		Model:    setting(1, c.Model, openCode && IsOpenCodeModel(c.Provider, c.Model) || !openCode && plain(c.Model)),
		Effort:   setting(2, c.Effort, plain(c.Effort)),
		Cwd:      setting(3, "", false),
	}
}

// NewRoute computes a Route. A value that may not be shown becomes null.
func NewRoute(requested, observed Choice, observedFrom Sources) Route {
	openCode := observedFrom == OpenCodeMessage
	route := Route{Status: "unknown", Requested: requested.side(request, openCode), Observed: observed.side(observedFrom, openCode), Mismatches: []RouteField{}}
	var absences, differences []string
	for i, field := range routeFields {
		asked, ran := route.Requested.settings()[i], route.Observed.settings()[i]
		requirePresent := func(side string, setting Setting) bool {
			if setting.Value == nil {
				route.Invalid = append(route.Invalid, Missing{side, field})
				absences = append(absences, "invalid "+side+" "+string(field)+" ("+setting.Source+")")
			}
			return setting.Value != nil
		}
		if wasAsked, didRun := requirePresent("requested", asked), requirePresent("observed", ran); wasAsked && didRun && *asked.Value != *ran.Value {
			route.Mismatches = append(route.Mismatches, field)
			differences = append(differences, string(field)+" requested "+asked.quoted()+", observed "+ran.quoted())
		}
	}
	route.Detail = "route unknown: " + strings.Join(append(absences, differences...), "; ") + "; no useful turn is permitted"
	return route
}

func (s Setting) quoted() string { return `"` + *s.Value + `" (` + s.Source + ")" }

// Check implements shape.Checked.
func (r *Route) Check(at *shape.At) {
	observedFrom := ThreadStart
	if r.Observed.Provider.Source == OpenCodeMessage[0] {
		observedFrom = OpenCodeMessage
	}
	want := NewRoute(r.Requested.Choice(), r.Observed.Choice(), observedFrom)
	r.Requested.requireEqual(at.Key("requested"), want.Requested)
	r.Observed.requireEqual(at.Key("observed"), want.Observed)
	at.Key("mismatches").Require(slices.Equal(r.Mismatches, want.Mismatches), "must list the fields that differ, in order")
	at.Key("invalid").Require(slices.Equal(r.Invalid, want.Invalid), "must list the null values, in order")
	at.Key("detail").Require(r.Detail == want.Detail, "must be the format's sentence for this route")
}

func (s Side) requireEqual(at *shape.At, want Side) {
	for i, wanted := range want.settings() {
		got, at := s.settings()[i], at.Key(string(routeFields[i]))
		at.Require(got.Source == wanted.Source, "must have the format's source")
		at.Require(Same(got.Value, wanted.Value), "must be null, or a value that may be shown")
	}
}

// RouteReasons say why each part of a route was not observed.
type RouteReasons struct {
	Transport RouteReason `json:"transport"`
	Model     RouteReason `json:"model"`
	Effort    RouteReason `json:"effort"`
	Tier      RouteReason `json:"tier"`
	Role      RouteReason `json:"role"`
}

// RouteReason is a receipt's word on one part, or that there is no receipt.
type RouteReason struct {
	Status     string          `json:"status" shape:"is=unknown/unavailable"`
	ReasonCode string          `json:"reasonCode" shape:"is=observer-unavailable/receipt-unavailable"`
	Reason     *reasonSentence `json:"reason" shape:"set=status:unknown"`
}

type reasonSentence string

func (reasonSentence) Rule() shape.Rule {
	return shape.Among("No independent runtime observation is available.")
}

// Check implements shape.Checked.
func (r RouteReason) Check(at *shape.At) {
	at.Require((r.Status == unavailable) == (r.ReasonCode == "receipt-unavailable"), "must have the reasonCode of its status")
}
