package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"

	"ahub/scenarios/cooperbench/ledger"
	"ahub/scenarios/cooperbench/report"
	"ahub/scenarios/cooperbench/study"
)

type poolFlags struct {
	Dirs []string `name:"run" required:"" sep:"none" placeholder:"DIR" help:"A run directory. Give it once for each that is to be pooled."`
	Plan string   `placeholder:"NAME" help:"List as missing all that this plan of the manifest has and no run attempted."`
	JSON bool     `help:"Print JSON."`
}

func (f poolFlags) build(ctx context.Context) (*ledger.Ledger, error) {
	var runs []*study.Study
	for _, dir := range f.Dirs {
		s, err := study.Open(dir)
		if err != nil {
			return nil, err
		}
		runs = append(runs, s)
	}
	return ledger.Build(ctx, runs, f.Plan)
}

func (f poolFlags) print(l *ledger.Ledger, tables []report.Table) error {
	if !f.JSON {
		return report.Write(os.Stdout, report.Heading(l), append(tables, report.Unavailable(l)...)...)
	}
	data, err := study.JSON(l)
	if err == nil {
		_, err = os.Stdout.Write(data)
	}
	return err
}

type ledgerCmd struct{ poolFlags }

func (c *ledgerCmd) Run(ctx context.Context) error {
	l, err := c.build(ctx)
	if err != nil {
		return err
	}
	path := filepath.Join(c.Dirs[0], "ledger.json")
	if _, err := study.WriteJSON(path, l); err != nil {
		return err
	}
	if err = c.print(l, report.Full(l)); !c.JSON {
		say("\n%s has each attempt, and what each measure covers. It quotes the agents' code; publish `cooperbench report` instead.", path)
	}
	return err
}

type reportCmd struct {
	poolFlags
	HTML string `type:"path" placeholder:"FILE" help:"Also write a page with plots."`
}

func (c *reportCmd) Run(ctx context.Context) error {
	l, err := c.build(ctx)
	if err != nil {
		return err
	}
	l.Redact()
	if c.HTML != "" {
		var page bytes.Buffer
		if err := errors.Join(report.Page(&page, l), os.WriteFile(c.HTML, page.Bytes(), 0o644)); err != nil {
			return err
		}
	}
	return c.print(l, report.Brief(l))
}
