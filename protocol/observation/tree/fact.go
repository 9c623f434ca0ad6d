package tree

import (
	"ahub/protocol/observation/agents"
	"ahub/protocol/shape"
)

const (
	unavailable = "unavailable"
	unknown     = "unknown"
)

// The sources and bases of facts. Each key says which of them it takes.
const (
	FromDispatch  = "dispatch"
	FromNative    = "native"
	FromPlacement = "placement"
	FromRuntime   = "runtime"

	FromIssueOverride = "issue-override"
	FromRouteDefault  = "route-default"
	FromActionReceipt = "action-receipt"
)

// Known is a value, or the reason that there is none.
type Known[V any] struct {
	Value  *V          `json:"value" shape:"set=reason:null"`
	Reason *agents.Why `json:"reason"`
}

// Sourced is a Known beside a source, which is "unavailable" when the value is.
type Sourced[V any] struct {
	Value  *V          `json:"value" shape:"set=reason:null"`
	Reason *agents.Why `json:"reason" shape:"set=source:unavailable"`
}

// Fact is something that the dispatch or the agent says.
type Fact[V any] struct {
	Sourced[V]
	Source string `json:"source" shape:"is=dispatch/native/unavailable"`
}

// From returns a Fact with a value.
func From[V any](source string, value V) Fact[V] { return Fact[V]{Sourced[V]{Value: &value}, source} }

// Unavailable returns a Fact without one.
func Unavailable[V any](why agents.Why) Fact[V] {
	return Fact[V]{Sourced[V]{Reason: &why}, unavailable}
}

// Name is a label that cannot be a path. shape.Allows says whether a text is one.
type Name string

// Rule implements shape.Ruled.
func (Name) Rule() shape.Rule { return agents.Dotless(`[A-Za-z0-9][A-Za-z0-9._-]*`, 128) }

// Model is a Name, or under OpenCode what agents.IsOpenCodeModel allows.
type Model string

// Rule implements shape.Ruled.
func (Model) Rule() shape.Rule { return agents.Dotless(`[A-Za-z0-9~][A-Za-z0-9~._:/-]*`, 322) }

// Effort is how hard a model was asked to think.
type Effort string

// Rule implements shape.Ruled.
func (Effort) Rule() shape.Rule {
	return shape.Among("none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra")
}

// Regime is how an agent's use is paid for.
type Regime string

// The kinds of Regime.
const (
	Subscription Regime = "subscription"
	Metered      Regime = "metered"
	Local        Regime = "local"
)

// Rule implements shape.Ruled.
func (Regime) Rule() shape.Rule { return shape.Among(Subscription, Metered, Local) }

// Policy names a routing matrix.
type Policy string

// Rule implements shape.Ruled.
func (Policy) Rule() shape.Rule { return shape.Among("netscript-matrix", "harness-matrix") }

// RoutePolicy is the matrix that routed a root.
type RoutePolicy struct {
	Sourced[Policy]
	Digest *shape.Hex64 `json:"digest" shape:"set=reason:null"`
	Source string       `json:"source" shape:"is=dispatch/unavailable"`
}

// Pin is a commit that the root's dispatch pinned.
type Pin struct {
	Sourced[shape.Hex40]
	Scope  string `json:"scope" shape:"is=root-dispatch"`
	Source string `json:"source" shape:"is=dispatch/unavailable"`
}

// Depth is how far below its root a child says that it is.
type Depth struct {
	Value  *int64      `json:"value" shape:"set=reason:null min=1"`
	Source string      `json:"source" shape:"is=native/unavailable"`
	Reason *agents.Why `json:"reason" shape:"set=source:unavailable"`
}

// NativeDepth returns a measured Depth.
func NativeDepth(depth int64) Depth { return Depth{Value: &depth, Source: FromNative} }

// Location is where an agent runs.
type Location struct {
	Host      Place `json:"host"`
	Container Place `json:"container"`
	Seat      Place `json:"seat"`
}

// Place is one part of a Location.
type Place struct {
	Value      *Name          `json:"value" shape:"set=reason:null"`
	Basis      string         `json:"basis" shape:"is=placement/runtime/unavailable"`
	ObservedAt *shape.Instant `json:"observedAt" shape:"set=reason:null"`
	Reason     *agents.Why    `json:"reason" shape:"set=basis:unavailable"`
}

// Placed returns a known Place.
func Placed(basis string, name Name, at shape.Instant) Place {
	return Place{Value: &name, Basis: basis, ObservedAt: &at}
}

// Unplaced returns the unavailable form.
func Unplaced(why agents.Why) Place { return Place{Basis: unavailable, Reason: &why} }

// Transcript is never given.
type Transcript struct {
	Value  shape.Null `json:"value"`
	Reason string     `json:"reason" shape:"is=source_not_bound"`
}
