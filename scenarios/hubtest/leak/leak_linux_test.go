package leak

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// envScript makes this program a guarded suite that consists of one shell script.
const envScript = "LEAK_TEST_SCRIPT"

func TestMain(m *testing.M) {
	script := os.Getenv(envScript)
	if script != "" {
		grace = 0
	}
	Guard()
	if script != "" {
		panic(syscall.Exec("/bin/sh", []string{"sh", "-c", script}, os.Environ()))
	}
	os.Exit(m.Run())
}

func guarded(t *testing.T, script string) (stdout, stderr string, status int) {
	t.Helper()
	var complaints strings.Builder
	suite := exec.CommandContext(t.Context(), os.Args[0])
	suite.Env, suite.Stderr = append(os.Environ(), envScript+"="+script), &complaints
	printed, _ := suite.Output()
	return string(printed), complaints.String(), suite.ProcessState.ExitCode()
}

func TestTheTestsOwnOutcomeIsKept(t *testing.T) {
	for script, want := range map[string]int{"sleep 0 & wait": 0, "exit 3": 1, "kill -KILL $$": 1} {
		if _, stderr, status := guarded(t, script); status != want || strings.Contains(stderr, "behind") {
			t.Errorf("%s: exit status %d, want %d\n%s", script, status, want, stderr)
		}
	}
}

func TestALeakFailsAndIsEndedAndItsNamesakeIsSpared(t *testing.T) {
	namesake := exec.CommandContext(t.Context(), "sleep", "600")
	if err := namesake.Start(); err != nil {
		t.Fatal(err)
	}

	// A daemon, with a session of its own and no environment, and its child.
	stdout, stderr, status := guarded(t, `echo $(env -i setsid sh -c 'sleep 600 >/dev/null & echo $$ $!; exec sleep 600 >/dev/null' &)`)
	leaked := strings.Fields(stdout)
	if status != 1 || len(leaked) != 2 || strings.Count(stderr, "behind") != 2 {
		t.Errorf("exit status %d after leaking %v:\n%s", status, leaked, stderr)
	}
	for _, field := range leaked {
		pid, _ := strconv.Atoi(field)
		if !strings.Contains(stderr, "process "+field+" behind") || !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			t.Errorf("process %d was not both named and ended:\n%s", pid, stderr)
		}
	}

	_ = namesake.Process.Signal(syscall.SIGUSR1)
	_ = namesake.Wait()
	if ended := namesake.ProcessState.Sys().(syscall.WaitStatus).Signal(); ended != syscall.SIGUSR1 {
		t.Errorf("the unrelated process was ended by %v", ended)
	}
}
