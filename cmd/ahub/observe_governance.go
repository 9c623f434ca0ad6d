package main

import (
	"context"
	"errors"
	"time"

	"github.com/shirou/gopsutil/v4/mem"

	"ahub/cmd/ahub/internal/observe/meters"
	"ahub/protocol/control"
	"ahub/protocol/observation/governance"
	"ahub/protocol/shape"
)

const hubPatience = 10 * time.Second

type observeGovernanceCmd struct {
	Host governance.Label `default:"local" placeholder:"LABEL" help:"What the document calls this host."`
}

func (*observeGovernanceCmd) Help() string {
	return "Example:\n  ahub observe governance | jq .transportAvailability"
}

func (c *observeGovernanceCmd) Validate() error {
	if !shape.Allows(c.Host) {
		return errors.New("--host must have 1 to 256 characters, and no control character")
	}
	return nil
}

func (c *observeGovernanceCmd) Run(ctx context.Context, g *globals) error {
	p, err := g.project()
	if err != nil {
		return misuse{err}
	}
	settings, _, err := p.LoadConfig()
	if err != nil {
		return misuse{err}
	}
	evidence := meters.Evidence{Budget: settings.Budget, Host: c.Host}
	asking, cancel := context.WithTimeout(ctx, hubPatience)
	defer cancel()
	evidence.Hub, evidence.HubErr = ask(asking, g, control.ShowAdmission{Since: now().Add(-meters.RefusalValidity)})
	if refusal, is := errors.AsType[*control.Error](evidence.HubErr); is && refusal.Code == control.CodeForbidden {
		return refusal
	} else if evidence.HubErr != nil {
		warn("the hub did not answer, so quotas, refusals and transports are unread; `ahub status` says why")
	}
	evidence.Memory, evidence.MemoryErr = mem.VirtualMemoryWithContext(ctx)
	snapshot := evidence.Snapshot(now())
	return finishObserving(snapshot, governance.Write, snapshot.Complete)
}
