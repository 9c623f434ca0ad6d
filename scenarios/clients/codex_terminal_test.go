//go:build clients

package clients

import (
	"fmt"
	"strings"
	"testing"

	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

// codexTerminal starts `ahub codex` and waits until its terminal UI takes input.
func (r *Rig) codexTerminal(args ...string) *Terminal {
	r.t.Helper()
	terminal := r.Terminal(append([]string{"ahub", "codex"}, args...)...)
	terminal.Shows("GPT-6.3-Astra") // the status line, once there is a thread
	return terminal
}

// wakeCodex sends a message, sees its answer in the terminal, and returns the model's request.
func (r *Rig) wakeCodex(terminal *Terminal, name string) mockmodel.Request {
	r.t.Helper()
	marker := r.Codex.Script(name, mockmodel.Say("the answer to "+name))
	r.Run("say", "@codex", marker)
	terminal.Shows("the answer to " + name)
	r.AwaitSettled()
	return r.Codex.Sees(marker)
}

// awaitThreads returns the threads that the peer has followed, which only its log tells.
func (r *Rig) awaitThreads(count int) (ids []string) {
	r.t.Helper()
	hubtest.Eventually(r.t, fmt.Sprintf("the peer has followed %d threads", count), func() bool {
		ids = nil
		for line := range strings.Lines(r.Read(".agenthub/state/peer-codex.log")) {
			if id, found := strings.CutPrefix(line, "ahub: following thread "); found {
				ids = append(ids, strings.TrimSpace(id))
			}
		}
		return len(ids) >= count
	})
	return ids
}

func TestThePeerFollowsCodexsTerminal(t *testing.T) {
	const briefing = `You are the peer "codex"`
	rig := New(t, "")
	terminal := rig.codexTerminal("--", "-c", `developer_instructions="from the command line"`)
	hubtest.Contains(t, rig.wakeCodex(terminal, "first").Body, "from the command line")
	terminal.Shows(`agent-hub message from "user"`)

	terminal.Submit("/new")
	threads := rig.awaitThreads(2)
	if request := rig.wakeCodex(terminal, "second"); request.Contains("PLAY:first") || !request.Contains(briefing) {
		t.Error("after /new, want a fresh thread with the briefing")
	}

	terminal.Submit("/resume " + threads[0])
	rig.awaitThreads(3)
	if request := rig.wakeCodex(terminal, "third"); !request.Contains("PLAY:first") || request.Contains("PLAY:second") {
		t.Error("after /resume, want the first thread")
	}

	terminal.Close()
	rig.AwaitState("codex", record.Offline)
	terminal = rig.codexTerminal("--", "resume", "--last")
	hubtest.Contains(t, rig.wakeCodex(terminal, "fourth").Body, "PLAY:third")
	terminal.Submit("/quit")
	terminal.Shows(Exited + " 0")
	terminal.Shows("ahub codex -- resume " + threads[0])
	rig.usageEquals("codex", rig.Codex)
}

func TestAPersonsTurnInCodexIsSteeredAndCanBeInterrupted(t *testing.T) {
	rig := New(t, "")
	terminal := rig.codexTerminal("--", rig.Codex.Script("work", CodeMode.Shell(gatedCommand), mockmodel.Say("work is done")))
	rig.awaitGatedCommand()
	rig.AwaitState("codex", record.Busy)
	rig.Run("say", "@codex", "a change of plan")
	rig.awaitSteer()
	rig.Write("go", "")
	hubtest.Contains(t, rig.Codex.Sees("a change of plan").Body, "ran-42")
	terminal.Shows("work is done")
	rig.AwaitSettled()

	// Escape drops a steer that is still waiting, and the hub then starts a turn with it.
	rig.Run("say", "@codex", rig.Codex.Script("think", mockmodel.Step{Text: "never", Hold: make(chan struct{})}))
	rig.Codex.Sees("PLAY:think")
	terminal.Shows("esc to interrupt")
	rig.Run("say", "@codex", rig.Codex.Script("next", mockmodel.Say("after the escape")))
	rig.awaitSteer()
	terminal.Press("Escape")
	terminal.Shows("after the escape")
	rig.AwaitSettled()
	if count := rig.Codex.Sees("PLAY:next").Count("PLAY:next"); count != 1 {
		t.Errorf("the model saw the message %d times", count)
	}
}

func TestCodexsApprovalShowsInStatusAndIsThePersonsToGive(t *testing.T) {
	rig := New(t, "")
	terminal := rig.codexTerminal()
	rig.Run("say", "@codex", rig.Codex.Script("ask", CodeMode.Escalate("touch approved"), mockmodel.Say("it was approved")))
	terminal.Shows("Would you like to run")
	hubtest.Eventually(t, "status shows the prompt", func() bool { return rig.Peer("codex").Waiting != "" })
	rig.Run("say", "@codex", "yes")
	hubtest.Contains(t, rig.Run("status"), "touch approved")
	if rig.Exists("approved") {
		t.Fatal("the command ran without the person")
	}
	terminal.Press("Enter")
	terminal.Shows("it was approved")
	rig.AwaitSettled()
	if !rig.Exists("approved") {
		t.Error("the approved command did not run")
	}
}
