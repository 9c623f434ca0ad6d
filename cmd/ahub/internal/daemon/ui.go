package daemon

import (
	"context"
	"net/http"
	"time"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/cmd/ahub/internal/ancestry"
	"ahub/cmd/ahub/internal/dashboard"
	"ahub/cmd/ahub/internal/web"
	"ahub/protocol/codec"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

const waitInterval = 100 * time.Millisecond

func (d *daemon) startWeb(settings config.Config) (warnings []string) {
	d.web, warnings = web.New(web.Options{
		Project: d.project, Store: d.commits, Budget: settings.Budget, Policy: d.routing.policy.Load, Do: d.Do,
		Dashboard: func() http.Handler { return dashboard.New(d) },
		Notify: func(text string) {
			d.host.Record(nil, []engine.Note{{Tag: "UI", Entry: control.Entry{At: d.host.Now(), Notice: text}}})
		},
	})
	return warnings
}

// Changed returns a channel that is closed at the next commit, event, notice or change of routing.
// Take it before reading.
func (d *daemon) Changed() <-chan struct{} { return d.commits.Changed() }

// EventFile returns the path of events.jsonl.
func (d *daemon) EventFile() string { return d.project.EventFile() }

// Do answers a command as the socket would answer the console, and asks again while it is told to wait.
func (d *daemon) Do(ctx context.Context, command control.Command) (codec.Raw, error) {
	return d.DoOnce(ctx, command, control.RequestID{})
}

// DoOnce is Do for a change that takes effect once for its id.
func (d *daemon) DoOnce(ctx context.Context, command control.Command, id control.RequestID) (codec.Raw, error) {
	c := newConnection(d, nil, ancestry.Client{})
	c.caller = msg.Caller{Role: control.RoleConsole, Peer: envelope.User}
	if refusal := c.permit(command); refusal != nil {
		return nil, refusal
	}
	c.execute(ctx, control.Request{ID: id}, command)
	for again := (<-chan time.Time)(nil); ; {
		select {
		case reply := <-c.outgoing:
			if reply.Error == nil {
				return reply.Result, nil
			}
			if reply.Error.Code != control.CodeWait {
				return nil, reply.Error
			}
			again = time.After(waitInterval)
		case <-again:
			c.execute(ctx, control.Request{ID: id}, command)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *connection) openUI(n uint64, ask control.OpenUI) {
	if access, err := c.daemon.web.Grant(ask); err != nil {
		c.refuse(n, control.Refusef("the dashboard cannot be opened: %v", err))
	} else {
		c.reply(n, access)
	}
}

func (c *connection) revokeUI(n uint64) {
	if err := c.daemon.web.Revoke(); err != nil {
		c.refuse(n, control.Errorf(control.CodeStorage, "access is revoked only until the hub restarts; try again: %v", err))
	} else {
		c.reply(n, control.Done{})
	}
}
