package main

import (
	"cmp"
	"context"

	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/control"
)

type faultCmd struct {
	List  faultListCmd  `cmd:"" default:"withargs" help:"List the failpoints and their terms."`
	Set   faultSetCmd   `cmd:"" help:"Arm a failpoint with an error, a delay or a crash."`
	Clear faultClearCmd `cmd:"" help:"Disarm a failpoint, or all."`
}

type faultListCmd struct{ format }

func (*faultListCmd) Help() string {
	return "The hub must have been started with 'ahub up --failpoints'.\n\nExamples:\n  ahub fault list\n  ahub fault list --json"
}

func (c *faultListCmd) Run(ctx context.Context, g *globals) error {
	list, err := ask(ctx, g, control.ListFaults{})
	if err != nil {
		return err
	}
	return show(c.format, list.Points, func() string { return console.Failpoints(list.Points) })
}

type faultSetCmd struct {
	format
	Name string `arg:"" help:"A failpoint, as ahub fault list names it."`
	Term string `arg:"" help:"What happens there."`
}

func (*faultSetCmd) Help() string {
	return `A term is steps joined by '->'. return("crash") kills the hub, any other return is an error, sleep(MS)
is a delay and off does nothing. 'N*' limits a step to N times, and 'P%' gives it that chance.

Examples:
  ahub fault set commit/before '3*return("full")'
  ahub fault set handover/before '10%sleep(200)'
  ahub fault set commit/after '5*off->return("crash")'`
}

func (c *faultSetCmd) Run(ctx context.Context, g *globals) error {
	list, err := ask(ctx, g, control.SetFault{Name: c.Name, Term: c.Term})
	if err != nil {
		return err
	}
	return show(c.format, list.Points, func() string { return "Armed " + c.Name + " with " + c.Term + ".\n" })
}

type faultClearCmd struct {
	format
	Name string `arg:"" optional:"" help:"A failpoint. Without one, all are cleared."`
}

func (*faultClearCmd) Help() string {
	return "A delay that is under way ends at once.\n\nExamples:\n  ahub fault clear commit/before\n  ahub fault clear"
}

func (c *faultClearCmd) Run(ctx context.Context, g *globals) error {
	list, err := ask(ctx, g, control.ClearFault{Name: c.Name})
	if err != nil {
		return err
	}
	return show(c.format, list.Points, func() string { return "Cleared " + cmp.Or(c.Name, "every failpoint") + ".\n" })
}
