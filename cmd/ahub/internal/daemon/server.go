package daemon

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"ahub/actors/hub"
	"ahub/actors/msg"
	"ahub/cmd/ahub/internal/agent/claude"
	"ahub/cmd/ahub/internal/ancestry"
	"ahub/cmd/ahub/internal/locate"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

const (
	socketDirPrefix = "ahub-"
	socketName      = "hub.sock"
	// maxTempDirBytes leaves room for the rest of a socket's path, which has 104 bytes on macOS.
	maxTempDirBytes = 70
	hookPrefix      = "hook "
)

// server accepts the connections of one hub.
type server struct {
	daemon   *daemon
	hooks    *claude.Hooks
	listener *net.UnixListener
	link     string
	hangUp   context.CancelFunc
	serving  sync.WaitGroup
}

// MakeSocketDir makes a directory that only this user can enter, with room in its path for
// a socket name of up to eight bytes.
func MakeSocketDir() (string, error) {
	parent := os.TempDir()
	if len(parent) > maxTempDirBytes || !filepath.IsAbs(parent) {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, socketDirPrefix)
	if err != nil {
		return "", fmt.Errorf("make a directory for a socket (TMPDIR chooses where): %w", err)
	}
	return dir, nil
}

func (d *daemon) listen() (s *server, err error) {
	s = &server{daemon: d, hooks: claude.NewHooks(d), link: filepath.Join(d.project.Root, locate.SocketLink)}
	var listener net.Listener
	if d.socket != nil {
		listener, err = net.FileListener(d.socket)
		_ = d.socket.Close()
	} else {
		listener, err = makeSocket(d.project.Root, s.link)
	}
	if err != nil {
		return nil, err
	}
	s.listener = listener.(*net.UnixListener)
	s.listener.SetUnlinkOnClose(true)
	ctx, hangUp := context.WithCancel(context.Background())
	s.hangUp = hangUp
	s.serving.Go(func() { s.accept(ctx) })
	return s, nil
}

// makeSocket listens in a fresh directory that only this user can enter, and links to it.
func makeSocket(root, link string) (listener net.Listener, err error) {
	removeSocket(root) // of a run that crashed
	dir, err := MakeSocketDir()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, socketName)
	if err = os.Symlink(root, filepath.Join(dir, locate.ProjectLink)); err == nil {
		listener, err = new(net.ListenConfig).Listen(context.Background(), "unix", path)
	}
	if err == nil {
		err = renameio.Symlink(path, link)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return listener, nil
}

// removeSocket clears away a socket that nobody listens on.
func removeSocket(root string) {
	path, err := locate.Socket(root)
	if err != nil || filepath.Base(path) != socketName || !strings.HasPrefix(filepath.Base(filepath.Dir(path)), socketDirPrefix) {
		return
	}
	if live, err := new(net.Dialer).Dial("unix", path); err == nil {
		_ = live.Close()
		return
	}
	_ = os.Remove(path)
	removeSocketDir(filepath.Dir(path))
}

func removeSocketDir(dir string) {
	_ = os.Remove(filepath.Join(dir, locate.ProjectLink))
	_ = os.Remove(dir)
}

func (s *server) accept(ctx context.Context) {
	for {
		socket, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // out of descriptors, which passes as connections end
			s.daemon.host.logf("SOCKET", "%v", err)
			time.Sleep(100 * time.Millisecond)
			continue
		}
		s.serving.Go(func() { s.serve(ctx, socket) })
	}
}

func (s *server) serve(ctx context.Context, socket net.Conn) {
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { _ = socket.SetDeadline(time.Now().Add(lingerLimit / 10)) })()
	in, client := bufio.NewReader(socket), ancestry.Accepted(socket.(*net.UnixConn))
	if first, err := in.Peek(1); err == nil && first[0] == hookPrefix[0] {
		if start, _ := in.Peek(min(in.Buffered(), len(hookPrefix))); string(start) == hookPrefix {
			s.hooks.Serve(ctx, socket, in, func(peer envelope.PeerID, session string) bool { return s.daemon.admitsHook(client, peer, session) })
			return
		}
	}
	newConnection(s.daemon, socket, client).serve(ctx, in)
}

// refuseNew takes the socket away, so that a client sees no hub and not a dying one.
func (s *server) refuseNew() {
	// If the state directory was deleted, the link may be that of a later hub.
	if path, _ := os.Readlink(s.link); path == s.listener.Addr().String() {
		_ = os.Remove(s.link)
	}
	_ = s.listener.Close()
	removeSocketDir(filepath.Dir(s.listener.Addr().String()))
}

func (s *server) close() {
	s.hangUp()
	s.serving.Wait()
	s.hooks.Close()
}

// Call runs a command for one of a peer's hooks. If ctx ends first, it withdraws a waiting Take
// and returns what that was answered.
func (d *daemon) Call(ctx context.Context, peer envelope.PeerID, session string, command control.Command) (codec.Raw, error) {
	caller := msg.Caller{Role: control.RoleTools, Peer: peer, Session: session}
	call, answered := d.ask(caller, command)
	if _, waits := command.(control.Take); waits && len(answered) == 0 {
		defer context.AfterFunc(ctx, func() { d.admit(hub.Abandon(caller, call)) })()
	}
	reply := <-answered
	if reply.Error != nil {
		return nil, reply.Error
	}
	return reply.Result, nil
}
