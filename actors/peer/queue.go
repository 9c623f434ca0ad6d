package peer

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const maxBatchItems = 10

// entry is a journal row with the message of each of its items.
type entry struct {
	record.Row
	messages []envelope.Envelope
}

func byAge(a, b *entry) int { return cmp.Compare(a.Items[0].Seq, b.Items[0].Seq) }

// alone reports whether e travels by itself, so that it cannot take good mail down with it again.
func (e *entry) alone() bool { return e.Attempt > 0 || e.retried() }

func (e *entry) retried() bool {
	return e.State == record.Queued && e.ID != queuedID(e.Peer, e.Items[0])
}

func (e *entry) bodyBytes() (total int) {
	for i := range e.messages {
		total += len(e.messages[i].Body)
	}
	return total
}

func queuedID(peer envelope.PeerID, item record.Item) string {
	return "q:" + string(peer) + ":" + item.ID
}

// queue holds queued rows in the order of their messages, so one that comes back is at the head.
type queue struct {
	important, ordinary, passive []*entry
	items, load                  int
}

func (q *queue) laneOf(e *entry) *[]*entry {
	if slices.ContainsFunc(e.Items, func(item record.Item) bool { return item.Important }) {
		return &q.important
	}
	if e.Load() > 0 {
		return &q.ordinary
	}
	return &q.passive
}

func (q *queue) insert(e *entry) {
	lane := q.laneOf(e)
	at := len(*lane)
	if at > 0 && byAge(e, (*lane)[at-1]) < 0 {
		at, _ = slices.BinarySearchFunc(*lane, e, byAge)
	}
	*lane = slices.Insert(*lane, at, e)
	q.items, q.load = q.items+len(e.Items), q.load+e.Load()
}

func (q *queue) remove(e *entry) {
	lane := q.laneOf(e)
	switch at := slices.Index(*lane, e); {
	case len(*lane) == 1:
		*lane = nil // lets go of the room that a long queue needed
	case at == 0:
		(*lane)[0], *lane = nil, (*lane)[1:]
	default:
		*lane = slices.Delete(*lane, at, at+1)
	}
	q.items, q.load = q.items-len(e.Items), q.load-e.Load()
}

// all yields the rows in the order of delivery.
func (q *queue) all() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for _, lane := range [][]*entry{q.important, q.ordinary, q.passive} {
			for _, e := range lane {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// first returns the row that goes next, or nil.
func (q *queue) first() *entry {
	for e := range q.all() {
		return e
	}
	return nil
}

// matching returns the rows that pass keep, in a list that outlasts their removal.
func (q *queue) matching(keep func(*entry) bool) (found []*entry) {
	for e := range q.all() {
		if keep(e) {
			found = append(found, e)
		}
	}
	return found
}

// batch returns the rows of the next delivery: the first, and as many more as fit roomBytes.
func (q *queue) batch(roomBytes int) (rows []*entry) {
	const headerBytes = 128
	for e := range q.all() {
		roomBytes -= e.bodyBytes() + headerBytes
		if len(rows) > 0 && (len(rows) == maxBatchItems || roomBytes < 0 || e.alone() || rows[0].alone() || e.secret() != rows[0].secret()) {
			break
		}
		rows = append(rows, e)
	}
	return rows
}

// enqueue takes a new message, which the bus has counted already.
func (a *Actor) enqueue(s *engine.Step, m msg.Enqueue) {
	item := record.Item{Seq: m.Message.Seq, ID: m.Message.ID, Important: m.Message.Priority == envelope.Important, Condition: m.Condition, Passive: m.Passive}
	if m.Offer {
		item.Offer = m.Message.Task
	}
	e := a.queuedEntry(item, m.Message.Envelope)
	a.queue.insert(e)
	a.save(s, e)
}

func (a *Actor) queuedEntry(item record.Item, message envelope.Envelope) *entry {
	return &entry{
		Row: record.Row{
			ID: queuedID(a.peer.ID, item), Peer: a.peer.ID, State: record.Queued,
			CreatedAt: message.SentAt, Items: []record.Item{item},
		},
		messages: []envelope.Envelope{message},
	}
}

// putBack queues a row whose messages another row had.
func (a *Actor) putBack(s *engine.Step, e *entry) {
	a.requeued(e)
	a.ledger.Held = append(a.ledger.Held, e.MessageSeqs()...)
	a.save(s, e)
}

func (a *Actor) requeued(e *entry) {
	a.queue.insert(e)
	a.ledger.QueueGrowth += e.Load()
}

func (a *Actor) dequeue(e *entry) {
	a.queue.remove(e)
	a.ledger.QueueGrowth -= e.Load()
}

// withdraw takes back the offers of a task, and tells the peer if it may have heard of it.
func (a *Actor) withdraw(s *engine.Step, m msg.Withdraw) {
	offers := func(item record.Item) bool { return item.Offer == m.Task }
	queued := a.queue.matching(func(e *entry) bool { return slices.ContainsFunc(e.Items, offers) })
	switch unheard := m.Unbegun && len(queued) > 0 && queued[0].PreviousID == ""; {
	case m.News.Body == "":
	case unheard && a.peer.Kind != record.KindMCP: // not worth a turn, which a pull peer does not spend
		a.addPreface(fmt.Sprintf("Task #%d %s before its offer reached you.", m.Task, m.Why))
	default:
		s.Send(msg.Bus, m.News)
	}
	a.discard(s, fmt.Sprintf("withdrawn: task #%d %s", m.Task, m.Why), func(item record.Item, _ *envelope.Envelope) bool { return offers(item) })
}

// discard drops the chosen items from the queue, and marks those that may yet come back to it.
func (a *Actor) discard(s *engine.Step, reason string, chosen func(record.Item, *envelope.Envelope) bool) {
	mark := func(e *entry) (marked bool) {
		for i := range e.Items {
			if chosen(e.Items[i], &e.messages[i]) {
				e.Items[i].Withdrawn, marked = true, true
			}
		}
		return marked
	}
	for _, e := range append(a.queue.matching(mark), a.handedMatching(mark)...) {
		if e.State != record.Queued {
			s.Put(&e.Row)
			continue
		}
		a.settle(s, e, record.Discarded, reason)
		a.requeue(s, e, e.Attempt) // the rest of a retried delivery
	}
}
