package launcher

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
)

const toolEnded = `{"hook_event_name":"PostToolUse"}`

func hook(p *hubtest.Project, payload string, flags ...string) *exec.Cmd {
	cmd := p.Command(append([]string{"hook"}, flags...)...)
	cmd.Env, cmd.Stdin = append(cmd.Env, "AGENTHUB_PEER_ID=ann"), strings.NewReader(payload)
	return cmd
}

func wantSilence(t *testing.T, when string, result hubtest.Result) {
	t.Helper()
	if result != (hubtest.Result{}) {
		t.Errorf("%s, the hook gave %+v", when, result)
	}
}

func TestAHookNeverGetsInTheWay(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	wantSilence(t, "with no hub", p.Wait(hook(p, toolEnded)))
	p.Up()
	wantSilence(t, "for an unknown peer", p.Wait(hook(p, toolEnded)))
	p.Connect("ann")
	p.Run("say", "@ann", "the mail")
	wantSilence(t, "with no peer", p.Try("hook"))
	wantSilence(t, "on malformed JSON", p.Wait(hook(p, `{"hook_event_name":`)))
	padded := func(megabytes int) string {
		return fmt.Sprintf(`{"tool_response":%q,"hook_event_name":"PostToolUse"}`, strings.Repeat("x", megabytes<<20))
	}
	wantSilence(t, "past the size limit", p.Wait(hook(p, padded(33))))

	hub := p.Status().PID
	_ = syscall.Kill(hub, syscall.SIGSTOP)
	result := p.Wait(hook(p, toolEnded))
	_ = syscall.Kill(hub, syscall.SIGCONT)
	wantSilence(t, "with a suspended hub", result)

	// What the hub then gives to the hook that has gone comes back to the queue.
	hubtest.Eventually(t, "a hook brings the mail", func() bool { return strings.Contains(p.Wait(hook(p, padded(4))).Stdout, "the mail") })
	hubtest.Contains(t, p.Run("hook", "--help"), "Usage: ahub hook")
}

func TestAWaiterOutlastsTheHubAndWakesOnce(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	waiter := p.Start(hook(p, "{}", "--wait"))
	p.Up().Connect("ann")
	p.Crash()
	p.Up().Run("say", "@ann", "wake up")
	if status := waiter.ExitStatus(); status != 2 {
		t.Errorf("exit status %d", status)
	}
	hubtest.Contains(t, waiter.Output(), `message from "user"`, "wake up")
	if row := p.Queue()[0]; row.State != record.Dispatching {
		t.Errorf("with no evidence of arrival, the delivery is %s", row.State)
	}
}

func TestAWaiterEndsWithItsClaude(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "").Up()
	p.Connect("ann")
	claude := p.Start(p.Program("sh", "-c", `echo {} | CLAUDE_PID=$$ AGENTHUB_PEER_ID=ann ahub hook --wait >/dev/null 2>&1 & echo $!; wait`))
	claude.Await("\n")
	waiter, err := strconv.Atoi(strings.TrimSpace(claude.Output()))
	if err != nil || !hubtest.Alive(waiter) {
		t.Fatalf("no waiter: %s", claude.Output())
	}
	_ = claude.Cmd.Process.Kill()
	hubtest.Eventually(t, "the waiter has ended", func() bool { return !hubtest.Alive(waiter) })
}
