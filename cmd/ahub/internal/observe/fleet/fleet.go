// Package fleet makes the agents and tree documents from the hub's assignments, the launchers' seat
// records and the clients' own files. docs/observe.md says what each part means.
package fleet

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"ahub/cmd/ahub/internal/observe/accounts"
	"ahub/cmd/ahub/internal/project"
	"ahub/cmd/ahub/internal/seat"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/observation/agents"
	"ahub/protocol/observation/tree"
	"ahub/protocol/shape"
)

const keyFile = "agents.key"

// Options says what to observe, and how.
type Options struct {
	Project project.Project
	Repo    shape.Repo
	// PartialTrees keeps the agents that fit of a task that has too many.
	PartialTrees bool
	Ask          func(context.Context) (control.Assignments, error)
	Now          func() time.Time
}

// Observer remembers how far it has read, so a frame costs only what is new. It is for one
// goroutine at a time.
type Observer struct {
	Options
	key      accounts.Key // of the ids
	shelf    *seat.Shelf
	sessions map[string]*session
	verified map[verification]time.Time
	screen   screen
}

// New returns an Observer that has read nothing.
func New(options Options) *Observer {
	return &Observer{Options: options, shelf: seat.NewShelf(options.Project)}
}

// frame is one look at everything.
type frame struct {
	*Observer
	control.Assignments
	now   time.Time
	at    shape.Instant
	seats map[envelope.PeerID][]seat.Record // oldest first
	// What the frame has used, which is all that the next one remembers.
	used    map[string]*session
	checked map[verification]time.Time
}

// Tree returns a snapshot. With an error, that is one which says that its source is unavailable.
func (o *Observer) Tree(ctx context.Context) (tree.Snapshot, error) {
	f, err := o.look(ctx)
	if err != nil {
		return o.snapshot(o.Now(), nil, new(agents.CoverageUnavailable)), err
	}
	issues, lacks := f.issues()
	if o.Now().Sub(f.now) >= tree.Validity { // the next frame goes on from where this one has read to
		return o.snapshot(o.Now(), nil, new(agents.ScanLimit)), nil
	}
	return o.snapshot(f.now, issues, lacks), nil
}

// Agents returns every agent, or if any is missing only what the dispatches say.
func (o *Observer) Agents(ctx context.Context) (agents.Collection, error) {
	f, err := o.look(ctx)
	if err != nil {
		return agents.Collection{}, err
	}
	issues, lacks := f.issues()
	var rows []agents.Observation
	for _, issue := range issues {
		for _, dispatch := range issue.Dispatches {
			for _, agent := range dispatch.Agents {
				rows = append(rows, agent.Observation)
			}
		}
	}
	if lacks != nil {
		rows, lacks = f.dispatchedOnly(), new(agents.AncestryUnavailable)
	}
	return agents.Collection{Header: agents.NewHeader(f.at, revisionOf(o, rows), lacks), Agents: rows}, nil
}

func (f *frame) dispatchedOnly() (rows []agents.Observation) {
	for _, task := range f.Tasks {
		for _, assigned := range task.Assignments {
			if len(rows) < agents.MaxAgents {
				rows = append(rows, f.dispatched(task.ID, assigned, ""))
			}
		}
	}
	return rows
}

func (o *Observer) look(ctx context.Context) (*frame, error) {
	listing, err := o.Ask(ctx)
	if err != nil {
		return nil, err
	}
	if o.key, err = accounts.LoadKey(o.Project.StateFile(keyFile)); err != nil {
		return nil, fmt.Errorf("%s: %w", o.Project.StateFile(keyFile), err)
	}
	seats, err := o.shelf.List()
	if err != nil {
		return nil, err
	}
	o.screen.follow(listing)
	f := &frame{
		Observer: o, Assignments: listing, now: o.Now().Truncate(time.Millisecond),
		seats: map[envelope.PeerID][]seat.Record{}, used: map[string]*session{}, checked: map[verification]time.Time{},
	}
	f.at = shape.InstantOf(f.now)
	for _, launched := range seats {
		f.seats[launched.Peer] = append(f.seats[launched.Peer], launched)
	}
	return f, nil
}

func (o *Observer) snapshot(at time.Time, issues []tree.Issue, lacks *agents.Coverage) tree.Snapshot {
	return tree.NewSnapshot(agents.NewHeader(shape.InstantOf(at), revisionOf(o, issues), lacks), issues)
}

// instant keeps a time from another clock, or from a moment later, out of the frame's future.
func (f *frame) instant(t time.Time) shape.Instant { return shape.InstantOf(earlier(t, f.now)) }

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// digest is keyed, since task numbers and names can be guessed.
func (o *Observer) digest(domain string, parts ...string) shape.Hex64 {
	mac := hmac.New(sha256.New, o.key[:])
	for _, part := range append([]string{"ahub fleet", domain}, parts...) {
		_, _ = fmt.Fprintf(mac, "%d:%s", len(part), part)
	}
	return shape.Hex64(hex.EncodeToString(mac.Sum(nil)))
}

func revisionOf[T any](o *Observer, content T) shape.Hex64 {
	return o.digest("revision", string(encoded(content)))
}

func encoded[T any](part T) []byte {
	data, _ := codec.Marshal(part) // the document's writer reports what cannot be encoded
	return data
}
