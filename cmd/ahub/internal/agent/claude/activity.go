package claude

import (
	"path/filepath"
	"strconv"

	"ahub/cmd/ahub/internal/transcript"
	"ahub/protocol/codec"
	"ahub/protocol/envelope"
)

const (
	statusIdle    = "idle"
	statusBusy    = "busy"
	statusWaiting = "waiting"
)

// activity is what a Claude process says it is doing, in CONFIG/sessions/PID.json.
type activity struct {
	Status string          `json:"status"` // empty if unknown
	Since  envelope.Millis `json:"statusUpdatedAt"`
}

func (a activity) works() bool { return a.Status == statusBusy || a.Status == statusWaiting }

// readActivity finds CONFIG from a transcript's path, which is CONFIG/projects/DIR/ID.jsonl.
func readActivity(path string, pid int) activity {
	var now activity
	data := transcript.ReadSmall(filepath.Join(path, "../../../sessions", strconv.Itoa(pid)+".json"))
	if codec.Unmarshal(data, &now) != nil {
		return activity{}
	}
	return now
}
