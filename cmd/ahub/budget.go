package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/spelling"
)

type budgetCmd struct {
	Show      budgetShowCmd   `cmd:"" default:"withargs" help:"Show the quotas and the execution budgets."`
	Set       budgetSetCmd    `cmd:"" help:"Give a reading of a peer's quota by hand."`
	Resume    budgetResumeCmd `cmd:"" help:"End a quota pause, until the window resets."`
	Execution struct {
		Configure budgetConfigureCmd `cmd:"" help:"Set an execution budget from a JSON file."`
		Status    budgetStatusCmd    `cmd:"" help:"Show what is left of the execution budgets."`
		Disable   budgetDisableCmd   `cmd:"" help:"Stop an execution budget from applying."`
	} `cmd:"" help:"Bound the calls of Pi and the local worker."`
}

type budgetShowCmd struct{ format }

func (c *budgetShowCmd) Run(ctx context.Context, g *globals) error {
	budgets, err := ask(ctx, g, control.ListBudgets{})
	if err != nil {
		return err
	}
	return show(c.format, budgets, func() string {
		return console.Quotas(budgets.Quotas, envelope.At(time.Now())) + "\n" + console.ExecutionBudgets(budgets.Execution)
	})
}

type budgetSetCmd struct {
	onePeer
	Used     share         `arg:"" help:"How much is used: 0 to 1, or a percentage such as 95%."`
	ResetsIn time.Duration `placeholder:"TIME" help:"When the window resets, such as 30m. By default a whole window from now."`
	Window   string        `default:"5h" enum:"5h,week" help:"5h or week."`
}

func (*budgetSetCmd) Help() string { return "Example:\n  ahub budget set codex 0.95 --resets-in 2h" }

type share float64

func (s *share) UnmarshalText(text []byte) error {
	number, percent := strings.CutSuffix(string(text), "%")
	used, err := strconv.ParseFloat(number, 64)
	if percent {
		used /= 100
	}
	if within := used >= 0 && used <= 1; err != nil || !within {
		return fmt.Errorf("%q is no share; write one from 0 to 1, such as 0.95, or 95%%", text)
	}
	*s = share(used)
	return nil
}

func (c *budgetSetCmd) Run(ctx context.Context, g *globals) error {
	window := record.Window{ID: record.WindowID(c.Window), Used: float64(c.Used)}
	if c.ResetsIn < 0 {
		return fmt.Errorf("--resets-in %v is in the past; give a time like 30m", c.ResetsIn)
	} else if c.ResetsIn > 0 {
		window.ResetsAt = envelope.At(time.Now().Add(c.ResetsIn))
	}
	return c.apply(ctx, g, control.ReportQuota{Peer: c.Peer.id(), Windows: []record.Window{window}},
		fmt.Sprintf("has used %.0f%% of its %s window; `ahub budget` shows what follows", 100*window.Used, window.ID))
}

type budgetResumeCmd struct{ onePeer }

func (c *budgetResumeCmd) Run(ctx context.Context, g *globals) error {
	return c.apply(ctx, g, control.ResumeQuota{Peer: c.Peer.id()}, "is resumed; the windows that paused it cannot do so again until they reset")
}

type budgetConfigureCmd struct {
	File string `arg:"" help:"The budget, or - for standard input."`
}

func (*budgetConfigureCmd) Help() string {
	return `Giving an id again changes its limits and peers, and keeps what it has used.

Example:
  echo '{"id": "run:1", "kind": "run", "peers": ["pi", "local"], "limits": {"model_calls": 40}}' |
    ahub budget execution configure -`
}

func (c *budgetConfigureCmd) Run(ctx context.Context, g *globals) (err error) {
	file := os.Stdin
	if c.File != "-" {
		if file, err = os.Open(c.File); err != nil {
			return fmt.Errorf("%w; name a JSON file with the budget", err)
		}
		defer file.Close()
	}
	data, err := io.ReadAll(io.LimitReader(file, spelling.MaxFileBytes+1))
	if err != nil {
		return fmt.Errorf("%w; name a JSON file with the budget", err)
	}
	terms, err := config.ParseBudget(config.File{Name: file.Name(), Data: data})
	if err == nil {
		_, err = ask(ctx, g, control.ConfigureBudget{BudgetTerms: terms})
	}
	if err != nil {
		return err
	}
	return (&budgetStatusCmd{ID: terms.ID}).Run(ctx, g)
}

type budgetStatusCmd struct {
	format
	ID string `arg:"" optional:"" help:"Only this budget."`
}

func (c *budgetStatusCmd) Run(ctx context.Context, g *globals) error {
	budgets, err := ask(ctx, g, control.ListBudgets{})
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(budgets.Execution, func(b control.BudgetStatus) bool { return c.ID != "" && b.ID != c.ID })
	if c.ID != "" && len(chosen) == 0 {
		return control.UnknownBudget(c.ID)
	}
	return show(c.format, chosen, func() string { return console.ExecutionBudgets(chosen) })
}

type budgetDisableCmd struct {
	ID string `arg:"" help:"A budget from ahub budget execution status."`
}

func (c *budgetDisableCmd) Run(ctx context.Context, g *globals) error {
	if _, err := ask(ctx, g, control.DisableBudget{ID: c.ID}); err != nil {
		return err
	}
	return emit(console.Line(c.ID) + " is disabled\n")
}
