package usage

import (
	"ahub/protocol/codec"
	"ahub/protocol/observation/internal/verdict"
	"ahub/protocol/shape"
)

// Wrapper is the document of version 2: an Envelope beside what paid providers report.
type Wrapper struct {
	SchemaVersion int           `json:"schemaVersion" shape:"is=2"`
	GeneratedAt   shape.Instant `json:"generatedAt"`
	Account       Envelope      `json:"account"`
	Providers     Providers     `json:"providers"`
}

// Providers is read only with none configured: their rows have no published shape to check against.
type Providers struct {
	SchemaVersion int           `json:"schemaVersion" shape:"is=1"`
	GeneratedAt   shape.Instant `json:"generatedAt"`
	Meters        []shape.Null  `json:"meters" shape:"max=0"`
	Prices        []shape.Null  `json:"prices" shape:"max=0"`
	History       []shape.Null  `json:"history" shape:"max=0"`
	Coverage      struct {
		GitHubBilling Cause `json:"githubBilling" shape:"is=not-configured"`
		OpenRouter    Cause `json:"openRouter" shape:"is=not-configured"`
		OpenCode      Cause `json:"openCode" shape:"is=not-configured"`
	} `json:"coverage"`
}

// Check implements shape.Checked.
func (w Wrapper) Check(at *shape.At) {
	const rule = "must not be after the wrapper's"
	at.Key("account").Key("generatedAt").Require(w.Account.GeneratedAt <= w.GeneratedAt, rule)
	at.Key("providers").Key("generatedAt").Require(w.Providers.GeneratedAt <= w.GeneratedAt, rule)
}

// ReadWrapper returns a wrapper, or shape.Problems.
func ReadWrapper(data []byte) (Wrapper, error) {
	return verdict.ReadPlain[Wrapper]("usage", data, MaxBytes, shape.Invalid)
}

// Document is of either version, and is encoded as it was read.
type Document struct {
	Account Envelope
	Wrapper *Wrapper // nil for version 1
}

// MarshalJSON implements json.Marshaler.
func (d Document) MarshalJSON() ([]byte, error) {
	if d.Wrapper == nil {
		return codec.Marshal(d.Account)
	}
	wrapper := *d.Wrapper
	wrapper.Account = d.Account
	return codec.Marshal(wrapper)
}

// ReadDocument returns a document of either version, or shape.Problems.
func ReadDocument(data []byte) (Document, error) {
	var root struct {
		SchemaVersion float64 `json:"schemaVersion"`
	}
	if len(data) > MaxBytes || codec.Unmarshal(data, &root) != nil || root.SchemaVersion != 2 {
		envelope, err := Read(data)
		return Document{Account: envelope}, err
	}
	wrapper, err := ReadWrapper(data)
	if err != nil {
		return Document{}, err
	}
	return Document{Account: wrapper.Account, Wrapper: &wrapper}, nil
}

// WriteDocument encodes a document, unless ReadDocument would refuse it.
func WriteDocument(document Document) ([]byte, error) { return shape.Write(document, ReadDocument) }
