// Package bus is the actor that takes messages, decides who gets them, and keeps each body for
// as long as a journal row or a reply can refer to it.
package bus

import (
	"fmt"
	"maps"
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/routing"
)

// MaxPeers bounds the names that one hub knows.
const MaxPeers = 256

// Actor is the bus.
type Actor struct {
	config  config.Config
	policy  *routing.Policy
	newPeer func(envelope.PeerID) engine.Actor
	peers   map[envelope.PeerID]*recipient
	silent  map[record.CohortID][]record.Member
	archive archive
	limits  limits
}

// recipient is what the bus knows of a peer.
type recipient struct {
	msg.Presence
	queued   int
	obstacle string
}

// Stored is the part of the store that the bus is built from.
type Stored struct {
	Peers   []*record.Peer
	Open    []*record.Row
	Settled []*record.Row // oldest first
	Cohorts []*record.Cohort
	Recent  []*record.Message // the newest Window at most, oldest first
}

// New returns the bus. newPeer makes the actor of a peer that attaches for the first time.
func New(settings config.Config, policy *routing.Policy, stored Stored, newPeer func(envelope.PeerID) engine.Actor) *Actor {
	a := &Actor{
		config: settings, policy: policy, newPeer: newPeer, peers: map[envelope.PeerID]*recipient{},
		silent: map[record.CohortID][]record.Member{}, archive: newArchive(stored), limits: newLimits(settings.Limits),
	}
	for _, peer := range stored.Peers {
		a.peers[peer.ID] = &recipient{Presence: msg.PresenceOf(peer)}
	}
	for _, cohort := range stored.Cohorts {
		a.noteCohort(record.Cohort{ID: cohort.ID, Silent: cohort.Silent, Members: slices.Clone(cohort.Members)})
	}
	for _, row := range stored.Open {
		if row.State == record.Queued {
			a.peers[row.Peer].queued += row.Load()
		}
	}
	return a
}

// Receive implements engine.Actor.
func (a *Actor) Receive(s *engine.Step, m msg.Message) {
	switch m := m.(type) {
	case msg.Publish:
		a.publish(s, m)
	case msg.Notify:
		a.notify(s, m)
	case msg.PolicyChanged:
		a.policy = m.Policy
	case msg.CohortChanged:
		a.noteCohort(m.Cohort)
	case msg.Presence:
		a.peers[m.Peer].Presence = m
	case msg.Ledger:
		peer := a.peers[m.Peer]
		peer.queued += m.QueueGrowth
		peer.obstacle = m.Obstacle
		a.archive.hold(m.Held...)
		a.archive.keepSettled(s, m.Settled)
	case msg.Request:
		a.serve(s, m)
	case msg.Draining:
		for _, id := range a.names() {
			s.Send(msg.Peer(id), m)
		}
	case msg.Hangup: // of a connection that never learned its name
		for _, id := range a.names() {
			if a.peers[id].Generation == m.Generation {
				s.Send(msg.Peer(id), m)
			}
		}
	}
}

func (a *Actor) serve(s *engine.Step, r msg.Request) {
	switch command := r.Command.(type) {
	case control.Send:
		a.publish(s, msg.Publish{Call: r.Call, From: envelope.User, To: command.To, Text: command.Text, ReplyTo: command.ReplyTo})
	case control.Pause:
		a.forward(s, r, command.Peer)
	case control.StopPeer:
		a.forward(s, r, command.Peer)
	case control.ReportQuota:
		a.forward(s, r, command.Peer)
	case control.ResumeQuota:
		a.forward(s, r, command.Peer)
	case control.Hello:
		if command.Role == control.RolePeer {
			a.admit(s, r, command)
		} else {
			a.forward(s, r, command.Peer)
		}
	}
}

func (a *Actor) forward(s *engine.Step, r msg.Request, to envelope.PeerID) {
	if to = to.Normal(); a.peers[to] == nil {
		s.Refuse(r.Call, a.unknownPeer(to))
		return
	}
	s.Send(msg.Peer(to), r)
}

// admit finds the name under which a session attaches. A live session is never displaced.
func (a *Actor) admit(s *engine.Step, r msg.Request, hello control.Hello) {
	id := hello.Peer
	for n := 2; a.heldByAnother(id, hello.Process) || a.keptForPII(id, hello); n++ {
		if !hello.Rename && a.keptForPII(id, hello) {
			s.Refuse(r.Call, control.Errorf(control.CodeTaken, "the name %s may have PII waiting, so it is kept for a local worker on the premises; choose another", id))
			return
		}
		if !hello.Rename {
			s.Refuse(r.Call, control.Errorf(control.CodeTaken, "the name %s is taken by a live session; choose another name, or end that session", id))
			return
		}
		id = envelope.PeerID(fmt.Sprintf("%s-%d", hello.Peer, n))
	}
	if err := id.Check(); err != nil {
		s.Refuse(r.Call, control.Refusef("%v", err))
		return
	}
	if a.peers[id] == nil {
		if len(a.peers) >= MaxPeers {
			s.Refuse(r.Call, control.Refusef("this hub knows %d peer names, which is its limit; reuse one that is offline", MaxPeers))
			return
		}
		a.peers[id] = &recipient{}
		s.Spawn(msg.Peer(id), a.newPeer(id))
	}
	s.Send(msg.Peer(id), r)
}

func (a *Actor) heldByAnother(id envelope.PeerID, session string) bool {
	peer := a.peers[id]
	return peer != nil && peer.State != record.Offline && peer.Session != session
}

func (a *Actor) keptForPII(id envelope.PeerID, hello control.Hello) bool {
	return a.peers[id] != nil && a.peers[id].MaySeePII && !hello.MaySeePII()
}

func (a *Actor) names() []envelope.PeerID { return slices.Sorted(maps.Keys(a.peers)) }

func (a *Actor) unknownPeer(id envelope.PeerID) *control.Error {
	return control.UnknownPeer(id, a.names())
}
