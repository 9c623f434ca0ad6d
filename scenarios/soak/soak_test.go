//go:build clients

// Package soak_test keeps a hub under load while it and its peers are killed, and its disk fills and empties.
package soak_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"ahub/scenarios/hubtest"
)

var (
	length = flag.Duration("for", 15*time.Second, "how long the faults last")
	peers  = flag.Int("peers", 8, "how many MCP clients write to each other")
	seed   = flag.Uint64("seed", 1, "of the faults")
)

const (
	envMounts = "AHUB_SOAK_NAMESPACE"
	diskSize  = "size=192m"
)

// TestMain goes on in a mount namespace, where the hub can have a small disk that ends with the test.
func TestMain(m *testing.M) {
	if os.Getenv(envMounts) != "" {
		hubtest.Main(m)
	}
	unshare, err := exec.LookPath("unshare")
	if err == nil {
		err = syscall.Exec(unshare, append([]string{unshare, "--map-root-user", "--mount"}, os.Args...), append(os.Environ(), envMounts+"=1"))
	}
	fmt.Fprintln(os.Stderr, "the soak needs Linux and unshare:", err)
	os.Exit(1)
}

type soak struct {
	*hubtest.Project
	t      *testing.T
	state  string
	random *rand.Rand
	mail   *mail
	agents []*agent
	pid    int
	faults map[string]int
}

func TestASoakLosesNoAcknowledgedMessageAndLeaksNothing(t *testing.T) {
	s := &soak{Project: hubtest.New(t, hubtest.NoLimits), t: t, random: rand.New(rand.NewPCG(*seed, 0)), mail: newMail(), faults: map[string]int{}}
	s.state = filepath.Join(s.Dir, ".agenthub/state")
	s.program("mkdir", s.state)
	s.program("mount", "-t", "tmpfs", "-o", diskSize+",mode=700", "soak", s.state)
	t.Cleanup(func() {
		s.Try("kill")
		s.program("umount", "--lazy", s.state)
	})
	s.pid = s.Up().Status().PID
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	for i := range *peers {
		s.agents = append(s.agents, &agent{soak: s, number: i})
		running.Go(func() { s.agents[i].run(ctx) })
	}

	// A new hub has leaked nothing, so the last one lives through half of the soak, and is measured before and after.
	s.disturb(*length/2, s.killHub, s.killPeer, s.fillDisk)
	s.disturb(*length/20, func() {})
	before := s.atRest(usage{})
	s.disturb(*length/2, s.killPeer, s.fillDisk)
	after := s.atRest(before)

	t.Logf("%d peers for %v: %s; %v", *peers, *length, s.mail, s.faults)
	t.Logf("at rest before: %+v; after: %+v", before, after)
	if !after.within(before) {
		t.Error("the hub has not returned to its baseline")
	}
	for _, problem := range s.mail.problems() {
		t.Error(problem)
	}
}

func (s *soak) program(name string, args ...string) {
	s.t.Helper()
	if result := s.Wait(s.Program(name, args...)); result.Status != 0 {
		s.t.Fatalf("%s: %s", name, result.Stderr)
	}
}

// disturb has the agents write, and applies each of faults once in every round, in a seeded order.
func (s *soak) disturb(length time.Duration, faults ...func()) {
	s.mail.flowing.Store(true)
	defer s.mail.flowing.Store(false)
	for end := time.Now().Add(length); time.Now().Before(end); {
		for _, i := range s.random.Perm(len(faults)) {
			s.pause()
			faults[i]()
			s.retryUncertain()
		}
	}
}

func (s *soak) pause() {
	time.Sleep(time.Duration(s.random.Int64N(int64(min(*length/10, 8*time.Second)))))
}

func (s *soak) killHub() {
	s.faults["hub kills"]++
	s.checkAlive()
	_ = syscall.Kill(s.pid, syscall.SIGKILL)
	hubtest.Eventually(s.t, "the hub is dead", func() bool { return !hubtest.Alive(s.pid) })
	s.pid = s.Up().Status().PID
}

func (s *soak) checkAlive() {
	if !hubtest.Alive(s.pid) {
		s.t.Fatalf("the hub died by itself:\n%.3000s", s.Read(".agenthub/state/stderr.log"))
	}
}

func (s *soak) killPeer() {
	for range 1 + len(s.agents)/16 {
		s.faults["peer kills"]++
		s.agents[s.random.IntN(len(s.agents))].kill()
	}
}

// fillDisk takes the very last byte.
func (s *soak) fillDisk() {
	s.faults["full disks"]++
	filler := filepath.Join(s.state, "filler")
	s.Wait(s.Program("dd", "if=/dev/zero", "of="+filler, "bs=1M"))
	hubtest.Eventually(s.t, "status shows the full disk", func() bool {
		s.checkAlive()
		return s.Status().StorageError != ""
	})
	s.pause()
	s.program("rm", filler)
	hubtest.Eventually(s.t, "the hub stores again", func() bool {
		s.checkAlive()
		return s.Status().StorageError == ""
	})
}

// retryUncertain is the person who has every doubtful delivery made again.
func (s *soak) retryUncertain() {
	for _, row := range s.Queue("--open") {
		if row.State == "needs_review" {
			s.mail.retried(row.Originals)
			s.Try("queue", "resolve", row.ID, "--action", "retry", "--reason", "soak") // it may have settled itself
		}
	}
}
