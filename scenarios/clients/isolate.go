//go:build clients

// Package clients runs the pinned real Claude Code, Codex, Qwen Code and Pi against a scripted model. Its tests
// run in network and PID namespaces of their own, with an empty environment: a client can reach
// no other host, finds no account, and cannot outlive the run. `make test-clients` runs them.
package clients

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"ahub/scenarios/hubtest"
	"ahub/scenarios/hubtest/leak"
)

const (
	// envBin names the directory with ahub and the pinned clients. Only isolate sets it.
	envBin     = "AHUB_ISOLATED_BIN"
	systemPath = "/usr/sbin:/usr/bin:/sbin:/bin"
)

// pinned finds each client's program below the folder that install.sh fills.
var pinned = map[string]string{
	"claude": "claude/node_modules/@anthropic-ai/claude-code-linux-*/claude",
	"codex":  "codex/node_modules/@openai/codex-linux-*/vendor/*/bin/codex",
	"qwen":   "qwen-code/node_modules/@qwen-code/qwen-code/cli-entry.js",
	"pi":     "pi-agent/node_modules/@mariozechner/pi-coding-agent/dist/cli.js",
	"node":   "nodejs/bin/node",
}

// Main runs the test binary again in isolation, and the tests there. Call it from TestMain.
func Main(m *testing.M) {
	if bin := os.Getenv(envBin); bin != "" {
		leak.Guard()
		hubtest.Use(filepath.Join(bin, "ahub"))
		os.Exit(m.Run())
	}
	if err := isolate(); err != nil {
		fmt.Fprintln(os.Stderr, "real-client tests:", err)
		os.Exit(1)
	}
}

func isolate() error {
	if runtime.GOOS != "linux" {
		return errors.New("they need Linux namespaces; run them on Linux")
	}
	dir, err := os.MkdirTemp("/tmp", "ahub-rig-") // short, because sockets live below it
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	bin := filepath.Join(dir, "bin")
	if err := fillBin(bin); err != nil {
		return err
	}
	args := []string{"--net", "--pid", "--fork", "--kill-child", "--mount-proc"}
	if os.Geteuid() != 0 {
		args = append(args, "--map-root-user")
	}
	// The leak guard becomes process 1, which reaps the orphans.
	args = append(args, "sh", "-c", `ip link set lo up && exec "$@"`, "isolated")
	cmd := exec.CommandContext(context.Background(), "unshare", append(args, os.Args...)...)
	cmd.Env = []string{envBin + "=" + bin, "PATH=" + systemPath, "HOME=" + dir, "TMPDIR=" + dir}
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

func fillBin(bin string) error {
	if err := os.Mkdir(bin, 0o755); err != nil {
		return err
	}
	installs := cmp.Or(os.Getenv("AHUB_CLIENTS"), filepath.Join(os.Getenv("HOME"), ".cache/ahub-clients"))
	for name, pattern := range pinned {
		found, _ := filepath.Glob(filepath.Join(installs, pattern))
		if len(found) == 0 {
			return fmt.Errorf("no pinned %s in %s; run scenarios/clients/install.sh", name, installs)
		}
		if err := os.Symlink(found[0], filepath.Join(bin, name)); err != nil {
			return err
		}
	}
	return errors.Join(hubtest.Build(filepath.Join(bin, "ahub")), hubtest.Compile("cooperbench", filepath.Join(bin, "cooperbench")))
}

// checkIsolation looks at the namespaces themselves, since anybody can set a variable.
func checkIsolation() error {
	if os.Getenv(envBin) == "" || os.Getppid() != 1 {
		return errors.New("this process has no PID namespace of its own; call clients.Main from TestMain")
	}
	interfaces, err := net.Interfaces()
	for _, link := range interfaces {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("the network interface %s is up", link.Name)
		}
	}
	return err
}
