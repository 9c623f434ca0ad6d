package launcher

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
)

func TestTheAgentGetsItsArgumentsAndGivesTheExitStatus(t *testing.T) {
	t.Parallel()
	// The fake is a script here, since this program links the library that exits on such a value.
	p, bin := hubtest.New(t, ""), t.TempDir()
	p.Env = append(p.Env, "PATH="+bin, "GO_FAILPOINTS=malformed")
	must(t, os.WriteFile(filepath.Join(bin, "claude"), []byte(`#!/bin/sh
echo "[$(printf ' "%s"' "$@")] peer=$AGENTHUB_PEER_ID failpoints=$GO_FAILPOINTS"
exit 7
`), 0o700))
	for _, args := range [][]string{{"--model", "opus", "a prompt"}, {"--", "--model", "opus", "a prompt"}} {
		result := p.Try(append([]string{"claude", "--as", "ann", "--unattended"}, args...)...)
		if result.Status != 7 {
			t.Fatalf("got %+v", result)
		}
		hubtest.Contains(t, result.Stdout, `.json" "--model" "opus" "a prompt"]`, "--dangerously-skip-permissions", "peer=ann failpoints=malformed")
		hubtest.Contains(t, result.Stderr, "warning: --unattended")
	}
	if state := p.Peer("ann").State; state != record.Offline {
		t.Errorf("ann is %s", state)
	}
}

func TestALaunchThatCannotWorkSaysWhy(t *testing.T) {
	t.Parallel()
	p := withFake(t, "broken")
	hubtest.Contains(t, p.Refused("claude", "--headless"), "exit status 3", "no such model")
	hubtest.Contains(t, p.Refused("claude", "--as", "Not A Name"), "not a peer name")

	under := p.Command("claude")
	under.Env = append(under.Env, "AGENTHUB_PEER_ID=codex")
	hubtest.Contains(t, p.Wait(under).Stderr, "may not launch")
	p.Env = append(p.Env, "PATH="+t.TempDir())
	hubtest.Contains(t, p.Refused("claude"), "install it")
}

func TestCtrlCIsTheAgentsToAnswerAndAHangUpEndsIt(t *testing.T) {
	t.Parallel()
	p := withFake(t, "interruptible")
	cmd := p.Command("claude")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	job := p.Start(cmd)
	agent := fakes(t, p, 1)[0]
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGINT)
	job.Await("still here")
	hubtest.Contains(t, p.Refused("claude", "--as", "claude"), "claude")
	if state := p.Peer("claude").State; state != record.Idle {
		t.Errorf("after Ctrl-C the peer is %s", state)
	}
	_ = cmd.Process.Signal(syscall.SIGHUP)
	if status := job.ExitStatus(); status != 128+int(syscall.SIGTERM) || hubtest.Alive(agent) {
		t.Errorf("exit status %d, and the agent is alive: %t", status, hubtest.Alive(agent))
	}
}

func TestAnAgentThatSuspendsItselfSuspendsTheJob(t *testing.T) {
	t.Parallel()
	p := withFake(t, "suspending")
	cmd := p.Command("claude")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	job := p.Start(cmd)
	hubtest.Eventually(t, "the launcher is suspended", func() bool {
		states, _ := (&process.Process{Pid: int32(cmd.Process.Pid)}).Status()
		return slices.Contains(states, process.Stop)
	})
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGCONT)
	if status := job.ExitStatus(); status != 0 {
		t.Errorf("exit status %d", status)
	}
}

func TestEveryEndOfAHeadlessAgentEndsItsWholeTree(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux keeps track of a process that has left both its parent and its session")
	}
	t.Parallel()
	for name, end := range map[string]func(p *hubtest.Project, agent int){
		"stop": func(p *hubtest.Project, _ int) { p.Run("stop", "claude") },
		"kill": func(p *hubtest.Project, _ int) { p.Stop() },
		"stop after a crash of the hub": func(p *hubtest.Project, _ int) {
			p.Crash()
			p.Up()
			hubtest.Eventually(t, "it is back", func() bool { return p.Peer("claude").State == record.Idle })
			p.Run("stop", "claude")
		},
		"the agent dies": func(p *hubtest.Project, agent int) {
			_ = syscall.Kill(agent, syscall.SIGKILL)
			hubtest.Eventually(t, "it is offline", func() bool { return p.Peer("claude").State == record.Offline })
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := withFake(t, "parent")
			hubtest.Contains(t, p.Run("claude", "--headless"), "claude is attached")
			tree := fakes(t, p, 2)
			end(p, tree[0])
			if slices.ContainsFunc(tree, hubtest.Alive) {
				t.Errorf("some of %v still run", tree)
			}
		})
	}
}

func TestAKilledRunnerLeavesNoAgentAndSparesItsNamesake(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the fake leaves a process that only Linux keeps track of")
	}
	t.Parallel()
	p := withFake(t, "parent")
	p.Run("claude", "--headless")
	hubtest.Contains(t, p.Run("claude", "--headless"), "claude-2 is attached")
	all := fakes(t, p, 4)
	keeper, _ := (&process.Process{Pid: int32(all[0])}).Parent()
	runner, err := keeper.Parent()
	if args, _ := runner.Cmdline(); err != nil || !strings.HasSuffix(args, "claude --headless") {
		t.Fatalf("the runner is %q: %v", args, err)
	}
	_ = runner.Kill()
	hubtest.Eventually(t, "the first tree is gone", func() bool { return !slices.ContainsFunc(all[:2], hubtest.Alive) })
	if !hubtest.Alive(all[2]) || !hubtest.Alive(all[3]) {
		t.Error("the other agent's processes were ended too")
	}
	if log, err := os.Stat(filepath.Join(p.Dir, ".agenthub/state/peer-claude-2.log")); err != nil || log.Mode().Perm() != 0o600 {
		t.Errorf("the log is %v, %v", log, err)
	}
}
