package daemon

import (
	"ahub/cmd/ahub/internal/endpoint"
	"ahub/protocol/config"
)

// useEndpoint gives the jobs a model, if the settings have one for them. The hub works without.
func (d *daemon) useEndpoint(settings config.Config) (warnings []string) {
	if !settings.Inference.Enabled || len(settings.Endpoint.URLs) == 0 {
		return nil
	}
	var err error
	if d.host.jobs.Endpoint, err = endpoint.New(d.project, settings.Endpoint); err != nil {
		return []string{"there will be no digests or triage: " + err.Error()}
	}
	return nil
}
