//go:build clients

package clients

import (
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"ahub/scenarios/hubtest"
)

// Exited starts the line that a terminal shows, with the exit status, once its command has ended.
const Exited = "EXITED"

// Terminal is a command in a tmux server of its own.
type Terminal struct {
	rig    *Rig
	socket string
}

// Terminal runs a command in the project, in a terminal that closes when the test ends.
func (r *Rig) Terminal(command ...string) *Terminal {
	r.t.Helper()
	term := &Terminal{rig: r, socket: filepath.Join(shortTempDir(r.t), "tmux")}
	// The trap keeps the shell alive through a Ctrl-C that is meant for the command.
	script := "trap : INT; " + shellescape.QuoteCommand(command) + "; echo " + Exited + " $?; exec cat"
	term.tmux("new-session", "-d", "-x", "160", "-y", "60", "-c", r.Dir, script)
	r.t.Cleanup(func() {
		if r.t.Failed() {
			r.t.Logf("screen of %s:\n%s", command, term.Screen())
		}
		term.Close()
	})
	return term
}

func (t *Terminal) try(args ...string) hubtest.Result {
	return t.rig.Wait(t.rig.Program("tmux", append([]string{"-f", "/dev/null", "-S", t.socket}, args...)...))
}

func (t *Terminal) tmux(args ...string) {
	t.rig.t.Helper()
	if result := t.try(args...); result.Status != 0 {
		t.rig.t.Fatalf("tmux %s: %s", args[0], result.Stderr)
	}
}

// Screen returns what the terminal shows and has scrolled past. It is empty once that is closed.
func (t *Terminal) Screen() string {
	return strings.TrimSpace(t.try("capture-pane", "-p", "-J", "-S", "-").Stdout)
}

// Shows waits until text is on the screen.
func (t *Terminal) Shows(text string) {
	t.rig.t.Helper()
	hubtest.Eventually(t.rig.t, "the screen shows "+text, func() bool { return strings.Contains(t.Screen(), text) })
}

// Press sends keys by their tmux names, such as Enter, Escape or C-c.
func (t *Terminal) Press(keys ...string) {
	t.rig.t.Helper()
	t.tmux(append([]string{"send-keys"}, keys...)...)
}

// Submit enters one short line. It is pasted, because a client takes an Enter that follows fast
// typing for part of a paste.
func (t *Terminal) Submit(line string) {
	t.rig.t.Helper()
	before := strings.Count(t.Screen(), line)
	t.tmux("set-buffer", "--", line)
	t.tmux("paste-buffer", "-p")
	hubtest.Eventually(t.rig.t, "the screen echoes "+line, func() bool { return strings.Count(t.Screen(), line) > before })
	t.Press("Enter")
}

// Close hangs up on the command, as closing its window does.
func (t *Terminal) Close() { t.try("kill-server") }
