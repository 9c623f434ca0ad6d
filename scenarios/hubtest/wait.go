package hubtest

import (
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// Patience is how long a test waits for anything. It is a way to fail, not a measure of speed.
const Patience = 60 * time.Second

// Eventually returns once holds does, and fails the test if that takes longer than Patience.
func Eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pause)
	}
}

// Contains fails the test unless text has each of parts.
func Contains(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Fatalf("want %q in:\n%.4000s", part, text)
		}
	}
}

// Background is a command that runs while the test goes on.
type Background struct {
	Cmd   *exec.Cmd
	tb    testing.TB
	ended chan struct{}

	mu     sync.Mutex
	output strings.Builder
}

// Start starts cmd and collects its output. It is killed and reaped when the test ends.
func (p *Project) Start(cmd *exec.Cmd) *Background {
	p.tb.Helper()
	b := &Background{Cmd: cmd, tb: p.tb, ended: make(chan struct{})}
	cmd.Stderr = b
	if cmd.Stdout == nil {
		cmd.Stdout = b
	}
	if err := cmd.Start(); err != nil {
		p.tb.Fatal(err)
	}
	go func() {
		defer close(b.ended)
		_ = cmd.Wait() // ExitStatus has the outcome
	}()
	p.tb.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-b.ended
	})
	return b
}

// Write implements io.Writer.
func (b *Background) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.output.Write(data)
}

// Output returns what the command has written so far, to either stream.
func (b *Background) Output() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.output.String()
}

// Await waits until the command has written text.
func (b *Background) Await(text string) {
	b.tb.Helper()
	defer func() {
		if b.tb.Failed() {
			b.tb.Logf("output of %s:\n%s", b.Cmd, b.Output())
		}
	}()
	Eventually(b.tb, "the output has "+text, func() bool { return strings.Contains(b.Output(), text) })
}

// ExitStatus waits for the command to end. It returns -1 if a signal ended it.
func (b *Background) ExitStatus() int {
	b.tb.Helper()
	select {
	case <-b.ended:
	case <-time.After(Patience):
		b.tb.Fatalf("%s is still running:\n%s", b.Cmd, b.Output())
	}
	return b.Cmd.ProcessState.ExitCode()
}
