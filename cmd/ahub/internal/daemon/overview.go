package daemon

import (
	"context"

	"ahub/actors/engine"
	"ahub/actors/view"
	"ahub/cmd/ahub/internal/pace"
	"ahub/protocol/control"
)

func (c *connection) overview(ctx context.Context, n uint64, ask control.GetOverview) {
	d := c.daemon
	changed := d.Changed()
	var round uint64
	err := d.store.View(func(r engine.Reader) (err error) {
		round, err = view.Round(r)
		return err
	})
	if err == nil && round == ask.After {
		pace.AwaitChange(ctx, changed)
	}
	d.refreshRouting() // its patterns decide what is withheld
	var overview control.Overview
	err = d.store.View(func(r engine.Reader) (err error) {
		overview, err = view.Overview(r, d.host.Now(), d.routing.policy.Load(), d.budget, ask.Find)
		return err
	})
	if err != nil {
		c.refuse(n, control.Errorf(control.CodeStorage, "the store cannot be read: %v", err))
		return
	}
	d.describeProcess(&overview.Status)
	c.reply(n, overview)
	d.trimmer.touch()
}
