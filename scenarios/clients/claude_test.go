//go:build clients

package clients

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

const claudeBriefing = `You are the peer "claude"`

var claudeNotes = mockmodel.Use("mcp__agent-hub__hub_send", hubtest.Args{"text": "[FYI] no prompt for this"})

func claudeRuns(command string) mockmodel.Step {
	return mockmodel.Use("Bash", map[string]string{"command": command})
}

// claudeBlocks is a tool call that lasts until the test writes the file NAME.go.
func claudeBlocks(name string) mockmodel.Step {
	return claudeRuns("sh block.sh " + name)
}

func claudeRig(t *testing.T) *Rig {
	t.Helper()
	r := New(t, `{"batch_ms": 3600000}`) // so that ordinary mail wakes nobody
	r.Write("block.sh", `touch $1.began; until [ -e $1.go ]; do sleep 0.05; done`)
	return r
}

func (r *Rig) awaitFile(name string) {
	r.t.Helper()
	hubtest.Eventually(r.t, name+" exists", func() bool { return r.Exists(name) })
}

func (r *Rig) claudeTerminal() *Terminal {
	r.t.Helper()
	terminal := r.Terminal("ahub", "claude", "--permission-mode", "manual", "--allowedTools", "Bash(sh *)")
	terminal.Shows("❯")
	return terminal
}

func (r *Rig) claudeTranscripts() string {
	var all []byte
	paths, _ := filepath.Glob(filepath.Join(r.Home, ".claude/projects/*/*.jsonl"))
	for _, path := range paths {
		rows, _ := os.ReadFile(path)
		all = append(all, rows...)
	}
	return string(all)
}

// tellClaude sends a message that starts a script.
func (r *Rig) tellClaude(name string, steps ...mockmodel.Step) string {
	r.t.Helper()
	marker := r.Claude.Script(name, steps...)
	r.Run("say", "@claude", marker)
	return marker
}

// claudeDelivery waits until the row that carries text is in the given state.
func (r *Rig) claudeDelivery(text string, state record.RowState) (found control.Row) {
	r.t.Helper()
	hubtest.Eventually(r.t, "the delivery of "+text+" is "+string(state), func() bool {
		return slices.ContainsFunc(r.Queue("--peer", "claude"), func(row control.Row) bool {
			found = row
			return row.State == state && strings.Contains(row.Originals[0].Body, text)
		})
	})
	return found
}

func (r *Rig) claudeCompletes(text string, route record.Route) {
	r.t.Helper()
	if row := r.claudeDelivery(text, record.Completed); row.Route != route {
		r.t.Errorf("%s went by %s, want %s", text, row.Route, route)
	}
}

func TestClaudeInATerminalGetsMailWhenIdleAtAToolAndAtStop(t *testing.T) {
	r := claudeRig(t)
	terminal := r.claudeTerminal()
	wake := r.tellClaude("wake", claudeBlocks("tool"))
	r.awaitFile("tool.began")
	terminal.Shows("agent-hub: message from user")
	mid := r.tellClaude("mid", claudeNotes)
	r.Write("tool.go", "")
	r.claudeCompletes(wake, record.RouteWake)
	r.claudeCompletes(mid, record.RouteBoundary)
	r.Claude.Sees(claudeBriefing, mid, "recorded for the console")

	thinking := make(chan struct{})
	typed := r.Claude.Script("typed", mockmodel.Step{Text: "thought", Hold: thinking})
	terminal.Submit(typed)
	r.Claude.Sees(typed)
	late := r.Claude.Script("late", mockmodel.Say("read it"))
	r.Run("say", "@claude", "[STATUS] "+late)
	close(thinking)
	terminal.Shows("read it")
	r.claudeCompletes(late, record.RouteStop)

	failing := r.tellClaude("failing", mockmodel.Fail(400, "invalid_request_error", "scripted failure"))
	hubtest.Contains(t, r.claudeDelivery(failing, record.NeedsReview).Reason, "scripted failure")
	r.claudeCompletes(r.tellClaude("after"), record.RouteWake)
}

func TestClaudeIsWokenAfterEveryKindOfInterruption(t *testing.T) {
	r := claudeRig(t)
	terminal := r.claudeTerminal()
	interrupt := func(marker string, keys ...string) {
		t.Helper()
		terminal.Press(keys...)
		hubtest.Contains(t, r.claudeDelivery(marker, record.Completed).Reason, "interrupted")
	}
	atDialog := func(name string) string {
		t.Helper()
		marker := r.tellClaude(name, claudeRuns("touch "+name))
		terminal.Shows("Do you want")
		hubtest.Eventually(t, "status shows the prompt", func() bool { return strings.Contains(r.Peer("claude").Waiting, "Bash") })
		return marker
	}
	forever := mockmodel.Step{Text: "never", Hold: make(chan struct{})}

	typed := r.Claude.Script("typed", forever)
	terminal.Submit(typed)
	r.Claude.Sees(typed)
	terminal.Press("Escape")
	r.AwaitState("claude", record.Idle)
	terminal.Press("C-u")

	thinking := r.tellClaude("thinking", forever)
	r.Claude.Sees(thinking)
	interrupt(thinking, "Escape")

	working := r.tellClaude("working", claudeBlocks("tool"))
	r.awaitFile("tool.began")
	interrupt(working, "Escape")

	interrupt(atDialog("escaped"), "Escape")

	refused := atDialog("refused")
	r.Run("say", "@claude", "yes")
	r.claudeDelivery("yes", record.Queued)
	interrupt(refused, "Up", "Enter")
	r.claudeCompletes("yes", record.RouteWake)
	if r.Exists("escaped") || r.Exists("refused") {
		t.Error("a command ran that nobody approved")
	}
}

func TestClaudeKeepsItsBriefingAndItsMailAcrossClearCompactAndAClosedTerminal(t *testing.T) {
	r := claudeRig(t)
	terminal := r.claudeTerminal()
	r.AwaitState("claude", record.Idle)
	r.Run("task", "propose", "implement", "Paint the shed", "--owner", "claude")
	r.claudeCompletes("Paint the shed", record.RouteWake)

	terminal.Submit("/compact")
	terminal.Shows("Compacted")
	r.Claude.Sees(r.tellClaude("compacted"), claudeBriefing, "Paint the shed")
	r.AwaitSettled()

	terminal.Submit("/clear")
	hubtest.Eventually(t, "the screen is cleared", func() bool { return !strings.Contains(terminal.Screen(), "Compacted") })
	if r.Claude.Sees(r.tellClaude("cleared"), claudeBriefing, "Paint the shed").Contains("PLAY:compacted") {
		t.Error("the context was not cleared")
	}
	r.AwaitSettled()

	terminal.Close()
	r.AwaitState("claude", record.Offline)
	kept := r.tellClaude("kept")
	r.claudeTerminal()
	r.claudeCompletes(kept, record.RouteWake)
}

func TestClaudeOutlastsAKilledHub(t *testing.T) {
	for route, start := range map[record.Route]func(*Rig){
		record.RouteWake:   func(r *Rig) { r.claudeTerminal() },
		record.RoutePrompt: func(r *Rig) { r.Run("claude", "--headless", "--unattended") },
	} {
		t.Run(string(route), func(t *testing.T) {
			r := claudeRig(t)
			start(r)
			across := r.tellClaude("across", claudeBlocks("first"))
			r.awaitFile("first.began")
			r.Crash()
			r.Up().Write("first.go", "")
			r.claudeCompletes(across, route)

			unseen := r.tellClaude("unseen", claudeBlocks("second"), mockmodel.Say("finished unseen"))
			r.awaitFile("second.began")
			r.Crash()
			r.Write("second.go", "")
			hubtest.Eventually(t, "the turn is over", func() bool { return strings.Contains(r.claudeTranscripts(), "finished unseen") })
			r.Up()
			r.claudeCompletes(unseen, route)
			if request := r.Claude.Sees(r.tellClaude("next")); request.Count(across) != 1 || request.Count(unseen) != 1 {
				t.Error("a delivery was replayed")
			}
			r.AwaitSettled()
		})
	}
}

func TestHeadlessClaudeAnswersAndStopsWithItsDescendants(t *testing.T) {
	r := claudeRig(t)
	// Every generated command has to survive this path.
	odd := filepath.Join(t.TempDir(), `it's $HOME here`, "ahub")
	if err := errors.Join(os.Mkdir(filepath.Dir(odd), 0o755), os.Link(hubtest.Binary(), odd)); err != nil {
		t.Fatal(err)
	}
	const mine = `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"touch my-hook"}]}]}}`
	if result := r.Wait(r.Program(odd, "claude", "--headless", "--", "--settings", mine, "--allowedTools", "Bash(sh *)")); result.Status != 0 {
		t.Fatal(result.Stderr)
	}
	bob := r.Connect("bob")
	asked := r.Claude.Script("asked", claudeBlocks("tool"))
	bob.Call("hub_send", hubtest.Args{"text": "[IMPORTANT] " + asked, "to": []string{"claude"}})
	r.awaitFile("tool.began")
	mid := r.tellClaude("mid", claudeNotes, mockmodel.Say("my answer"))
	r.Write("tool.go", "")
	hubtest.Contains(t, bob.Call("hub_inbox", hubtest.Args{"wait_s": 30}), "my answer")
	r.claudeCompletes(asked, record.RoutePrompt)
	r.claudeCompletes(mid, record.RouteBoundary)
	r.Claude.Sees("recorded for the console")
	if !r.Exists("my-hook") {
		t.Error("the user's hook did not run")
	}

	failing := r.tellClaude("failing", mockmodel.Fail(400, "invalid_request_error", "scripted failure"))
	hubtest.Contains(t, r.claudeDelivery(failing, record.NeedsReview).Reason, "scripted failure")

	r.Write("daemon.sh", `setsid sh -c 'echo $$ > pid.new; mv pid.new pid; exec sleep 600' & sleep 600`)
	r.tellClaude("spawning", claudeRuns("sh daemon.sh"))
	r.awaitFile("pid")
	grandchild, _ := strconv.Atoi(strings.TrimSpace(r.Read("pid")))
	if !hubtest.Alive(grandchild) {
		t.Fatal("the grandchild never ran")
	}
	r.Run("stop", "claude")
	if hubtest.Alive(grandchild) {
		t.Error("the grandchild outlived its peer")
	}
}

func TestTheWatchdogInterruptsAHeadlessClaudeThatIsStuck(t *testing.T) {
	r := New(t, `{"watchdog_ms": 3000}`)
	r.Run("claude", "--headless")
	stuck := r.tellClaude("stuck", mockmodel.Step{Text: "never", Hold: make(chan struct{})})
	r.Claude.Sees(stuck)
	next := r.tellClaude("next")
	hubtest.Contains(t, r.claudeDelivery(stuck, record.NeedsReview).Reason, "watchdog")
	r.claudeCompletes(next, record.RoutePrompt)
}
