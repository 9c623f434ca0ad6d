//go:build clients

package clients

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

// gatedCommand makes the file "running", and then waits for the file "go".
const gatedCommand = "touch running; until [ -e go ]; do sleep 0.05; done; echo ran-$((6*7))"

func (r *Rig) awaitGatedCommand() {
	r.t.Helper()
	hubtest.Eventually(r.t, "the command runs", func() bool { return r.Exists("running") })
}

// awaitSteer waits until Codex has been handed a delivery that is not yet in its context.
func (r *Rig) awaitSteer() {
	r.t.Helper()
	hubtest.Eventually(r.t, "a steer is on its way", func() bool { return r.Peer("codex").Unconfirmed == 1 })
}

func TestHeadlessCodexWorksAndTakesASteerAfterItsTool(t *testing.T) {
	for _, tools := range []CodexTools{CodeMode, DirectTools} {
		t.Run(string(tools), func(t *testing.T) {
			rig := New(t, "")
			rig.Run("codex", "--headless", "--", "-m", string(tools),
				"-c", `developer_instructions="from the command line"`, "-c", `shell_environment_policy.inherit="core"`)
			listener := rig.Connect("listener")
			rig.Run("say", "@codex", rig.Codex.Script("work",
				tools.Hub("hub_send", hubtest.Args{"text": "through the tool", "to": []string{"listener"}}),
				tools.Shell("echo peer=$AGENTHUB_PEER_ID; "+gatedCommand),
				mockmodel.Say("the last word")))
			rig.awaitGatedCommand()
			rig.Run("say", "@codex", "a change of plan")
			rig.awaitSteer()
			rig.Write("go", "")

			request := rig.Codex.Sees("a change of plan")
			hubtest.Contains(t, request.Body, "ran-42", "peer=codex", "from the command line", `"model":"`+string(tools))
			hubtest.Contains(t, request.Body, "hub_task_show") // only a tool's own definition names it
			hubtest.Contains(t, listener.Call("hub_inbox", nil), `from "codex"`, "through the tool")
			listener.Close()
			rig.AwaitSettled()
			rig.Start(rig.Command("tail")).Await("the last word")
		})
	}
}

func TestASteerKeepsTheResponseThatCodexIsReceiving(t *testing.T) {
	rig := New(t, "")
	release := make(chan struct{})
	rig.Run("codex", "--headless", "--", rig.Codex.Script("think", mockmodel.Step{Text: "a long thought", Hold: release}))
	rig.Codex.Sees("PLAY:think")
	rig.Run("say", "@codex", "meanwhile")
	rig.awaitSteer()
	close(release)
	hubtest.Contains(t, rig.Codex.Sees("meanwhile").Body, "a long thought")
	rig.AwaitSettled()
}

func TestHeadlessCodexAsksForWhatItsSandboxForbidsUnlessUnattended(t *testing.T) {
	for _, c := range []struct {
		name            string
		args            []string
		warning         string
		edits, escalate bool
	}{
		{name: "plain", warning: "does not trust this project"},
		{name: "sandbox", args: []string{"--", "-s", "workspace-write"}, edits: true},
		{name: "unattended", args: []string{"--unattended"}, warning: "without asking", edits: true, escalate: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			rig := New(t, "")
			rig.ConfigureCodex("") // the project is new to Codex
			config := filepath.Join(rig.Home, ".codex/config.toml")
			before, _ := os.ReadFile(config)
			hubtest.Contains(t, rig.Try(append([]string{"codex", "--headless"}, c.args...)...).Stderr, c.warning)
			rig.Run("say", "@codex", rig.Codex.Script("ask", CodeMode.AddFile("edited", "x"), CodeMode.Escalate("touch escalated")))
			if !c.edits {
				rig.permit("deny", "edited")
			}
			if !c.escalate {
				rig.permit("deny", "touch escalated")
			}
			rig.AwaitSettled()
			if rig.Exists("edited") != c.edits || rig.Exists("escalated") != c.escalate {
				t.Errorf("edited: %t, escalated: %t; want %t, %t", rig.Exists("edited"), rig.Exists("escalated"), c.edits, c.escalate)
			}
			if after, _ := os.ReadFile(config); string(after) != string(before) {
				t.Errorf("Codex's config.toml became:\n%s", after)
			}
		})
	}
}

func TestHeadlessCodexOutlivesTheHubAndEndsOnStop(t *testing.T) {
	rig := New(t, "")
	rig.Run("codex", "--headless")
	rig.Run("say", "@codex", rig.Codex.Script("work", CodeMode.Shell(gatedCommand), CodeMode.Hub("hub_send", hubtest.Args{"text": "[FYI] still here"})))
	rig.awaitGatedCommand()
	hubtest.Eventually(t, "the prompt is accepted", func() bool { return rig.Peer("codex").LiveAccepted == 1 })
	rig.Crash()
	rig.Up()
	rig.AwaitState("codex", record.Busy)
	rig.Write("go", "")
	rig.Codex.Sees("recorded for the console")
	rig.AwaitSettled()

	rig.Run("say", "@codex", rig.Codex.Script("hang", CodeMode.Shell("sleep 86399 & sleep 86399")))
	sleepers := func() (count int) {
		all, _ := process.Processes()
		for _, p := range all {
			if line, _ := p.Cmdline(); strings.HasPrefix(line, "sleep 86399") {
				count++
			}
		}
		return count
	}
	hubtest.Eventually(t, "the command has children", func() bool { return sleepers() == 2 })
	rig.Run("stop", "codex")
	if state, left := rig.Peer("codex").State, sleepers(); state != record.Offline || left > 0 {
		t.Fatalf("after stop, codex is %s and %d of its processes run", state, left)
	}

	rig.Run("codex", "--headless", "--", "resume", "--last", "once more")
	hubtest.Contains(t, rig.Codex.Sees("once more").Body, "ran-42")
}

func TestCodexHasTheHubsToolsUnderAwkwardPaths(t *testing.T) {
	rig := New(t, "")
	const awkward = `it's "a" $HOME`
	rig.Write(awkward+"/.agenthub/config.json", "{}")
	rig.Dir = filepath.Join(rig.Dir, awkward)
	binary := filepath.Join(rig.Dir, "ahub")
	if err := os.Link(hubtest.Binary(), binary); err != nil {
		t.Fatal(err)
	}
	prompt := rig.Codex.Script("claim", CodeMode.Hub("hub_task_propose", hubtest.Args{"title": "a claim", "owner": "tester"}))
	if result := rig.Wait(rig.Program(binary, "codex", "--as", "tester", "--headless", "--", prompt)); result.Status != 0 {
		t.Fatal(result.Stderr)
	}
	rig.Codex.Sees("in_progress, owner tester")
}
