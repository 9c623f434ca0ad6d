package earlyhook

import (
	"syscall"

	"ahub/cmd/ahub/internal/locate"
)

// socket is a connection to the hub, on which no call blocks for longer than the deadline.
type socket int

func connect(root string) (socket, bool) {
	path, err := locate.Socket(root)
	if err != nil {
		return 0, false
	}
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return 0, false
	}
	deadline := syscall.NsecToTimeval(deadlineMs * 1e6)
	if syscall.SetsockoptTimeval(fd, syscall.SOL_SOCKET, syscall.SO_SNDTIMEO, &deadline) != nil ||
		syscall.SetsockoptTimeval(fd, syscall.SOL_SOCKET, syscall.SO_RCVTIMEO, &deadline) != nil ||
		syscall.Connect(fd, &syscall.SockaddrUnix{Name: path}) != nil {
		socket(fd).close()
		return 0, false
	}
	return socket(fd), true
}

func (s socket) close() { _ = syscall.Close(int(s)) }

func (s socket) write(data []byte) bool {
	for len(data) > 0 {
		n, err := syscall.Write(int(s), data)
		if err != nil && err != syscall.EINTR {
			return false
		}
		data = data[max(n, 0):]
	}
	return true
}

// readReply asks patient, each time the deadline passes, whether to go on.
func (s socket) readReply(patient func() bool) (status int, text []byte, answered bool) {
	var reply []byte
	chunk := make([]byte, chunkBytes)
	for {
		n, err := syscall.Read(int(s), chunk)
		if err == syscall.EINTR || err == syscall.EAGAIN && patient() {
			continue
		}
		if n <= 0 {
			return 0, nil, false
		}
		reply = append(reply, chunk[:n]...)
		status, rest := cutNumber(reply)
		length, text := cutNumber(rest)
		if text != nil && int64(len(text)) == length {
			return int(status), text, true
		}
	}
}

// cutNumber returns the leading decimal number of text, and what follows the byte that ends it.
// The rest is nil if no byte does.
func cutNumber(text []byte) (number int64, rest []byte) {
	for i, digit := range text {
		if digit < '0' || digit > '9' {
			return number, text[i+1:]
		}
		number = 10*number + int64(digit-'0')
	}
	return number, nil
}

func digits(number int64) string {
	last := string(rune('0' + number%10))
	if number < 10 {
		return last
	}
	return digits(number/10) + last
}
