package attempt

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"

	"ahub/scenarios/cooperbench/gold"
	"ahub/scenarios/cooperbench/manifest"
	"ahub/scenarios/cooperbench/player"
)

const codexConfig = `model_provider = "replay"
model_providers.replay = {name = "replay", base_url = "%s/v1", env_key = "REPLAY_KEY", wire_api = "responses"}
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {daemon_auto_start = false, daemon_updates = false}
`

// startPlayers gives each client a replayed model, which serves until ctx ends.
func (d *driver) startPlayers(ctx context.Context) error {
	key, agents := d.job.Key, d.job.Key.Arm.Agents()
	var writing sync.Mutex
	for i, agent := range agents {
		part := player.Part{
			Agent: agent, Dir: Tree, Probe: d.probeCommand(), Features: map[int][]gold.Change{}, Writing: &writing,
			Random: rand.New(rand.NewPCG(d.job.Seed, uint64(key.Case)<<32|uint64(key.Repeat)<<1|uint64(i))),
		}
		for _, feature := range d.job.Features {
			part.Features[feature.ID] = feature.Gold
		}
		if key.Arm.Joint() && key.Arm != manifest.TurnFree {
			part.Partner = agents[1-i]
		}
		url := player.Start(ctx, part).URL
		if agent == manifest.Claude {
			d.env = append(d.env, "ANTHROPIC_BASE_URL="+url, "ANTHROPIC_AUTH_TOKEN=made-up",
				"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1")
			continue
		}
		d.env = append(d.env, "REPLAY_KEY=made-up")
		config, err := os.OpenFile(filepath.Join(d.job.Sessions[agent], "..", "config.toml"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(config, codexConfig, url)
		if err := errors.Join(err, config.Close()); err != nil {
			return err
		}
	}
	return nil
}
