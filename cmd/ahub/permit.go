package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/spelling"
)

type permitCmd struct {
	format
	ID     string `arg:"" optional:"" help:"An approval from ahub tail or ahub status."`
	Option string `arg:"" optional:"" help:"allow, always or deny."`
}

func (*permitCmd) Help() string {
	return `With no option it shows all that would run, and with no id it lists what waits.

Examples:
  ahub permit
  ahub permit 3fa85f64
  ahub permit 3fa85f64 allow`
}

var choiceWords = map[string]record.ChoiceKind{
	"allow": record.AllowOnce, "always": record.AllowAlways, "deny": record.RejectOnce,
	"allowonce": record.AllowOnce, "allowalways": record.AllowAlways, "rejectonce": record.RejectOnce,
}

func (c *permitCmd) Run(ctx context.Context, g *globals) error {
	if c.Option == "" {
		return c.list(ctx, g)
	}
	choice, known := choiceWords[spelling.Fold(c.Option)]
	if !known {
		return fmt.Errorf("there is no option %q; choose allow, always or deny", envelope.Clip(c.Option, 40))
	}
	answered, err := ask(ctx, g, control.Permit{ID: c.ID, Choice: choice})
	if err != nil {
		return err
	}
	return show(c.format, answered, func() string {
		verb := "may not"
		if choice.Allows() {
			verb = "may"
		}
		return console.Line(fmt.Sprintf("%s %s use %s (%s)", answered.Peer, verb, answered.Tool, choice)) + "\n"
	})
}

func (c *permitCmd) list(ctx context.Context, g *globals) error {
	open, err := ask(ctx, g, control.ListApprovals{})
	if err != nil {
		return err
	}
	now := envelope.At(time.Now())
	if c.ID == "" {
		for i, request := range open.Approvals {
			open.Approvals[i] = *request.Public()
		}
		return show(c.format, open.Approvals, func() string { return console.Approvals(open.Approvals, now) })
	}
	at := slices.IndexFunc(open.Approvals, func(p record.Permission) bool { return strings.EqualFold(p.ID, c.ID) })
	if at < 0 {
		return control.UnknownApproval(c.ID)
	}
	return show(c.format, open.Approvals[at], func() string { return console.WholeApproval(open.Approvals[at], now) })
}
