// Package local is the local worker: a tool loop on the configured endpoint.
package local

import (
	"context"
	"os"
	"time"

	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/endpoint"
	"ahub/cmd/ahub/internal/locate"
	"ahub/cmd/ahub/internal/project"
	"ahub/cmd/ahub/internal/sandbox"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

const maxHeartbeat = 15 * time.Second

type worker struct {
	session   *launch.Session
	hub       *client.Client
	endpoint  *endpoint.Endpoint
	tools     *toolbox
	maxSteps  int
	heartbeat time.Duration

	history history
	outage  outage
}

// Agent returns the worker of a project with these settings, or says what they lack.
func Agent(p project.Project, settings config.Config) (launch.Agent, error) {
	model, err := endpoint.New(p, settings.Endpoint)
	if err != nil {
		return launch.Agent{}, err
	}
	w := &worker{endpoint: model, maxSteps: settings.Local.MaxSteps, heartbeat: maxHeartbeat}
	if settings.WatchdogMs > 0 {
		w.heartbeat = min(maxHeartbeat, time.Duration(settings.WatchdogMs)*time.Millisecond/4)
	}
	run := func(ctx context.Context, session *launch.Session) error { return w.run(ctx, session, settings) }
	return launch.Agent{Kind: record.KindLocal, OnPremises: settings.Endpoint.MaySeePII(), Run: run}, nil
}

func (w *worker) run(ctx context.Context, session *launch.Session, settings config.Config) error {
	root, err := os.OpenRoot(session.Project.WorkTree())
	if err != nil {
		return err
	}
	defer root.Close()
	// The sandbox freezes only what exists, and a command must not give a linked worktree a hub and settings of its own.
	if err := root.MkdirAll(locate.ConfigDir, 0o755); err != nil {
		return err
	}
	policy := policyOf(session.Project, settings)
	w.session, w.hub = session, session.Hub
	w.tools = &toolbox{session: session, guard: guard{root: root, deny: policy.Deny, secret: policy.Secret}}

	var warnings []string
	if w.tools.sandbox, err = sandbox.Open(ctx, policy); err != nil {
		warnings = append(warnings, "the worker has no bash and no git: "+err.Error())
	} else {
		defer w.tools.sandbox.Close()
	}
	if _, err := w.endpoint.Find(ctx); err != nil {
		warnings = append(warnings, err.Error()+"; the worker's mail waits until it answers")
	}
	session.Ready(warnings...)
	return w.serve(ctx)
}

func policyOf(p project.Project, settings config.Config) sandbox.Policy {
	policy := sandbox.Policy{Root: p.WorkTree(), Hub: p.Root, Deny: settings.Local.Deny, Network: settings.Local.BashNetwork == config.DirectNetwork}
	for _, dir := range settings.Local.ReadAllow {
		policy.Readable = append(policy.Readable, p.Path(dir))
	}
	for _, file := range []string{settings.Endpoint.APIKeyFile, settings.Endpoint.CFClientIDFile, settings.Endpoint.CFClientSecretFile} {
		if file != "" {
			policy.Secret = append(policy.Secret, p.Path(file))
		}
	}
	return policy
}

func (w *worker) serve(ctx context.Context) error {
	for {
		taken, err := inOrder(ctx, w.hub, control.Take{Route: record.RoutePrompt})
		if err == nil && taken.Delivery != nil {
			err = w.work(ctx, taken.Delivery)
		}
		if err != nil {
			return err
		}
	}
}

// inOrder asks the hub once it has heard every report, and outlasts its restarts.
func inOrder[R control.Result](ctx context.Context, hub *client.Client, command control.For[R]) (R, error) {
	if err := hub.Flush(ctx); err != nil {
		var none R
		return none, err
	}
	return client.Await(ctx, hub, command)
}
