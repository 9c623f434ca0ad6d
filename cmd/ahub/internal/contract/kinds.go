// Package contract finds the reader and the schema of a document by the name of its kind.
package contract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"ahub/protocol/envelope"
	"ahub/protocol/observation/agents"
	"ahub/protocol/observation/governance"
	"ahub/protocol/observation/run"
	"ahub/protocol/observation/tree"
	"ahub/protocol/observation/usage"
	"ahub/protocol/shape"
	"ahub/protocol/spelling"
	"ahub/protocol/workflow"
)

// Kind is one format of document.
type Kind struct {
	Name     string
	MaxBytes int
	Traits
	Schema func(title string) *jsonschema.Schema
	Check  func(data []byte, options Options) Result
}

// Traits says what the check of a kind takes beside its document.
type Traits struct {
	OfRoutine bool // Options.Routine
	OfRun     bool // Options.Run and Options.Revision
	Saved     bool // Options.ForSave
	Exact     bool // the file's very bytes, with any byte order mark
}

// Options has the sources of a document, as JSON.
type Options struct {
	Routine, Run, Revision []byte
	ForSave                bool
}

func kinds() []Kind {
	eitherUsage := observed("usage-document", "document", usage.MaxBytes, usage.ReadDocument)
	eitherUsage.Schema = func(title string) *jsonschema.Schema {
		first, second := shape.Schema[usage.Envelope](""), shape.Schema[usage.Wrapper]("")
		either := &jsonschema.Schema{Schema: first.Schema, Title: title, OneOf: []*jsonschema.Schema{first, second}}
		first.Schema, second.Schema = "", ""
		return either
	}
	return []Kind{
		observed("governance", "snapshot", governance.MaxBytes, governance.Read),
		observed("run", "observation", run.MaxBytes, run.Read),
		observed("agents", "observation", agents.MaxBytes, agents.Read),
		observed("tree", "snapshot", tree.MaxBytes, tree.Read),
		observed("tree-line", "line", tree.MaxBytes, tree.ReadLine),
		observed("usage", "envelope", usage.MaxBytes, usage.Read),
		eitherUsage,
		ofWorkflow("profile", Traits{}, unbound(workflow.ReadProfile)),
		ofWorkflow("workflow", Traits{Saved: true}, func(data []byte, o Options) (workflow.Revision, error) {
			if o.ForSave {
				return workflow.ReadRevisionForSave(data)
			}
			return workflow.ReadRevision(data)
		}),
		ofWorkflow("routine", Traits{}, unbound(workflow.ReadRoutine)),
		ofWorkflow("wake", Traits{OfRoutine: true}, func(data []byte, o Options) (workflow.Wake, error) {
			return workflow.ReadWake(data, o.Routine)
		}),
		ofWorkflow("workflow-run", Traits{}, unbound(workflow.ReadRun)),
		ofWorkflow("review", Traits{OfRun: true}, func(data []byte, o Options) (workflow.Review, error) {
			return workflow.ReadReview(data, o.Run, o.Revision)
		}),
		ofWorkflow("artifact", Traits{OfRun: true}, func(data []byte, o Options) (workflow.Artifact, error) {
			return workflow.ReadArtifact(data, o.Run, o.Revision)
		}),
		ofWorkflow("bundle", Traits{Exact: true}, unbound(workflow.ReadBundle)),
	}
}

// observed returns a kind whose result has the document under key, or else one reason.
func observed[T any](name, key string, maxBytes int, read func([]byte) (T, error)) Kind {
	return Kind{Name: name, MaxBytes: maxBytes, Schema: shape.Schema[T], Check: func(data []byte, _ Options) Result {
		document, err := read(data)
		result := resultOf(key, document, err)
		result.giveReason(data)
		return result
	}}
}

func ofWorkflow[T any](name string, traits Traits, read func([]byte, Options) (T, error)) Kind {
	return Kind{Name: name, MaxBytes: workflow.MaxBytes, Traits: traits, Schema: shape.Schema[T], Check: func(data []byte, o Options) Result {
		document, err := read(data, o)
		return resultOf("value", document, err)
	}}
}

func unbound[T any](read func([]byte) (T, error)) func([]byte, Options) (T, error) {
	return func(data []byte, _ Options) (T, error) { return read(data) }
}

// Find returns the kind that a person named.
func Find(typed string) (Kind, error) {
	all := kinds()
	if at := slices.IndexFunc(all, func(k Kind) bool { return spelling.Fold(k.Name) == spelling.Fold(typed) }); at >= 0 {
		return all[at], nil
	}
	return Kind{}, fmt.Errorf("there is no kind %q; choose from %s", envelope.Clip(typed, 40), Names())
}

// Names lists the kinds.
func Names() string {
	var names []string
	for _, kind := range kinds() {
		names = append(names, kind.Name)
	}
	return strings.Join(names, ", ")
}
