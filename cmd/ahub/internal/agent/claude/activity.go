package claude

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"ahub/protocol/codec"
	"ahub/protocol/envelope"
)

const (
	statusIdle    = "idle"
	statusBusy    = "busy"
	statusWaiting = "waiting"

	maxActivityBytes = 64 << 10
)

// activity is what a Claude process says it is doing, in CONFIG/sessions/PID.json.
type activity struct {
	Status string          `json:"status"` // empty if unknown
	Since  envelope.Millis `json:"statusUpdatedAt"`
}

func (a activity) works() bool { return a.Status == statusBusy || a.Status == statusWaiting }

// readActivity finds CONFIG from a transcript's path, which is CONFIG/projects/DIR/ID.jsonl.
func readActivity(transcript string, pid int) activity {
	file, _, err := openRegular(filepath.Join(transcript, "../../../sessions", strconv.Itoa(pid)+".json"))
	if err != nil {
		return activity{}
	}
	defer file.Close()
	var now activity
	data, _ := io.ReadAll(io.LimitReader(file, maxActivityBytes))
	if codec.Unmarshal(data, &now) != nil {
		return activity{}
	}
	return now
}

// openRegular opens a path that a client named, which must not be able to block the hub.
func openRegular(path string) (file *os.File, size int64, err error) {
	file, err = os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		_ = file.Close()
		return nil, 0, os.ErrInvalid
	}
	return file, info.Size(), nil
}
