// Package claude is the adapter of Claude Code. In the daemon it translates hooks and the
// transcript into commands; in the launcher it builds the command line and drives a headless session.
package claude

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"ahub/cmd/ahub/internal/earlyhook"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// requestLimit bounds the wait for a hook that has connected and then says nothing.
const requestLimit = 10 * time.Second

// Hub runs a command as a peer's hook. A refusal is a *control.Error. If ctx ends while a Take
// waits, Call withdraws it and returns whatever was answered.
type Hub interface {
	Call(ctx context.Context, peer envelope.PeerID, session string, command control.Command) (codec.Raw, error)
}

// Hooks serves the connections of `ahub hook`.
type Hooks struct {
	hub      Hub
	started  time.Time
	lifetime context.Context //nolint:containedctx // ends the watchers, not a request
	end      context.CancelFunc
	watchers sync.WaitGroup

	mu       sync.Mutex
	sessions map[identity]*session
}

// identity is who a hook says it is. The session is empty if no launcher started the client.
type identity struct {
	peer    envelope.PeerID
	session string
}

// NewHooks returns a server of hooks, to be closed before hub is.
func NewHooks(hub Hub) *Hooks {
	h := &Hooks{hub: hub, started: time.Now(), sessions: map[identity]*session{}}
	h.lifetime, h.end = context.WithCancel(context.Background())
	return h
}

// Close stops the reading of transcripts.
func (h *Hooks) Close() {
	h.mu.Lock()
	h.end()
	h.mu.Unlock()
	h.watchers.Wait()
}

// Serve answers one hook and closes conn. in reads from conn, and is at the bytes "hook ".
// admits says whether the hook may be who it claims.
func (h *Hooks) Serve(ctx context.Context, conn net.Conn, in *bufio.Reader, admits func(peer envelope.PeerID, session string) bool) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_ = conn.SetReadDeadline(time.Now().Add(requestLimit))
	hook, err := readRequest(in)
	if err != nil || !admits(hook.peer, hook.session) {
		_ = refusal(hook, err).write(conn)
		return
	}
	_ = conn.SetReadDeadline(time.Time{})

	// The hook's next byte says that it prints the reply. A hang-up says that it never will.
	declined := sync.OnceValue(func() bool {
		_, err := in.ReadByte()
		return err != nil
	})
	s := h.sessionOf(hook.identity)
	var answer reply
	if hook.mode == earlyhook.Wait {
		listening, hungUp := context.WithCancel(ctx)
		defer hungUp()
		go func() {
			declined()
			hungUp()
		}()
		var final bool
		if answer, final = s.wait(listening, hook); !final {
			return
		}
	} else {
		answer = s.handle(ctx, hook)
	}
	err = answer.write(conn)
	if answer.delivery == "" && answer.fact == "" && !answer.briefing {
		return
	}
	// A shutdown closes the connection from this side, which proves nothing.
	if (err != nil || declined()) && ctx.Err() == nil {
		s.takeBack(ctx, answer)
	}
}

func (h *Hooks) sessionOf(id identity) *session {
	h.mu.Lock()
	defer h.mu.Unlock()
	s, known := h.sessions[id]
	if !known {
		s = &session{hooks: h, identity: id}
		h.sessions[id] = s
	}
	return s
}

// forget drops the sessions that chosen picks. Their watchers stop at the next look.
func (h *Hooks) forget(chosen func(identity) bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, s := range h.sessions {
		if chosen(id) {
			s.forgotten.Store(true)
			delete(h.sessions, id)
		}
	}
}

func (h *Hooks) background(work func(context.Context)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.lifetime.Err() == nil {
		h.watchers.Go(func() { work(h.lifetime) })
	}
}

// wait holds a waiter until there is mail. With final false, the waiter should ask again.
func (s *session) wait(ctx context.Context, hook request) (answer reply, final bool) {
	s.mu.Lock()
	err := s.follow(ctx, hook)
	s.keepWatch()
	s.mu.Unlock()
	var taken control.Taken
	if err == nil {
		taken, err = call(ctx, s, control.Take{Route: record.RouteWake})
	}
	if taken.Delivery == nil {
		return reply{}, err == nil && ctx.Err() == nil || control.CodeOf(err) == control.CodeStale
	}
	// The prompt that this becomes fires a hook, which is the evidence and shows the senders.
	return reply{status: earlyhook.StatusWake, text: []byte(taken.Delivery.Text), delivery: taken.Delivery.ID}, true
}

// takeBack tells the hub that the agent never got answer.
func (s *session) takeBack(ctx context.Context, answer reply) {
	if answer.briefing {
		s.tell(ctx, control.SessionStarted{SameTurn: true}) // so that it leads the next delivery
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if answer.fact != "" {
		s.offers = slices.DeleteFunc(s.offers, func(o offer) bool { return o.id == answer.fact })
		s.tell(ctx, control.FactReceipt{Fact: answer.fact, Fate: control.FactRefused})
		return
	}
	s.tell(ctx, control.Receipt{Delivery: answer.delivery, Outcome: control.Unsent, Reason: "its hook had stopped waiting"})
}

// reply is what a hook prints, and its exit status.
type reply struct {
	status   int
	text     []byte
	delivery string // the id of the delivery in text
	fact     string // the id of the fact in text
	briefing bool   // text holds the standing instructions
}

func (r reply) write(to io.Writer) error {
	_, err := to.Write(fmt.Appendf(nil, "%d %d\n%s", r.status, len(r.text), r.text))
	return err
}
