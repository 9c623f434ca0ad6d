package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
)

const snapshotTurns = 15

func benchSnapshot(ctx context.Context) {
	measureSnapshots(ctx, 50, "")
	measureSnapshots(ctx, 50_000, "1.75x")
}

func (h *hub) git(ctx context.Context, args ...string) {
	git := exec.CommandContext(ctx, "git", append([]string{"-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"}, args...)...)
	git.Dir, git.Env = h.root, []string{"PATH=" + os.Getenv("PATH")}
	check(git.Run())
}

func filledPath(i int) string { return fmt.Sprintf("d%d/d%d/%d.txt", i/1000, i/50, i) }

// fill commits that many files, 50 to a directory, and a denied one.
func (h *hub) fill(ctx context.Context, files int) {
	for i := range files {
		file := filepath.Join(h.root, filledPath(i))
		check(os.MkdirAll(filepath.Dir(file), 0o755))
		check(os.WriteFile(file, fmt.Appendf(nil, "file %d\n", i%1000), 0o644))
	}
	check(os.WriteFile(filepath.Join(h.root, ".env"), []byte("A=1\n"), 0o600))
	time.Sleep(1100 * time.Millisecond) // git reads a file that is as new as its index every time
	h.git(ctx, "add", "-A")
	h.git(ctx, "commit", "-qm", "files")
}

// turn changes a file and the denied one between two hooks, which each wait for a snapshot.
func (h *hub) turn(ctx context.Context) {
	fire := func(name string) {
		hook := h.command(ctx, "ahub", "hook")
		hook.Stdin, hook.Env = strings.NewReader(fmt.Sprintf(`{"hook_event_name":%q}`, name)), append(hook.Env, "AGENTHUB_PEER_ID=worker")
		check(hook.Run())
	}
	fire("UserPromptSubmit")
	for _, name := range []string{"d0/d0/0.txt", ".env"} {
		check(os.WriteFile(filepath.Join(h.root, name), fmt.Appendln(nil, time.Now()), 0o644))
	}
	fire("Stop")
}

func measureSnapshots(ctx context.Context, files int, target string) {
	h := startHub(ctx)
	defer h.close(ctx)
	h.fill(ctx, files)
	h.attach(ctx, "worker")
	status := alternate(snapshotTurns, func() { h.turn(ctx) }, func() { h.git(ctx, "status") })[1]
	var snapshots []float64
	for line := range strings.Lines(string(h.run(ctx, "export"))) {
		var end event.TurnEnd
		if strings.Contains(line, `"turn_end"`) && codec.Unmarshal([]byte(line), &end) == nil && end.Files != nil && *end.Files == 1 {
			snapshots = append(snapshots, float64(*end.SnapshotMs)/2)
		}
	}
	if len(snapshots) != snapshotTurns {
		check(fmt.Errorf("%d of %d turns were recorded with their one file", len(snapshots), snapshotTurns))
	}
	median := percentile(snapshots, 0.5)
	report(fmt.Sprintf("snapshot, %d files", files),
		fmt.Sprintf("%.1f ms, git status %.1f ms: %.2fx", median, ms(status), median/ms(status)), target, median <= 1.75*ms(status))
	report("  the first after a change of the index", fmt.Sprintf("%.1f ms", 2*snapshots[0]-median), "", true)
	if target != "" {
		measureSendsMeanwhile(ctx, h)
	}
}

// measureSendsMeanwhile compares with `git status`, which takes the same cores without the hub.
func measureSendsMeanwhile(ctx context.Context, h *hub) {
	sender := h.attach(ctx, "sender")
	h.attach(ctx, "reader")
	during := func(work func()) (samples []time.Duration) {
		working, done := context.WithCancel(ctx)
		var worker sync.WaitGroup
		worker.Go(func() {
			defer done()
			for began := time.Now(); time.Since(began) < 3*time.Second; {
				work()
			}
		})
		for ; working.Err() == nil; time.Sleep(2 * time.Millisecond) {
			began := time.Now()
			sender.do(control.Send{To: []envelope.PeerID{"reader"}, Text: "hello"})
			samples = append(samples, time.Since(began))
		}
		worker.Wait()
		return samples
	}
	for _, load := range []struct {
		name string
		work func()
	}{
		{"nothing", func() { time.Sleep(time.Second) }},
		{"git status", func() { h.git(ctx, "status") }},
		{"snapshots", func() { h.turn(ctx) }},
	} {
		samples := during(load.work)
		report("  another peer's send, during "+load.name,
			fmt.Sprintf("p50 %.2f ms, p99 %.2f ms", ms(percentile(samples, 0.5)), ms(percentile(samples, 0.99))), "", true)
	}
}
