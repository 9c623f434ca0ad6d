package workflow

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"ahub/protocol/codec"
	"ahub/protocol/shape"
)

// MaxBundled is the most revisions in a bundle.
const MaxBundled = 32

// Bundle carries revisions of one workflow between stores, as one exact text. Reading it approves nothing.
type Bundle struct {
	Schema     int         `json:"schema" shape:"is=1"`
	Kind       string      `json:"kind" shape:"is=workflow_revision_bundle"`
	WorkflowID UUID        `json:"workflowId"`
	Revisions  []Revision  `json:"revisions" shape:"min=1 max=32"`
	Decisions  []Decision  `json:"decisions" shape:"max=128"`
	Digest     shape.Hex64 `json:"bundleDigest"`
}

// Decision is an entry of the ledger that says which revision is in force.
type Decision struct {
	Position     int64        `json:"position"`
	Action       string       `json:"action" shape:"is=draft_approved/rollback/revoked"`
	FromRevision *shape.Hex64 `json:"fromRevision"`
	ToRevision   *shape.Hex64 `json:"toRevision"`
	DecidedAt    Timestamp    `json:"decidedAt"`
	ReasonDigest shape.Hex64  `json:"reasonDigest"`
}

// ReadDecisions reads an array of decisions in any order, for WriteBundle.
func ReadDecisions(data []byte) ([]Decision, error) { return read[[]Decision]("decisions", data) }

// WriteBundle returns the one text of these revisions and decisions, whatever their order.
func WriteBundle(workflow UUID, revisions []Revision, decisions []Decision) ([]byte, error) {
	b := Bundle{
		Schema: 1, Kind: "workflow_revision_bundle", WorkflowID: workflow,
		Revisions: slices.SortedStableFunc(slices.Values(revisions), func(a, b Revision) int { return cmp.Compare(a.Revision, b.Revision) }),
		Decisions: slices.SortedStableFunc(slices.Values(decisions), func(a, b Decision) int { return cmp.Compare(a.Position, b.Position) }),
	}
	b.Digest = b.contentDigest()
	return shape.Write(b, ReadBundle)
}

// ReadBundle reads a bundle, which must be the very bytes that WriteBundle gives.
func ReadBundle(data []byte) (Bundle, error) {
	root := shape.Root("bundle")
	marked := slices.ContainsFunc([]string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}, func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) })
	if !root.RequireAs(len(data) <= MaxBytes, InputLimit, fmt.Sprintf("must have at most %d bytes", MaxBytes)) ||
		!root.RequireAs(!marked, shape.InvalidJSON, "must be UTF-8 with no byte order mark") {
		return Bundle{}, root.Err()
	}
	return read("bundle", data, func(b Bundle, at *shape.At) {
		if at.Err() != nil { // what was read is not all that the text holds
			return
		}
		if at.RequireAs(!bytes.ContainsAny(data, "\r\n"), NoncanonicalJSON, "must have no line break, not even at its end") {
			at.RequireAs(bytes.Equal(data, canonical(b)), NoncanonicalJSON, "must have sorted keys, no space between tokens, and plain strings and numbers")
		}
		at.Key("bundleDigest").RequireAs(b.Digest == b.contentDigest(), DigestMismatch, "must be the SHA-256 of the rest of the bundle")
	})
}

// MarshalJSON implements json.Marshaler, with the canonical text.
func (b Bundle) MarshalJSON() ([]byte, error) { return canonical(b), nil }

// canonical returns the text of RFC 8785, without the digest's key if that is empty.
func canonical(b Bundle) []byte {
	type fields Bundle // without MarshalJSON
	text, err := codec.Marshal(struct {
		fields
		Digest shape.Hex64 `json:"bundleDigest,omitzero"`
	}{fields(b), b.Digest})
	if err == nil {
		err = (*codec.Raw)(&text).Canonicalize()
	}
	if err != nil {
		panic(err) // a bundle holds only strings and whole numbers, and each of those has a text
	}
	return text
}

func (b Bundle) contentDigest() shape.Hex64 {
	b.Digest = ""
	return shape.Hex64(fmt.Sprintf("%x", sha256.Sum256(canonical(b))))
}

func (b Bundle) revision(id shape.Hex64) *Revision {
	return first(b.Revisions, func(r Revision) bool { return r.Revision == id })
}

// Check implements shape.Checked.
func (b Bundle) Check(at *shape.At) {
	revisions, decisions := at.Key("revisions"), at.Key("decisions")
	for i, r := range b.Revisions {
		if at.Sound("workflowId") {
			revisions.Index(i).Key("workflowId").RequireAs(r.WorkflowID == b.WorkflowID, Mismatch, "must be that of the bundle")
		}
		id := revisions.Index(i).Key("revision")
		if id.RequireAs(b.revision(r.Revision) == &b.Revisions[i], DuplicateRevision, "must not be that of an earlier revision") &&
			i > 0 && revisions.Index(i-1).Sound("revision") {
			id.RequireAs(r.Revision > b.Revisions[i-1].Revision, NoncanonicalOrder, "must sort after the revision before it")
		}
	}
	for i, d := range b.Decisions {
		const included = "must be a revision in the bundle"
		at := decisions.Index(i)
		if i > 0 && decisions.Index(i-1).Sound("position") {
			at.Key("position").RequireAs(d.Position > b.Decisions[i-1].Position, NoncanonicalOrder, "must be above the position before it")
		}
		if revisions.Sound() {
			at.Key("fromRevision").RequireAs(d.FromRevision == nil || b.revision(*d.FromRevision) != nil, UnknownRevision, included)
			at.Key("toRevision").RequireAs(d.ToRevision == nil || b.revision(*d.ToRevision) != nil, UnknownRevision, included)
		}
	}
}

// Check implements shape.Checked.
func (d Decision) Check(at *shape.At) {
	if !at.Sound("fromRevision", "toRevision") {
		return
	}
	switch from, to, action := d.FromRevision, d.ToRevision, at.Key("action"); d.Action {
	case "draft_approved":
		action.RequireAs(to != nil, ActionRevisionsMismatch, "must have a toRevision to approve")
	case "rollback":
		action.RequireAs(from != nil && to != nil && *from != *to, ActionRevisionsMismatch, "must have two different revisions to roll back")
	case "revoked":
		action.RequireAs(from != nil && to == nil, ActionRevisionsMismatch, "must have a fromRevision and no toRevision to revoke")
	}
}
