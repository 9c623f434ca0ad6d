// Package tree reads and writes IssueAgentTreeSnapshot: each issue's dispatches and agents, and what they are doing.
package tree

import (
	"strings"
	"time"

	"ahub/protocol/observation/agents"
	"ahub/protocol/observation/internal/verdict"
	"ahub/protocol/shape"
)

// The bounds of a snapshot.
const (
	MaxAgents       = agents.MaxAgents
	MaxIssues       = 256
	MaxCompactBytes = 2 << 20
	MaxBytes        = 4 * MaxCompactBytes // of the input, which may be indented

	Validity      = 30 * time.Second
	olderValidity = 15 * time.Second
)

// Snapshot is the IssueAgentTreeSnapshot document.
type Snapshot snapshotOf[Issue]

type snapshotOf[Row any] struct {
	agents.Header
	ValidUntil shape.Instant `json:"validUntil"`
	Issues     []Row         `json:"issues" shape:"max=256"`
}

type outline = snapshotOf[shape.Unread]

// NewSnapshot returns a snapshot that is valid for as long as the format says.
func NewSnapshot(header agents.Header, issues []Issue) Snapshot {
	return Snapshot{Header: header, ValidUntil: shape.InstantOf(header.ObservedAt.Time().Add(Validity)), Issues: issues}
}

// Line is one line of a watch. Sequence starts from zero in each generation.
type Line lineOf[Snapshot]

type lineOf[S any] struct {
	Type       string `json:"type" shape:"is=snapshot"`
	Generation string `json:"generation"`
	Sequence   int64  `json:"sequence"`
	Snapshot   S      `json:"snapshot"`
}

// NewLine returns a line of a watch.
func NewLine(generation string, sequence int64, snapshot Snapshot) Line {
	return Line{Type: "snapshot", Generation: generation, Sequence: sequence, Snapshot: snapshot}
}

// Read refuses with shape.Problems, whose first code is the format's reason. It brings an older frame up to date.
func Read(data []byte) (Snapshot, error) {
	return verdict.Read[Snapshot, outline]("tree", data, MaxBytes, codeOf)
}

// ReadLine is Read for a line of a watch.
func ReadLine(data []byte) (Line, error) {
	return verdict.Read[Line, lineOf[outline]]("line", data, MaxBytes, codeOf)
}

// Write refuses what Read would.
func Write(snapshot Snapshot) ([]byte, error) { return shape.Write(snapshot, Read) }

// WriteLine refuses what ReadLine would, and adds no newline.
func WriteLine(line Line) ([]byte, error) { return shape.Write(line, ReadLine) }

func codeOf(problem shape.Problem) shape.Code {
	switch {
	case problem.Code == agents.Incomplete: // which a tree says of itself, and is never refused as
		return shape.Invalid
	case strings.HasSuffix(problem.Field, "].dispatchId"):
		return agents.AmbiguousAncestry
	default:
		return problem.Code
	}
}

// Check implements shape.Checked.
func (s *Snapshot) Check(at *shape.At) {
	validity := s.ValidUntil.Time().Sub(s.ObservedAt.Time())
	at.Key("validUntil").Require(validity == Validity || validity == olderValidity, "must be 30 or 15 seconds after observedAt")
	issues := at.Key("issues")
	count := 0
	for _, issue := range s.Issues {
		for _, dispatch := range issue.Dispatches {
			count += len(dispatch.Agents)
		}
	}
	if !issues.RequireAs(count <= MaxAgents, shape.Oversized, "must have at most 256 agents in all") {
		return
	}
	shape.Unique(issues, s.Issues, agents.AmbiguousAncestry, "must be the only row of its issue", Issue.key)
	seen := make(map[shape.AgentID]bool, count)
	for i := range s.Issues {
		s.Issues[i].checkIn(issues.Index(i), s, seen)
	}
	verdict.RequireFits(at, s, MaxCompactBytes)
}
