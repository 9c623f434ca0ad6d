package web

import (
	"net"
	"sync"
	"time"
)

const (
	maxConnections = 512
	// stallLimit is how long one write may wait for a client to read.
	stallLimit = 10 * time.Second
	// sendBufferBytes keeps the kernel from hiding megabytes of a client's backlog.
	sendBufferBytes = 128 << 10
)

// listener hangs up on connections over the limit.
type listener struct {
	*net.TCPListener
	slots chan struct{}
}

// listenOn takes any free port if the wanted one is zero or taken.
func listenOn(port int) (*listener, error) {
	socket, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil && port != 0 {
		return listenOn(0)
	}
	return &listener{socket, make(chan struct{}, maxConnections)}, err
}

func (l *listener) port() int { return l.Addr().(*net.TCPAddr).Port }

func (l *listener) Accept() (net.Conn, error) {
	for {
		socket, err := l.AcceptTCP()
		if err != nil {
			return nil, err
		}
		select {
		case l.slots <- struct{}{}:
			_ = socket.SetWriteBuffer(sendBufferBytes)
			return &connection{socket, sync.OnceFunc(func() { <-l.slots })}, nil
		default:
			_ = socket.Close()
		}
	}
}

// connection limits each write and not a whole response, which may be a stream.
type connection struct {
	net.Conn
	release func()
}

func (c *connection) Write(data []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(stallLimit))
	return c.Conn.Write(data)
}

func (c *connection) Close() error {
	c.release()
	return c.Conn.Close()
}
