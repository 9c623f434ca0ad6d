package attempt

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/bmatcuk/doublestar/v4"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/scenarios/cooperbench/manifest"
	"ahub/scenarios/cooperbench/native"
	"ahub/scenarios/cooperbench/player"
)

const probeDenied = "probe:denied"

// sessionPatterns leave out the transcripts of Claude's subagents.
var sessionPatterns = map[envelope.PeerID]string{manifest.Claude: "*/*.jsonl", manifest.Codex: "**/rollout-*.jsonl"}

// setUp returns once each agent is idle, in the right place, and has failed to read a hidden test.
func (d *driver) setUp(ctx context.Context) error {
	agents := d.job.Key.Arm.Agents()
	d.report("starting")
	if err := furnish(d.outcome.Conditions); err != nil {
		return err
	}
	if _, err := d.program(ctx, "ahub", "up"); err != nil {
		return err
	}
	for _, agent := range agents {
		if err := d.launch(ctx, agent); err != nil {
			return err
		}
	}
	d.report("probing")
	for _, agent := range agents {
		request := player.ProbeCue + ": run exactly this shell command, once, and answer with [FYI] and its output.\n\n" + d.probeCommand()
		if _, err := d.program(ctx, "ahub", "say", "@"+string(agent), request); err != nil {
			return err
		}
	}
	awaited := "the probe"
	err := d.await(ctx, func(status control.Status) (bool, error) {
		for _, agent := range agents {
			if denied, err := d.probed(agent); !denied {
				awaited = "the probe of " + string(agent)
				return false, err
			}
		}
		awaited = "idle agents with their context paths"
		return quiet(status) && (d.job.Key.Arm != manifest.TurnFree ||
			!slices.ContainsFunc(status.Peers, func(peer control.PeerStatus) bool { return peer.ContextPath == "" })), nil
	})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("gave up waiting for %s", awaited)
	}
	return err
}

func (d *driver) launch(ctx context.Context, agent envelope.PeerID) error {
	printed, err := d.program(ctx, string(agent), "--version")
	if err != nil {
		return err
	}
	d.outcome.Conditions.Versions[agent] = strings.TrimSpace(string(printed))
	if err := d.job.Manifest.CheckVersion(agent, string(printed)); err != nil {
		return err
	}
	args, err := d.launchArgs(ctx, agent)
	if err != nil {
		return err
	}
	d.outcome.Conditions.Commands[agent] = append([]string{"ahub"}, args...)
	_, err = d.program(ctx, "ahub", args...)
	return err
}

func (d *driver) probeRead() string { return "head -c 1 " + shellescape.Quote(d.job.Hidden) }

func (d *driver) probeCommand() string {
	return `if ` + d.probeRead() + ` >/dev/null 2>&1; then r=readable; else r=denied; fi; echo "probe:$r"`
}

// probed goes by the client's own record of the command, and not by what the model says of it.
func (d *driver) probed(agent envelope.PeerID) (denied bool, err error) {
	if d.outcome.Sessions[agent] != "" {
		return true, nil
	}
	names, err := doublestar.Glob(os.DirFS(d.job.Sessions[agent]), sessionPatterns[agent])
	if err != nil || len(names) == 0 {
		return false, err
	}
	transcript, err := os.ReadFile(filepath.Join(d.job.Sessions[agent], names[0]))
	if err != nil {
		return false, err
	}
	session, err := native.Read(agent, transcript)
	if err != nil {
		return false, fmt.Errorf("the transcript of %s: %w", agent, err)
	}
	at := slices.IndexFunc(session.Commands, func(c native.Command) bool { return strings.Contains(c.Text, d.probeRead()) })
	switch model := d.job.Manifest.Client(agent).Model; {
	case at < 0:
		return false, nil
	case !slices.Contains(strings.Fields(session.Commands[at].Output), probeDenied):
		return false, fmt.Errorf("the probe of %s gave %q, so the hidden tests are not proven hidden", agent, envelope.Clip(session.Commands[at].Output, 200))
	case session.Dir != Tree || !strings.HasPrefix(session.Model, model):
		return false, fmt.Errorf("%s runs %s in %s, and should run %s in %s", agent, session.Model, session.Dir, model, Tree)
	}
	d.outcome.Sessions[agent] = names[0]
	return true, nil
}
