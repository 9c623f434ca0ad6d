// Package jail runs a program under bubblewrap: on a read-only machine with a /tmp of its own, and
// in a PID namespace, so that all that it started ends with it or with its caller.
package jail

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// Temp is the temporary directory inside.
const Temp = "/tmp/t"

// Jail is what a program gets beyond that. Later mounts go over earlier ones.
type Jail struct {
	Offline bool // it has loopback only
	Dir     string
	mounts  []string
}

// Check says what to install if no jail can be made.
func Check(ctx context.Context) error {
	if _, err := exec.LookPath("bwrap"); err != nil {
		return errors.New("agents and their code run under bubblewrap, which needs Linux; install it, as by `apt-get install bubblewrap`")
	}
	if said, err := (&Jail{Dir: "/"}).Command(ctx, nil, "true").CombinedOutput(); err != nil {
		return errors.New("bubblewrap cannot make its namespaces here; allow user namespaces. It says: " + string(said))
	}
	return nil
}

// Write mounts a file or folder for writing.
func (j *Jail) Write(from, at string) { j.mounts = append(j.mounts, "--bind", from, at) }

// Read mounts one for reading.
func (j *Jail) Read(from, at string) { j.mounts = append(j.mounts, "--ro-bind", from, at) }

// Link makes a symbolic link.
func (j *Jail) Link(to, at string) { j.mounts = append(j.mounts, "--symlink", to, at) }

// Hide makes a file or folder look empty, if it exists.
func (j *Jail) Hide(path string) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		j.mounts = append(j.mounts, "--tmpfs", path)
	} else if err == nil {
		j.Read(os.DevNull, path)
	}
}

// Command returns a program that is not started yet.
func (j *Jail) Command(ctx context.Context, env []string, program ...string) *exec.Cmd {
	args := []string{"--die-with-parent", "--new-session", "--unshare-user", "--unshare-pid", "--unshare-ipc", "--as-pid-1", "--cap-drop", "ALL"}
	if os.Geteuid() == 0 { // without capabilities, root cannot make the namespace of Codex's own sandbox
		args = append(args, "--uid", "1000", "--gid", "1000")
	}
	if j.Offline {
		args = append(args, "--unshare-net")
	}
	machine := []string{"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--dir", Temp}
	// The shell is process 1: it reaps orphans, and bubblewrap returns only when all below it are gone.
	shell := []string{"--chdir", j.Dir, "/bin/sh", "-c", `"$@"; exit $?`, "jail"}
	cmd := exec.CommandContext(ctx, "bwrap", slices.Concat(args, machine, j.mounts, shell, program)...)
	cmd.Env = append(slices.Clone(env), "TMPDIR="+Temp, "XDG_RUNTIME_DIR="+Temp, "XDG_CACHE_HOME="+Temp+"/cache")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is the caller's to pass on
	return cmd
}
