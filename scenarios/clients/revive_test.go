//go:build clients

package clients

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

const autoResume = `{"recovery": {"auto_resume_after_crash": true}}`

// killRunner kills the background ahub with these arguments. The PID namespace holds only this run's processes.
func (r *Rig) killRunner(args []string) {
	r.t.Helper()
	all, _ := process.Processes()
	for _, p := range all {
		if line, _ := p.CmdlineSlice(); len(line) > 1 && slices.Equal(line[1:], args) {
			children, _ := p.Children()
			_ = p.Kill()
			hubtest.Eventually(r.t, "the runner and its keeper are dead", func() bool {
				return !slices.ContainsFunc(append(children, p), func(p *process.Process) bool { return hubtest.Alive(int(p.Pid)) })
			})
			return
		}
	}
	r.t.Fatalf("no runner has the arguments %q", args)
}

func TestClaudeAndCodexResumeTheirSessionsAfterACrash(t *testing.T) {
	r := New(t, autoResume)
	models := map[string]Model{"claude": r.Claude, "codex": r.Codex}
	for peer, model := range models {
		r.Run(peer, "--headless")
		r.Run("say", "@"+peer, model.Script("before", mockmodel.Say("The word is marzipan.")))
	}
	r.AwaitSettled()
	r.Crash()
	for peer := range models {
		r.killRunner([]string{peer, "--headless"})
	}
	r.Up()
	for peer, model := range models {
		r.Run("say", "@"+peer, "What was the word?")
		model.Sees("The word is marzipan.", "What was the word?")
	}
}

func TestTheHubStartsAPiUnlessOneIsRunning(t *testing.T) {
	r := New(t, "")
	model := r.UsePi()
	r.Write(".agenthub/config.local.json", `{"pi": {"auto_start": true}}`)
	r.Up()
	hubtest.Eventually(t, "Pi has started", func() bool { return strings.Contains(r.Run("logs"), "pi.auto_start: pi is attached") })
	r.Crash()
	r.Up()
	// The answer takes longer than the hub waits for a Pi to reconnect.
	r.Run("say", "@pi", model.Script("slow", mockmodel.Step{Text: "Still the same.", Delay: 2 * time.Second}))
	r.AwaitSettled()
	if peers := r.Status().Peers; len(peers) != 1 {
		t.Errorf("the peers are %+v", peers)
	}
}
