package ancestry

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/google/renameio/v2"
	gopsutil "github.com/shirou/gopsutil/v4/process"

	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/codec"
	"ahub/protocol/envelope"
)

// Tracer finds the origins of one hub's clients, for concurrent use.
type Tracer struct {
	root string
	file string // has the launchers, so that the next hub knows them before they reconnect

	mu        sync.Mutex
	launchers []launcher
}

type launcher struct {
	Process  identity        `json:"process"`
	Peer     envelope.PeerID `json:"peer"`
	Attached moment          `json:"attached"`
}

func (l launcher) hasExited() bool {
	found, err := read(l.Process.PID)
	return err != nil || found.identity != l.Process
}

// NewTracer returns the tracer for the hub of p.
func NewTracer(p project.Project) *Tracer {
	t := &Tracer{root: p.Root, file: p.StateFile("launchers.json")}
	// Without the file, keepers are still recognised, and launchers once they reconnect.
	if stored, err := os.ReadFile(t.file); err == nil && codec.Unmarshal(stored, &t.launchers) == nil {
		t.launchers = slices.DeleteFunc(t.launchers, launcher.hasExited)
	}
	return t
}

// Launches confines the client's descendants to peer, if the client is an ahub. Any other program
// that holds a peer may start commands for a person too.
func (t *Tracer) Launches(client Client, peer envelope.PeerID) error {
	holder, err := client.process()
	if err != nil || holder.PID == os.Getpid() || programOf(holder.PID) != programOf(os.Getpid()) {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	added := launcher{Process: holder.identity, Peer: peer, Attached: client.accepted}
	if slices.ContainsFunc(t.launchers, func(l launcher) bool { return l.Process == added.Process }) {
		return nil
	}
	t.launchers = append(slices.DeleteFunc(t.launchers, launcher.hasExited), added)
	encoded, err := codec.Marshal(t.launchers)
	if err != nil {
		return err
	}
	return renameio.WriteFile(t.file, encoded, 0o600)
}

// HasLaunchers reports whether any may be running.
func (t *Tracer) HasLaunchers() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.launchers) > 0
}

// launched reports whether parent started child while it held a peer. An older child is that of
// a shell which went on to execute the launcher, as in `sh -c 'ahub tail & ahub claude'`.
func (t *Tracer) launched(parent, child process) (envelope.PeerID, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, l := range t.launchers {
		if l.Process == parent.identity && child.Started > l.Attached {
			return l.Peer, true
		}
	}
	return "", false
}

// programOf returns the name of a process's executable, which stays when a new build replaces it.
func programOf(pid int) string {
	path, _ := (&gopsutil.Process{Pid: int32(pid)}).Exe()
	return filepath.Base(strings.TrimSuffix(path, " (deleted)"))
}
