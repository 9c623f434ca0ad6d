package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/locate"
	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/codec"
	"ahub/protocol/config"
	"ahub/protocol/control"
)

// ErrRunning means that another process holds the project's hub lock.
var ErrRunning = errors.New("a hub is already running for this project; see `ahub status`, or stop it with `ahub kill`")

const startLimit = 20 * time.Second

// Started describes a hub that is ready for clients.
type Started struct {
	PID          int                 `json:"pid"`
	Coordination config.Coordination `json:"coordination"`
	Failpoints   bool                `json:"failpoints,omitzero"`
	Unattended   bool                `json:"unattended,omitzero"`
	Already      bool                `json:"already,omitzero"` // it was running before
	Crashed      bool                `json:"crashed,omitzero"`
	Warnings     []string            `json:"warnings,omitempty"`
}

// announcement is what a background hub tells the process that started it.
type announcement struct {
	Started Started `json:"started"`
	Locked  bool    `json:"locked,omitzero"`
	Error   string  `json:"error,omitzero"`
}

// Ensure returns once the project has a hub that is ready, and starts one in the background,
// with the given flags of `ahub up`, if need be. Of several at once, exactly one starts it.
func Ensure(ctx context.Context, p project.Project, flags ...string) (Started, error) {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	for {
		status, err := askStatus(ctx, p)
		if !errors.Is(err, client.ErrNoHub) {
			return Started{PID: status.PID, Coordination: config.Coordination(status.Coordination), Failpoints: status.Failpoints, Unattended: status.Unattended, Already: true}, err
		}
		said, err := spawn(p, flags)
		if err != nil || !said.Locked {
			return said.Started, err
		}
		// The lock's holder is starting or stopping; either way the next try differs.
		select {
		case <-time.After(25 * time.Millisecond):
		case <-ctx.Done():
			return Started{}, fmt.Errorf("a hub holds %s, but its socket cannot be reached from here; "+
				"run ahub where that hub runs, or end the process named in that file", p.StateFile(LockFile))
		}
	}
}

func askStatus(ctx context.Context, p project.Project) (control.Status, error) {
	hub, err := client.Dial(ctx, p.Root, control.Hello{Role: control.RoleConsole})
	if err != nil {
		return control.Status{}, err
	}
	defer hub.Close()
	return client.Do(ctx, hub, control.GetStatus{})
}

func spawn(p project.Project, flags []string) (announcement, error) {
	var said announcement
	binary, err := os.Executable()
	if err != nil {
		return said, err
	}
	if err := p.MakeStateDir(); err != nil {
		return said, err
	}
	// The runtime reports a fatal error on stderr, where a person should find it later.
	stderr, err := os.OpenFile(p.StateFile("stderr.log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return said, err
	}
	defer stderr.Close()

	hub := exec.Command(binary, append([]string{"up", "--foreground", "--announce"}, flags...)...) //nolint:noctx // it outlives this process
	hub.Dir, hub.Stderr = p.Root, stderr
	hub.Env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, locate.EnvPeer+"=") || strings.HasPrefix(entry, locate.EnvSession+"=")
	}), locate.EnvProject+"="+p.Root)
	hub.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdout, err := hub.StdoutPipe()
	if err != nil {
		return said, err
	}
	if err := hub.Start(); err != nil {
		return said, err
	}
	line, _ := io.ReadAll(stdout)
	go hub.Wait() //nolint:errcheck // only reaps it; a long-lived launcher would keep a zombie
	if codec.Unmarshal(line, &said) != nil {
		return said, fmt.Errorf("the hub died while starting; see %s", stderr.Name())
	}
	if said.Error != "" && !said.Locked {
		return said, errors.New(said.Error)
	}
	return said, nil
}

// Announce tells the process that is waiting in Ensure how the start went, and lets go of it.
func Announce(started Started, failure error) {
	said := announcement{Started: started, Locked: errors.Is(failure, ErrRunning)}
	if failure != nil {
		said.Error = failure.Error()
	}
	// If the starter has gone, nobody is left to tell.
	if line, err := codec.Marshal(said); err == nil {
		_, _ = os.Stdout.Write(line)
	}
	_ = os.Stdout.Close()
}
