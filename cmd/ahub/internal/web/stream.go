package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"ahub/protocol/cockpit"
	"ahub/protocol/cockpit/server"
	"ahub/protocol/codec"
)

const (
	maxStreams          = 256
	maxClientFrameBytes = 1 << 10
	// maxBacklogBytes is how much may wait for a client, besides one snapshot.
	maxBacklogBytes = 4 << 20
	// After resyncBurst resyncs, a client gets one in each resyncInterval.
	resyncBurst    = 5
	resyncInterval = time.Second
)

// stream is the frames on their way to one client.
type stream struct {
	end     context.CancelFunc
	waiting chan struct{}

	mu            sync.Mutex
	backlog       []cockpit.Frame
	backlogBytes  int
	snapshotBytes int
	overrun       bool
}

func (s *Server) stream(w http.ResponseWriter, r *http.Request) {
	if !slices.Contains(subprotocols(r), cockpit.Subprotocol) {
		fail(w, refusal(cockpit.ProtocolMismatch, "this hub speaks protocol %d; open a WebSocket that offers the subprotocol %s", cockpit.Protocol, cockpit.Subprotocol))
		return
	}
	ctx, end := context.WithCancel(r.Context())
	defer end()
	out := &stream{end: end, waiting: make(chan struct{}, 1)}
	connection, err := s.board.connect(out)
	if err != nil {
		fail(w, err)
		return
	}
	defer s.board.disconnect(out, connection)
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{cockpit.Subprotocol}})
	if err != nil {
		return // it has answered
	}
	socket.SetReadLimit(maxClientFrameBytes)
	var reading sync.WaitGroup
	reading.Go(func() {
		s.answerResyncs(ctx, socket, connection)
		end()
		_ = socket.CloseNow()
	})
	if out.writeTo(ctx, socket) {
		s.drops.Inc()
	}
	end()
	reading.Wait()
}

func (b *board) connect(out *stream) (connection *server.Connection, err error) {
	err = b.current(func(hub *server.Hub) {
		if len(b.streams) < maxStreams {
			b.streams[out], connection = true, hub.Connect(time.Now(), out.send)
		}
	})
	if err == nil && connection == nil {
		err = refusal(cockpit.Unavailable, "%d cockpits are connected, which is the limit; close one", maxStreams)
	}
	return connection, err
}

func (b *board) disconnect(out *stream, connection *server.Connection) {
	b.mu.Lock()
	defer b.mu.Unlock()
	connection.Close()
	delete(b.streams, out)
}

func (s *Server) answerResyncs(ctx context.Context, socket *websocket.Conn, connection *server.Connection) {
	for pace := rate.NewLimiter(rate.Every(resyncInterval), resyncBurst); ; {
		_, message, err := socket.Read(ctx)
		if err != nil || pace.Wait(ctx) != nil {
			return
		}
		var ask cockpit.Resync
		answered := false
		if codec.Unmarshal(message, &ask) == nil && ask.Kind == cockpit.KindResync {
			err = s.board.current(func(*server.Hub) {
				connection.Resync(time.Now(), ask)
				answered = !connection.Closed()
			})
		}
		if err != nil {
			return
		}
		if !answered {
			_ = socket.Close(websocket.StatusPolicyViolation, "send only a resync, with the generation of this connection")
			return
		}
	}
}

func (s *stream) send(frame cockpit.Frame) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if frame.Kind == cockpit.KindSnapshot {
		s.snapshotBytes = max(s.snapshotBytes, len(frame.Payload))
	}
	if s.backlogBytes += len(frame.Payload); s.backlogBytes > maxBacklogBytes+s.snapshotBytes {
		s.backlog, s.overrun = nil, true
		s.end()
		return false
	}
	s.backlog = append(s.backlog, frame)
	select {
	case s.waiting <- struct{}{}:
	default:
	}
	return true
}

func (s *stream) next() (frame cockpit.Frame, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.backlog) == 0 {
		return frame, false
	}
	frame, s.backlog[0], s.backlog = s.backlog[0], cockpit.Frame{}, s.backlog[1:]
	s.backlogBytes -= len(frame.Payload)
	return frame, true
}

// writeTo reports whether the stream ended because its client was too slow.
func (s *stream) writeTo(ctx context.Context, socket *websocket.Conn) (slow bool) {
	var err error
	var message []byte
	unwatched := context.WithoutCancel(ctx) // the reader closes the socket, which spares each write a watch
	for err == nil {
		if f, found := s.next(); found {
			// An encoder would scan the payload again, for every client.
			message = fmt.Appendf(message[:0], `{"kind":"%s","generation":%d,"seq":%d,"at":"%s","payload":%s}`, f.Kind, f.Generation, f.Seq, f.At, []byte(f.Payload))
			if err = socket.Write(unwatched, websocket.MessageText, message); f.Kind == cockpit.KindSnapshot {
				message = nil // too large to keep for each client
			}
			continue
		}
		select {
		case <-s.waiting:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.overrun || errors.Is(err, os.ErrDeadlineExceeded)
}
