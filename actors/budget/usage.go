package budget

import (
	"slices"
	"time"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

const (
	// usageWindow is how many records are remembered, so that a repeat of one is dropped.
	usageWindow   = 4096
	maxLabelChars = 100
	maxCounter    = 1 << 40
	spendingGrain = 5 * time.Minute
)

type counted struct {
	marks  []record.UsageMark // oldest first
	hashes map[string]bool
}

func newCounted(stored []*record.UsageMark) counted {
	c := counted{hashes: make(map[string]bool, len(stored))}
	for _, mark := range stored {
		c.marks, c.hashes[mark.Hash] = append(c.marks, *mark), true
	}
	return c
}

// add reports whether a record is new. One from before all that is remembered is taken for a replay.
func (c *counted) add(s *engine.Step, u event.Usage) bool {
	mark := record.UsageMark{Hash: record.Hash(string(u.Peer) + "\n" + u.Source + "\n" + u.ID), At: s.Now()}
	full := len(c.marks) >= usageWindow
	if c.hashes[mark.Hash] || full && u.MeasuredAt != 0 && u.MeasuredAt < min(c.marks[0].At, s.Now().Add(-time.Minute)) {
		return false
	}
	if len(c.marks) > 0 {
		mark.Seq = c.marks[len(c.marks)-1].Seq + 1
	}
	if full {
		s.Delete(c.marks[0].Key())
		delete(c.hashes, c.marks[0].Hash)
		c.marks = c.marks[1:]
	}
	c.marks, c.hashes[mark.Hash] = append(c.marks, mark), true
	s.Put(mark)
	return true
}

func (a *Actor) count(s *engine.Step, peer envelope.PeerID, u event.Usage) *control.Error {
	if u.Peer = peer; u.Source == "" || u.ID == "" {
		return control.Errorf(control.CodeMalformed, "usage needs a source and an id")
	}
	if !a.counted.add(s, u) {
		s.Mark(msg.MarkUsageRepeated)
		return nil
	}
	for _, label := range []*string{&u.Source, &u.ID, &u.RequestedModel, &u.ServedModel, &u.Provider} {
		*label = envelope.Clip(envelope.Printable(envelope.OneLine(*label)), maxLabelChars)
	}
	for _, counter := range []**int64{&u.InputTokens, &u.OutputTokens, &u.CacheReadTokens, &u.CacheWriteTokens, &u.TotalTokens} {
		if n := *counter; n != nil && (*n < 0 || *n > maxCounter) {
			*counter = nil
		}
	}
	s.Emit(u)
	if tokens, known := u.Tokens(); known {
		s.Emit(event.Tokens{Peer: peer, N: tokens})
		s.Send(msg.Peer(peer), msg.Spent{Tokens: tokens, Usage: u})
	}
	return nil
}

// spend counts tokens, which come back from their peer with the tasks of its turn, toward its budgets.
func (a *Actor) spend(s *engine.Step, m msg.Spent) {
	charge(s, a.applying(m.Peer, m.Tasks), record.TokensUsed, m.Tokens)
	if a.kinds[m.Peer] != record.KindACP || a.config.KimiTokens5h == 0 {
		return
	}
	q := a.quota(m.Peer)
	q.Spent = slices.DeleteFunc(q.Spent, func(old record.Spending) bool { return s.Now().Sub(old.At) >= record.Tokens.Length() })
	if last := len(q.Spent) - 1; last < 0 || s.Now().Sub(q.Spent[last].At) >= spendingGrain {
		q.Spent = append(q.Spent, record.Spending{At: s.Now()})
	}
	q.Spent[len(q.Spent)-1].Tokens += m.Tokens
	s.Put(&q.Quota)
	_ = a.read(s, m.Peer, control.ReportQuota{Windows: []record.Window{a.tokenWindow(q.Spent)}}) // it refuses only malformed windows
}

// tokenWindow resets when so much has aged out that the rest is below the gate.
func (a *Actor) tokenWindow(spent []record.Spending) record.Window {
	window := record.Window{ID: record.Tokens}
	for _, spending := range slices.Backward(spent) {
		if window.Used < a.config.Gate {
			window.ResetsAt = spending.At.Add(record.Tokens.Length())
		}
		window.Used += float64(spending.Tokens) / float64(a.config.KimiTokens5h)
	}
	return window
}
