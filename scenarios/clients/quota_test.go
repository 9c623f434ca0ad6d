//go:build clients

package clients

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

func (r *Rig) quotaOf(peer envelope.PeerID) control.QuotaStatus {
	for _, quota := range hubtest.JSON[control.Budgets](r.Project, "budget").Quotas {
		if quota.Peer == peer {
			return quota
		}
	}
	return control.QuotaStatus{}
}

func (r *Rig) awaitQuota(peer envelope.PeerID, state control.QuotaState) {
	r.t.Helper()
	hubtest.Eventually(r.t, fmt.Sprintf("the quota of %s is %s", peer, state), func() bool { return r.quotaOf(peer).State == state })
}

func (r *Rig) awaitHardLimit(peer envelope.PeerID) {
	r.t.Helper()
	r.awaitQuota(peer, control.QuotaPaused)
	hubtest.Eventually(r.t, "a reading is hard", func() bool {
		return slices.ContainsFunc(eventsOf[event.Quota](r), func(q event.Quota) bool { return q.Hard })
	})
}

func TestCodexAtItsGateCheckpointsHandsOverAndResumesOnceAcrossARestart(t *testing.T) {
	t.Parallel()
	r := New(t, `{"budget": {"wait_max_min": 0}}`)
	r.Run("codex", "--headless")
	heir := r.Connect("heir")
	r.Run("task", "propose", "Paint the shed", "--owner", "codex")
	r.Codex.Sees("Paint the shed")
	r.AwaitSettled()

	// The reset must still be ahead when the hub acts on the reading.
	reset := time.Now().Add(8 * time.Second)
	r.Run("say", "@codex", r.Codex.Script("work",
		mockmodel.Step{Text: "begun", Header: http.Header{
			"X-Codex-Primary-Used-Percent": {"95"}, "X-Codex-Primary-Window-Minutes": {"300"}, "X-Codex-Primary-Reset-At": {fmt.Sprint(reset.Unix())},
		}},
		CodeMode.Hub("hub_checkpoint", hubtest.Args{"summary": "the north wall is done"})))
	hubtest.Contains(t, r.Codex.Sees("begun").News(), "quota is nearly used", "hub_checkpoint")
	r.awaitQuota("codex", control.QuotaPaused)
	hubtest.Contains(t, heir.Call("hub_inbox", hubtest.Args{"wait_s": 30}), "Paint the shed", "the north wall is done")

	r.Run("say", "@codex", "held until the reset")
	r.Crash()
	r.Up()
	r.awaitQuota("codex", control.QuotaPaused)
	// The hub's minute of grace is longer than one wait.
	hubtest.Eventually(t, "half of the grace is over", func() bool { return time.Since(reset) > 30*time.Second })
	if slices.ContainsFunc(r.Codex.Requests(), func(q mockmodel.Request) bool { return q.Contains("held until the reset") }) {
		t.Fatal("a paused Codex got mail")
	}
	r.Codex.Sees("held until the reset")
	r.AwaitState("codex", record.Idle)

	r.Crash()
	r.Up().Run("say", "@codex", "after another restart")
	if request := r.Codex.Sees("after another restart"); request.Count("Your quota pause is over") != 1 || request.Count("held until the reset") != 1 {
		t.Errorf("want one notice of the resume and the held message once:\n%s", tail(request.Body, 4000))
	}
	if owner, state := r.Board()[0].Owner, r.quotaOf("codex").State; owner != "heir" || state != control.QuotaOpen {
		t.Errorf("the task is with %s, and the quota is %s", owner, state)
	}
}

func TestCodexIsPausedWhenItsProviderRefuses(t *testing.T) {
	r := New(t, "")
	r.Run("codex", "--headless", "--", r.Codex.Script("refused", mockmodel.Fail(429, "usage_limit_reached", "no more")))
	r.awaitHardLimit("codex")
}

// Claude Code reads the limits only for a subscription, which a made-up token stands for.
func TestClaudeReportsItsPlansLimits(t *testing.T) {
	limits := func(step mockmodel.Step, status, used string) mockmodel.Step {
		step.Header = http.Header{}
		reset := fmt.Sprint(time.Now().Add(time.Hour).Unix())
		for name, value := range map[string]string{
			"status": status, "reset": reset, "representative-claim": "five_hour",
			"5h-utilization": used, "5h-reset": reset, "7d-utilization": "0.07", "7d-reset": reset,
		} {
			step.Header.Set("anthropic-ratelimit-unified-"+name, value)
		}
		return step
	}
	for _, headless := range []bool{false, true} {
		r := New(t, "")
		r.Env = append(slices.DeleteFunc(r.Env, func(entry string) bool { return strings.HasPrefix(entry, "ANTHROPIC_AUTH_TOKEN=") }), "CLAUDE_CODE_OAUTH_TOKEN=made-up")
		if headless {
			r.Run("claude", "--headless")
		} else {
			r.claudeTerminal()
		}
		r.tellClaude("work", limits(mockmodel.Say("done"), "allowed", "0.42"))
		hubtest.Eventually(t, "the hub has both windows", func() bool {
			readings := r.quotaOf("claude").Readings
			return len(readings) == 2 && readings[0].Used == 0.42 && readings[1].Used == 0.07
		})
		if headless {
			r.tellClaude("refused", limits(mockmodel.Fail(429, "rate_limit_error", "no more"), "rejected", "1"))
			r.awaitHardLimit("claude")
		}
	}
}
