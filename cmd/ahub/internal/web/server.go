// Package web is a hub's HTTP side, on the loopback interface: who gets in, the cockpit protocol
// and the metrics. docs/cockpit.md describes it.
package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/cockpit"
	"ahub/protocol/codec"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/routing"
)

const (
	requestLimit = 10 * time.Second
	idleLimit    = time.Minute
)

// Options is what a Server needs of its hub.
type Options struct {
	Project project.Project
	Store   *Store
	Budget  config.Budget
	Policy  func() *routing.Policy
	// Do runs a command as the console.
	Do func(context.Context, control.Command) (codec.Raw, error)
	// Dashboard makes the handler of every path that is not the server's own.
	Dashboard func() http.Handler
	Notify    func(text string)
}

// Server listens once a person has asked for it, in this run or an earlier one.
type Server struct {
	Options
	keys    *keyring
	board   *board
	cookie  string
	drops   prometheus.Counter
	serving sync.RWMutex // read-locked by whatever may use the store

	mu     sync.Mutex
	host   string // with the port; empty until it listens
	stop   func()
	closed bool
}

// New returns a server, which listens at once if it did in an earlier run.
func New(options Options) (s *Server, warnings []string) {
	s = &Server{Options: options, board: newBoard(options), cookie: "ahub_" + hashOf(options.Project.Root)[:12]}
	var err error
	if s.keys, err = loadKeyring(options.Project.StateFile("ui.json")); err != nil {
		return s, []string{fmt.Sprintf("every page and token is signed out; run `ahub ui` again: %v", err)}
	}
	if s.keys.port() == 0 {
		return s, nil
	}
	moved, err := s.listen()
	if err != nil {
		return s, []string{fmt.Sprintf("the dashboard is not served; run `ahub ui` to try again: %v", err)}
	}
	return s, moved
}

func (s *Server) listen() (warnings []string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errors.New("the hub is stopping")
	}
	if s.host != "" {
		return nil, nil
	}
	wanted := s.keys.port()
	socket, err := listenOn(wanted)
	if err != nil {
		return nil, err
	}
	if err := s.keys.setPort(socket.port()); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	s.host = socket.Addr().String()
	if wanted != 0 && wanted != socket.port() {
		warnings = []string{fmt.Sprintf("port %d is taken, so the dashboard has moved to %s; run `ahub ui`, "+
			"and first `ahub ui --revoke` unless you trust what listens there, since open pages and clients send it their secrets", wanted, s.origin())}
		s.Notify(warnings[0])
	}
	ctx, cancel := context.WithCancel(context.Background())
	server := &http.Server{
		Handler: s.guard(s.routes()), BaseContext: func(net.Listener) context.Context { return ctx },
		ReadTimeout: requestLimit, IdleTimeout: idleLimit, MaxHeaderBytes: maxBodyBytes, ErrorLog: log.New(io.Discard, "", 0),
	}
	var running sync.WaitGroup
	running.Go(func() { _ = server.Serve(socket) })
	running.Go(func() { s.board.follow(ctx) })
	running.Go(func() { s.keys.renewHeld(ctx) })
	s.stop = func() {
		cancel()
		_ = server.Close()
		running.Wait()
	}
	return warnings, nil
}

func (s *Server) origin() string { return "http://" + s.host }

func (s *Server) routes() http.Handler {
	private := http.NewServeMux()
	private.Handle("/", s.Dashboard())
	private.Handle("GET /metrics", s.metrics())
	private.HandleFunc("POST "+cockpit.SnapshotPath, answering(s.snapshot))
	private.HandleFunc("POST "+cockpit.DispatchPath, answering(s.dispatch))
	private.HandleFunc("POST "+cockpit.ApprovePath, answering(s.approve))
	private.HandleFunc("GET "+cockpit.MuxPath, s.stream)
	private.HandleFunc("/api/", func(w http.ResponseWriter, _ *http.Request) {
		fail(w, refusal(cockpit.NotFound, "there is no such command; POST to snapshot, dispatch or approve, or open a WebSocket on remote.mux"))
	})

	public := http.NewServeMux()
	public.Handle("/", s.authenticated(private))
	public.HandleFunc("GET "+loginPath, func(w http.ResponseWriter, _ *http.Request) { serveLogin(w, http.StatusOK) })
	public.Handle("GET /login/", http.FileServerFS(loginFiles))
	public.HandleFunc("POST /session", s.startSession)
	return public
}

// Close returns once nothing of the server uses the store.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed = true; s.stop != nil {
		s.stop()
	}
	s.serving.Lock()
	s.keys.dropTickets()
}

// Grant listens, and makes a ticket or a token.
func (s *Server) Grant(ask control.OpenUI) (control.UIAccess, error) {
	if _, err := s.listen(); err != nil {
		return control.UIAccess{}, err
	}
	access := control.UIAccess{Origin: s.origin()}
	var err error
	if ask.Token {
		access.Token, err = s.keys.issue(token)
	} else {
		access.URL, access.Page, err = s.keys.newTicket(access.Origin+loginPath, ask.Page)
	}
	return access, err
}

// Revoke ends every ticket, session and token, and the streams that they hold.
func (s *Server) Revoke() error { return s.keys.revoke() }
