package cli_test

import (
	"bufio"
	"os"
	"strings"
	"syscall"
	"testing"

	"ahub/scenarios/hubtest"
)

// runDemo runs the demo in a process group and with a temporary directory of its own, and checks
// that both are empty afterwards. It calls onLine with the group and each line of the output.
func runDemo(t *testing.T, onLine func(group int, line string)) (output string, status int) {
	t.Helper()
	t.Parallel()
	p, temp := hubtest.New(t, ""), t.TempDir()
	cmd := p.Command("demo")
	cmd.Env = append(cmd.Env, "TMPDIR="+temp, "GIT_DIR="+p.Dir+"/.git", "AGENTHUB_PROJECT_DIR="+p.Dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		output += lines.Text() + "\n"
		onLine(cmd.Process.Pid, lines.Text())
	}
	_ = cmd.Wait()

	equal[error](t, "looking for its process group", syscall.Kill(-cmd.Process.Pid, 0), syscall.ESRCH)
	left, err := os.ReadDir(temp)
	must(t, err)
	equal(t, "temporary files left", len(left), 0)
	equal(t, "the person's own repository", p.Wait(p.Program("git", "status", "--short", "--ignored")).Stdout, "")
	return output, cmd.ProcessState.ExitCode()
}

func TestDemoPlaysToTheEndAndLeavesNothing(t *testing.T) {
	output, status := runDemo(t, func(int, string) {})
	contains(t, output, "scripted", "greet.sh (changed by agent-a)", "not delivered to agent-a", "Lost edit 1", "The lines are back",
		"integration requested (1 of 3)", "Hi, hub", "Now with real agents")
	matches(t, output, `#1 +approved +implement +agent-a +agent-b.*\n.*#2 +approved +implement +agent-b +agent-a`)
	equal(t, "exit status", status, 0)
}

func TestInterruptedDemoLeavesNothing(t *testing.T) {
	output, status := runDemo(t, func(group int, line string) {
		if strings.HasPrefix(line, "2. ") {
			must(t, syscall.Kill(-group, syscall.SIGINT))
		}
	})
	if status != 0 { // on a busy machine it can finish before the signal is sent
		contains(t, output, "interrupted")
		equal(t, "exit status", status, 130)
	}
}
