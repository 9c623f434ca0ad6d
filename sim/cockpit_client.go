package sim

import (
	"bytes"
	"time"

	"ahub/protocol/cockpit"
	cockpitserver "ahub/protocol/cockpit/server"
	"ahub/protocol/codec"
)

// stream is one socket. Its frames may be lost, repeated and late, even past its end.
type stream struct {
	watcher    *watcher
	link       int
	connection *cockpitserver.Connection
	boards     map[int][]byte // the hub's board once the frame of each number was sent, if that ended a change
	travelling int
	upset      bool // a frame was lost or late
}

func (s *stream) send(frame cockpit.Frame) bool {
	c, message := s.watcher.cockpits, must(codec.Marshal(frame))
	if c.world.witness.contained("a cockpit's frame", message); bytes.Contains(message, []byte(promptCanary)) {
		c.world.witness.fail(PIIContained, "a cockpit's frame holds a dispatch's prompt: %s", message)
	}
	copies := 1
	if c.mishap() {
		copies = oneOf(c.random, 0, 2)
	}
	s.upset = s.upset || copies == 0
	for range copies {
		lag := c.lag()
		s.travelling, s.upset = s.travelling+1, s.upset || lag != time.Millisecond
		c.world.after(lag, func() {
			s.travelling--
			s.watcher.receive(s, message)
		})
	}
	return true
}

// sentAll notes that the frames so far add up to the hub's board. A change that needs none must leave that as it was.
func (s *stream) sentAll() {
	s.boards[s.connection.Frames-1] = s.watcher.cockpits.board
	s.watcher.check()
}

func (s *stream) hangUp() {
	c := s.watcher.cockpits
	s.connection.Close()
	c.world.after(c.lag(), func() { s.watcher.dropped(s.link) })
}

// watcher is a program on the client's half of the protocol.
type watcher struct {
	cockpit.Cockpit
	cockpits *cockpits
	stream   *stream // its newest
}

func (w *watcher) connect() {
	c := w.cockpits
	if c.hub == nil {
		w.dropped(w.Link)
		return
	}
	s := &stream{watcher: w, link: w.Link, boards: map[int][]byte{0: c.board}} // nor may a hello alone vouch for another board
	s.connection = c.hub.Connect(c.now(), s.send)
	w.stream, c.streams = s, append(c.streams, s)
	s.sentAll()
	if c.mishap() {
		fetched := c.hub.Snapshot(c.now())
		c.world.after(c.lag(), func() {
			w.Seed(fetched)
			w.check()
		})
	}
}

func (w *watcher) dropped(link int) {
	c := w.cockpits
	if w.Dropped(link, c.now(), c.random.Float64()); link == w.Link {
		w.retry()
	}
}

func (w *watcher) retry() {
	if c := w.cockpits; w.Tick(c.now()) {
		w.connect()
	} else if w.State == cockpit.Waiting {
		c.world.after(min(w.RetryAt.Sub(c.now()), time.Second), w.retry)
	}
}

func (w *watcher) receive(from *stream, message []byte) {
	c := w.cockpits
	if resync := w.Receive(from.link, message); resync != nil {
		c.world.after(c.lag(), func() {
			if !from.connection.Closed() {
				if from.connection.Resync(c.now(), *resync); from.connection.Closed() {
					from.hangUp()
				} else {
					from.sentAll()
				}
			}
		})
	}
	// It may give up on a socket that the hub goes on writing to for a while.
	if w.check(); from.link == w.Link && c.mishap() && c.mishap() {
		w.dropped(from.link)
		c.world.after(5*time.Second, from.connection.Close)
	}
}

func (w *watcher) check() {
	if w.Status() != cockpit.Synchronized {
		return
	}
	witness := &w.cockpits.world.witness
	if w.stream.link != w.Link || w.Fold.LastSeq >= w.stream.connection.Frames {
		witness.fail(FoldEqualsBoard, "a cockpit is synchronized at frame %d, which its socket has not carried", w.Fold.LastSeq)
	} else if sent := w.stream.boards[w.Fold.LastSeq]; sent != nil {
		if folded := timeless(*w.Fold.Board()); !bytes.Equal(folded, sent) {
			witness.fail(FoldEqualsBoard, "a cockpit is synchronized at frame %d, but has %s where the hub had %s", w.Fold.LastSeq, difference(folded, sent), difference(sent, folded))
		}
	}
}

// difference returns the part of a around the first byte that b does not share.
func difference(a, b []byte) []byte {
	const context = 80
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	return a[max(0, same-context):min(len(a), same+context)]
}
