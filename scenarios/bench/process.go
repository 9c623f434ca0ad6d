package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const readyTarget = 100 * time.Millisecond

// hookRun runs whole hook processes of the peer claude.
type hookRun struct {
	run     func(program string, args ...string) (printed []byte)
	prepare func(event string, resultBytes int)
}

func (h *hub) newHookRun(ctx context.Context) hookRun {
	transcript, payload := filepath.Join(h.root, "transcript.jsonl"), filepath.Join(h.root, "payload.json")
	check(os.WriteFile(transcript, nil, 0o600))
	run := func(program string, args ...string) []byte {
		stdin := must(os.Open(payload))
		defer stdin.Close()
		cmd := h.command(ctx, program, args...)
		cmd.Stdin, cmd.Env = stdin, append(cmd.Env, "AGENTHUB_PEER_ID=claude")
		return must(cmd.Output())
	}
	return hookRun{run: run, prepare: func(event string, resultBytes int) {
		check(os.WriteFile(payload, fmt.Appendf(nil,
			`{"session_id":"s","transcript_path":%q,"cwd":%q,"hook_event_name":%q,"tool_name":"Bash","tool_use_id":"t1",`+
				`"tool_input":{"command":"ls"},"tool_response":{"stdout":%q}}`,
			transcript, h.root, event, strings.Repeat("x", resultBytes)), 0o600))
	}}
}

func (r hookRun) measure(ctx context.Context, what string, target float64) {
	compareWithEmpty(ctx, what, 1000, target, r.run, "hook")
}

// compareWithEmpty times both programs as the linker wrote them, and as copies. The kernel holds
// a copy in larger pieces, which a large program maps much sooner.
func compareWithEmpty(ctx context.Context, what string, rounds int, target float64, run func(program string, args ...string) []byte, args ...string) {
	const installed = "installed/"
	copies := filepath.Join(*binDir, installed)
	check(os.MkdirAll(copies, 0o755))
	check(exec.CommandContext(ctx, "install", filepath.Join(*binDir, "ahub"), filepath.Join(*binDir, "empty"), copies).Run())
	syscall.Sync()
	for _, form := range []struct{ name, dir string }{{what, ""}, {"  the same, as `make install` leaves it", installed}} {
		times := alternate(rounds, func() { run(form.dir+"ahub", args...) }, func() { run(form.dir + "empty") })
		ratio := float64(times[0]) / float64(times[1])
		report(form.name, fmt.Sprintf("%.2f ms, empty Go program %.2f ms: %.2fx", ms(times[0]), ms(times[1]), ratio), fmt.Sprint(target, "x"), ratio <= target)
	}
}

// benchHook times a whole hook process that finds nothing to report.
func benchHook(ctx context.Context) {
	h := startHub(ctx)
	defer h.close(ctx)
	h.attach(ctx, "claude")
	hook := h.newHookRun(ctx)
	for _, input := range []struct {
		event       string
		resultBytes int
	}{{"PreToolUse", 0}, {"PostToolUse", 1000}, {"PostToolUse", 100_000}} {
		hook.prepare(input.event, input.resultBytes)
		hook.measure(ctx, fmt.Sprintf("ahub hook, %s, %d-byte result", input.event, input.resultBytes), 1.8)
	}
	// A hook that gave up early would be fast too, so it must be seen to reach the hub.
	h.run(ctx, "say", "@claude", "proof")
	if printed := hook.run("ahub", "hook"); !strings.Contains(string(printed), "proof") {
		check(fmt.Errorf("the hook did not bring the message: %q", printed))
	}
}

func benchCLI(ctx context.Context) {
	h := startHub(ctx)
	defer h.close(ctx)
	h.attach(ctx, "a")
	run := func(program string, args ...string) []byte { return must(h.command(ctx, program, args...).Output()) }
	for _, args := range [][]string{{"status"}, {"say", "@a", "hello"}, {"task", "propose", "a task"}} {
		compareWithEmpty(ctx, "ahub "+strings.Join(args, " "), 100, 6, run, args...)
	}
	times := alternate(20, func() { h.run(ctx, "kill") }, func() { h.run(ctx, "up") })
	report("ahub up", fmt.Sprintf("%.0f ms", ms(times[1])), readyTarget.String(), times[1] <= readyTarget)
}
