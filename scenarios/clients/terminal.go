//go:build clients

package clients

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/shirou/gopsutil/v4/process"

	"ahub/scenarios/hubtest"
)

// Exited starts the line that a terminal shows, with the exit status, once its command has ended.
const Exited = "EXITED"

// Terminal is a command in a tmux server of its own.
type Terminal struct {
	project *hubtest.Project
	test    *testing.T
	socket  string
}

// Terminal runs a command in the project, in a terminal that closes when the test ends.
func (r *Rig) Terminal(command ...string) *Terminal {
	r.t.Helper()
	return NewTerminal(r.t, r.Project, command...)
}

// NewTerminal is Rig.Terminal for a command that needs no isolation.
func NewTerminal(t *testing.T, p *hubtest.Project, command ...string) *Terminal {
	t.Helper()
	dir := shortTempDir(t)
	term := &Terminal{project: p, test: t, socket: filepath.Join(dir, "tmux")}
	// The trap keeps the shell alive through a Ctrl-C that is meant for the command.
	script := "trap : INT; " + shellescape.QuoteCommand(command) + "; echo " + Exited + " $?; exec cat"
	term.tmux("new-session", "-d", "-x", "160", "-y", "60", "-c", p.Dir, script)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("screen of %s:\n%s", command, term.Screen())
		}
		running := term.commands()
		term.Close()
		// A launcher writes to the project, and its agent to the home directory, until it has ended.
		hubtest.Eventually(t, "the terminal's command has ended", func() bool {
			return !slices.ContainsFunc(running, func(command *process.Process) bool { return hubtest.Alive(int(command.Pid)) })
		})
		_ = os.RemoveAll(dir)
	})
	return term
}

// commands returns the children of the terminal's shell, and none once that is closed.
func (t *Terminal) commands() []*process.Process {
	shell, err := strconv.ParseInt(strings.TrimSpace(t.try("display-message", "-p", "#{pane_pid}").Stdout), 10, 32)
	if err != nil {
		return nil
	}
	children, _ := (&process.Process{Pid: int32(shell)}).Children()
	return children
}

func (t *Terminal) try(args ...string) hubtest.Result {
	return t.project.Wait(t.project.Program("tmux", append([]string{"-f", "/dev/null", "-S", t.socket}, args...)...))
}

func (t *Terminal) tmux(args ...string) {
	t.test.Helper()
	if result := t.try(args...); result.Status != 0 {
		t.test.Fatalf("tmux %s: %s", args[0], result.Stderr)
	}
}

// Screen returns what the terminal shows and has scrolled past. It is empty once that is closed.
func (t *Terminal) Screen() string {
	return strings.TrimSpace(t.try("capture-pane", "-p", "-J", "-S", "-").Stdout)
}

// Shows waits until text is on the screen.
func (t *Terminal) Shows(text string) {
	t.test.Helper()
	hubtest.Eventually(t.test, "the screen shows "+text, func() bool { return strings.Contains(t.Screen(), text) })
}

// Press sends keys by their tmux names, such as Enter, Escape or C-c.
func (t *Terminal) Press(keys ...string) {
	t.test.Helper()
	t.tmux(append([]string{"send-keys"}, keys...)...)
}

// Submit enters one short line. It is pasted, because a client takes an Enter that follows fast
// typing for part of a paste.
func (t *Terminal) Submit(line string) {
	t.test.Helper()
	before := strings.Count(t.Screen(), line)
	t.tmux("set-buffer", "--", line)
	t.tmux("paste-buffer", "-p")
	hubtest.Eventually(t.test, "the screen echoes "+line, func() bool { return strings.Count(t.Screen(), line) > before })
	t.Press("Enter")
}

// Resize changes the size of the window.
func (t *Terminal) Resize(columns, rows int) {
	t.test.Helper()
	t.tmux("resize-window", "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows))
}

// Close hangs up on the command, as closing its window does.
func (t *Terminal) Close() { t.try("kill-server") }
