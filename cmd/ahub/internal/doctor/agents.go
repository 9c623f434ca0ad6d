package doctor

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"ahub/cmd/ahub/internal/project"
)

const versionLimit = 20 * time.Second

// client is an agent's CLI, with the release that the real-client tests run.
type client struct{ program, npmPackage, tested string }

var clients = []client{
	{"claude", "@anthropic-ai/claude-code", "2.1.358"},
	{"codex", "@openai/codex", "0.177.4"},
	{"pi", "@mariozechner/pi-coding-agent", "0.73.1"},
	{"qwen", "@qwen-code/qwen-code", "0.24.4"},
}

func agents(ctx context.Context, _ project.Project) Findings {
	f := make(Findings, len(clients))
	var asking sync.WaitGroup
	for i, c := range clients {
		asking.Go(func() { f[i] = c.examine(ctx) })
	}
	asking.Wait()
	if path, err := exec.LookPath("kimi"); err == nil {
		f.add("kimi", Note, path+" is installed, and no release of it is tested", "if it misbehaves, read .agenthub/state/peer-kimi.log")
	}
	return f
}

func (c client) examine(ctx context.Context) Finding {
	install := "npm install -g " + c.npmPackage + "@" + c.tested
	path, err := exec.LookPath(c.program)
	if err != nil {
		return Finding{c.program, Note, "not on PATH", "to use it, " + install}
	}
	switch version, err := versionOf(ctx, path); {
	case err != nil:
		return Finding{c.program, Fail, fmt.Sprintf("`%s --version` failed: %v", path, err), install}
	case version != c.tested:
		return Finding{c.program, Warn, fmt.Sprintf("%s is %s, and ahub is tested with %s", path, version, c.tested), "if it misbehaves, " + install}
	default:
		return Finding{c.program, OK, fmt.Sprintf("%s is %s, as tested", path, version), ""}
	}
}

func versionOf(ctx context.Context, program string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, versionLimit)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, "--version")
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // a wrapper that hangs ends with its children
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err := cmd.Run()
	said := stdout.String() + "\n" + stderr.String()
	version := regexp.MustCompile(`\d+\.\d+\.\d+(-[\w.]+)?`).FindString(said)
	switch {
	case ctx.Err() != nil:
		return "", fmt.Errorf("it did not end within %s", versionLimit)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return "", fmt.Errorf("%w: %.200s", err, said)
	case version == "":
		return "", fmt.Errorf("it names no version: %.200s", said)
	default:
		return version, nil
	}
}
