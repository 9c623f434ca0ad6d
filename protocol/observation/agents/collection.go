// Package agents reads and writes AgentObservations: the agents that work on each issue, and their ancestry.
package agents

import (
	"ahub/protocol/observation/internal/verdict"
	"ahub/protocol/shape"
)

// The bounds of a collection.
const (
	MaxAgents       = 256
	MaxCompactBytes = 1 << 20
	MaxBytes        = 4 * MaxCompactBytes // of the input, which may be indented
)

// The reasons of a refusal, beside shape's Invalid, Oversized and UnsupportedSchema.
const (
	Incomplete        shape.Code = "incomplete"
	AmbiguousAncestry shape.Code = "ambiguous-ancestry"
)

// Header leads a collection or a tree.
type Header struct {
	Schema     int           `json:"schema" shape:"is=1"`
	Protocol   int           `json:"protocol" shape:"is=1"`
	ObservedAt shape.Instant `json:"observedAt"`
	Revision   shape.Hex64   `json:"revision"`
	Complete   bool          `json:"complete"`
	Reason     *Coverage     `json:"reason" shape:"set=complete:false"`
}

// NewHeader returns a header, which is complete if it lacks nothing.
func NewHeader(observedAt shape.Instant, revision shape.Hex64, lacks *Coverage) Header {
	return Header{Schema: 1, Protocol: 1, ObservedAt: observedAt, Revision: revision, Complete: lacks == nil, Reason: lacks}
}

// Lacks reports whether the document is incomplete for this reason.
func (h Header) Lacks(reason Coverage) bool { return h.Reason != nil && *h.Reason == reason }

// Collection is the AgentObservations document. It is complete, or holds only what dispatches say.
type Collection collectionOf[Observation]

type collectionOf[Row any] struct {
	Header
	Agents []Row `json:"agents" shape:"max=256"`
}

// Read refuses with shape.Problems, whose first code is the format's reason.
func Read(data []byte) (Collection, error) {
	return verdict.Read[Collection, collectionOf[shape.Unread]]("agents", data, MaxBytes, func(p shape.Problem) shape.Code { return p.Code })
}

// Write refuses what Read would.
func Write(collection Collection) ([]byte, error) { return shape.Write(collection, Read) }

// Check implements shape.Checked.
func (c collectionOf[Row]) Check(at *shape.At) {
	usable := c.Complete || c.Lacks(AncestryUnavailable) && len(c.Agents) > 0
	at.Key("complete").RequireAs(usable, Incomplete, "must be true, unless there are rows and only their ancestry is unavailable")
}

// Check implements shape.Checked.
func (c Collection) Check(at *shape.At) {
	collectionOf[Observation](c).Check(at)
	CheckRows(at, c, at.Key("agents").Index)
}

// CheckRows applies the rules between rows that are each sound, wherever a document has placed them.
func CheckRows(at *shape.At, collection Collection, placeOf func(row int) *shape.At) {
	for i := range collection.Agents {
		collection.Agents[i].checkTimes(placeOf(i), collection.ObservedAt)
	}
	for i := range collection.Agents {
		placeOf(i).RequireAs(collection.Complete || collection.Agents[i].isDispatchOnly(), Incomplete, "must hold only what a dispatch says when ancestry is unavailable")
	}
	checkAncestry(collection, placeOf)
	verdict.RequireFits(at, &collection, MaxCompactBytes)
}
