// Package launcher tests the launchers and `ahub hook` through the built binary, with this test
// program standing in for Claude Code and for an ACP agent.
package launcher

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"ahub/scenarios/hubtest"
)

const (
	envRole  = "FAKE_ROLE"
	pidsFile = "pids"
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "claude" {
		os.Exit(fake(os.Getenv(envRole)))
	}
	if filepath.Base(os.Args[0]) == "kimi" {
		os.Exit(fakeACP(os.Getenv(envRole)))
	}
	hubtest.Main(m)
}

// withFake returns a project whose PATH holds the fake and nothing else.
func withFake(t *testing.T, role string) *hubtest.Project {
	t.Helper()
	p, bin := hubtest.New(t, ""), t.TempDir()
	self, err := os.Executable()
	if err := errors.Join(err, os.Symlink(self, filepath.Join(bin, "claude")), os.Symlink(self, filepath.Join(bin, "kimi"))); err != nil {
		t.Fatal(err)
	}
	p.Env = append(p.Env, "PATH="+bin, envRole+"="+role)
	return p
}

func fake(role string) int {
	switch role {
	case "broken":
		fmt.Fprintln(os.Stderr, "no such model")
		return 3
	case "status line":
		return drawStatusLine()
	case "interruptible":
		interrupts := make(chan os.Signal, 1)
		signal.Notify(interrupts, os.Interrupt)
		notePID(os.Getpid())
		for range interrupts {
			fmt.Println("still here")
		}
	case "shell":
		panic(syscall.Exec("/bin/sh", []string{"sh"}, os.Environ()))
	case "suspending":
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
	case "parent":
		notePID(os.Getpid())
		_ = spawn("deserter").Wait()
		_, _ = bufio.NewReader(os.Stdin).ReadString('\n')
		fmt.Println(`{"type":"control_response","response":{"subtype":"success","request_id":"initialize"}}`)
		time.Sleep(2 * hubtest.Patience)
	case "resumable": // it names its session after its pid, and has lost every one while a file says so
		if _, err := os.Stat("amnesia"); err == nil && strings.HasPrefix(os.Args[1], "--resume") {
			return 1
		}
		notePID(os.Getpid())
		fmt.Printf(`{"type":"system","subtype":"init","session_id":"s%d"}`+"\n", os.Getpid())
		fmt.Println(`{"type":"control_response","response":{"subtype":"success","request_id":"initialize"}}`)
		time.Sleep(2 * hubtest.Patience)
	case "deserter": // leaves a child with no parent, in a session of its own
		orphan := spawn("stubborn")
		for !strings.Contains(readPIDs("."), fmt.Sprintln(orphan.Process.Pid)) {
			time.Sleep(time.Millisecond)
		}
	case "stubborn":
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP)
		notePID(os.Getpid())
		time.Sleep(2 * hubtest.Patience)
	}
	return 0
}

func spawn(role string) *exec.Cmd {
	cmd := exec.Command("claude") //nolint:noctx // ending it is what is tested
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), envRole+"="+role), &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		panic(err)
	}
	return cmd
}

func notePID(pid int) {
	file, err := os.OpenFile(pidsFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		panic(err)
	}
	defer file.Close()
	_, _ = fmt.Fprintln(file, pid)
}

func readPIDs(dir string) string {
	data, _ := os.ReadFile(filepath.Join(dir, pidsFile))
	return string(data)
}

// fakes waits until so many of the fake's processes run, and returns them, the first one first.
func fakes(t *testing.T, p *hubtest.Project, count int) (pids []int) {
	t.Helper()
	hubtest.Eventually(t, "the fakes run", func() bool { return strings.Count(readPIDs(p.Dir), "\n") == count })
	for field := range strings.FieldsSeq(readPIDs(p.Dir)) {
		pid, _ := strconv.Atoi(field)
		if !hubtest.Alive(pid) {
			t.Fatalf("process %d is gone already", pid)
		}
		pids = append(pids, pid)
	}
	return pids
}
