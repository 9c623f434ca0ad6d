package codex

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"ahub/protocol/codec"
)

const (
	dialInterval = 20 * time.Millisecond
	startLimit   = time.Minute
)

// wire is a connection to app-server.
type wire interface {
	read(ctx context.Context) (frame, error)
	write(ctx context.Context, f frame) error
}

// socket is a WebSocket on a Unix socket.
type socket struct{ *websocket.Conn }

// dial connects to an app-server that is starting. It gives up when exited closes.
func dial(ctx context.Context, path string, exited <-chan struct{}) (socket, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startLimit, errors.New("it did not listen within a minute"))
	defer cancel()
	options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", path)
		},
	}}}
	for {
		if conn, _, err := websocket.Dial(ctx, "ws://localhost/", options); err == nil {
			conn.SetReadLimit(-1) // one item may hold a whole file or image
			return socket{conn}, nil
		}
		select {
		case <-time.After(dialInterval):
		case <-exited:
			return socket{}, errors.New("it exited")
		case <-ctx.Done():
			return socket{}, context.Cause(ctx)
		}
	}
}

func (s socket) read(ctx context.Context) (frame, error) {
	var f frame
	_, data, err := s.Read(ctx)
	if err == nil {
		err = codec.Unmarshal(data, &f)
	}
	return f, err
}

func (s socket) write(ctx context.Context, f frame) error {
	data, err := codec.Marshal(f)
	if err != nil {
		return err
	}
	return s.Write(ctx, websocket.MessageText, data)
}
