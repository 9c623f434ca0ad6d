package hubtest

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ahub/protocol/codec"
)

// NoLimits is a config for load tests: no rate limit, no repeat filter, no full queue, no batching.
const NoLimits = `{"batch_ms": 0, "queue_cap": 10000000,
	"limits": {"sender_per_min": 0, "pair_per_min": 0, "important_per_hour": 0, "repeat_window_s": 0}}`

// Project is a temporary git repository. Its hub is stopped when the test ends.
type Project struct {
	Dir string   // the real path of its root
	Env []string // the whole environment of each command; a later entry wins
	tb  testing.TB
}

// New makes a project, with config as its .agenthub/config.json unless that is empty.
func New(tb testing.TB, config string) *Project {
	tb.Helper()
	dir, err := filepath.EvalSymlinks(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	p := &Project{Dir: dir, tb: tb, Env: []string{
		"PATH=" + filepath.Dir(Binary()) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + tb.TempDir(),
		"GIT_CONFIG_NOSYSTEM=1",
		"TZ=UTC",
	}}
	if result := p.Wait(p.Program("git", "init", "--quiet")); result.Status != 0 {
		tb.Fatalf("git init: %s", result.Stderr)
	}
	if config != "" {
		p.Write(".agenthub/config.json", config)
	}
	tb.Cleanup(p.stopHub)
	return p
}

// Write creates or replaces a file below the project's root.
func (p *Project) Write(name, content string) {
	p.tb.Helper()
	path := filepath.Join(p.Dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		p.tb.Fatal(err)
	}
}

// Read returns the content of a file below the project's root.
func (p *Project) Read(name string) string {
	p.tb.Helper()
	content, err := os.ReadFile(filepath.Join(p.Dir, name))
	if err != nil {
		p.tb.Fatal(err)
	}
	return string(content)
}

// Program returns a command that runs in the project. It is killed if it outlives the test.
func (p *Project) Program(name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithCancel(context.Background())
	p.tb.Cleanup(cancel)
	return p.command(ctx, name, args...)
}

// Command is Program for ahub itself.
func (p *Project) Command(args ...string) *exec.Cmd { return p.Program(Binary(), args...) }

func (p *Project) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = p.Dir, append([]string(nil), p.Env...), 5*time.Second
	return cmd
}

// Result is what a command left behind.
type Result struct {
	Stdout, Stderr string
	Status         int // -1 if it could not start or a signal ended it
}

// Wait runs cmd to its end.
func (p *Project) Wait(cmd *exec.Cmd) Result {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return Result{Stderr: err.Error(), Status: -1}
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Status: cmd.ProcessState.ExitCode()}
}

// Try runs ahub with args, however that ends. It is killed after two minutes.
func (p *Project) Try(args ...string) Result {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	return p.Wait(p.command(ctx, Binary(), args...))
}

// Run runs ahub with args and returns its output. The test fails if the command does.
func (p *Project) Run(args ...string) string {
	p.tb.Helper()
	result := p.Try(args...)
	if result.Status != 0 {
		p.tb.Fatalf("ahub %s: exit status %d\n%s%s", strings.Join(args, " "), result.Status, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Refused runs ahub with args and returns its error message. The test fails unless the command
// exits with status 1 and a message.
func (p *Project) Refused(args ...string) string {
	p.tb.Helper()
	result := p.Try(args...)
	if result.Status != 1 || !strings.Contains(result.Stderr, "ahub: ") {
		p.tb.Fatalf("ahub %.200s: want a refusal, got exit status %d\n%s%s", strings.Join(args, " "), result.Status, result.Stdout, result.Stderr)
	}
	return result.Stderr
}

// JSON runs ahub with args and --json, and decodes its output.
func JSON[T any](p *Project, args ...string) T {
	p.tb.Helper()
	var value T
	output := p.Run(append(args, "--json")...)
	if err := codec.Unmarshal([]byte(output), &value); err != nil {
		p.tb.Fatalf("ahub %s --json: %v\n%s", strings.Join(args, " "), err, output)
	}
	return value
}
