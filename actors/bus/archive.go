package bus

import (
	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Window is how many of the newest messages a reply can name, and how many settled rows are kept.
const Window = 2048

// archive decides how long messages and settled rows stay in the store.
type archive struct {
	lastSeq uint64
	recent  []string // the ids of the newest messages, oldest first
	heads   map[string]head
	// holders counts the rows that refer to each message, and its place in recent.
	holders map[uint64]int
	settled []msg.SettledRow // oldest first
}

// head is what a reply needs of its parent.
type head struct {
	record.Parent
	seq  uint64
	from envelope.PeerID
}

func newArchive(stored Stored) archive {
	a := archive{heads: make(map[string]head, len(stored.Recent)), holders: make(map[uint64]int, len(stored.Recent))}
	for _, m := range stored.Recent {
		a.remember(m)
	}
	for _, row := range stored.Open {
		a.hold(row.MessageSeqs()...)
	}
	for _, row := range stored.Settled {
		settled := msg.SettledRowOf(row)
		a.hold(settled.Messages...)
		a.settled = append(a.settled, settled)
	}
	return a
}

func (a *archive) remember(m *record.Message) {
	a.lastSeq, a.recent = m.Seq, append(a.recent, m.ID)
	a.heads[m.ID] = head{Parent: record.Parent{ID: m.ID, Trace: m.Trace, Hop: m.Hop}, seq: m.Seq, from: m.From}
	a.hold(m.Seq)
}

func (a *archive) find(id string) (head, bool) {
	found, known := a.heads[id]
	return found, known
}

func (a *archive) add(s *engine.Step, e envelope.Envelope) *record.Message {
	stored := &record.Message{Seq: a.lastSeq + 1, Envelope: e}
	s.Put(stored)
	a.remember(stored)
	if len(a.recent) > Window {
		oldest := a.heads[a.recent[0]]
		a.recent = a.recent[1:]
		delete(a.heads, oldest.ID)
		a.release(s, oldest.seq)
	}
	return stored
}

func (a *archive) hold(seqs ...uint64) {
	for _, seq := range seqs {
		a.holders[seq]++
	}
}

func (a *archive) release(s *engine.Step, seqs ...uint64) {
	for _, seq := range seqs {
		if a.holders[seq]--; a.holders[seq] == 0 {
			delete(a.holders, seq)
			s.Delete(record.MessageKey(seq))
		}
	}
}

func (a *archive) keepSettled(s *engine.Step, rows []msg.SettledRow) {
	a.settled = append(a.settled, rows...)
	for len(a.settled) > Window {
		oldest := a.settled[0]
		a.settled = a.settled[1:]
		s.Delete(oldest.Key)
		a.release(s, oldest.Messages...)
	}
}
