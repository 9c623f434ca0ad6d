package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ahub/cmd/ahub/internal/history"
	"ahub/cmd/ahub/internal/observe/accounts"
	"ahub/cmd/ahub/internal/project"
	"ahub/cmd/ahub/internal/seat"
	"ahub/protocol/observation/usage"
	"ahub/protocol/shape"
)

type observeUsageCmd struct {
	Since      string            `default:"7d" placeholder:"WHEN" help:"Leave out what is older: a span such as 24h, or a date. By default 7d."`
	CodexHome  []string          `sep:"none" placeholder:"DIR" help:"Also read every session in this home of Codex."`
	ClaudeHome []string          `sep:"none" placeholder:"DIR" help:"Also read every session in this home of Claude Code."`
	Account    map[string]string `mapsep:"none" placeholder:"WHO=NAME" help:"Name the account of a vendor, a peer or one of those homes. Unattributed use needs it."`
	Key        string            `type:"path" placeholder:"FILE" help:"The private key of the references, created if it is missing. By default .agenthub/state/usage.key."`
	Seat       shape.Ident       `placeholder:"ALIAS" help:"What every session's seat is called. By default its peer's name."`
	Label      shape.Ident       `default:"project" placeholder:"ALIAS" help:"What the project's directory is called."`
}

func (*observeUsageCmd) Help() string {
	return `Without a home it reads only the sessions of this project's peers. It needs no running hub.

Examples:
  ahub observe usage --since 24h
  ahub observe usage --codex-home ~/.codex --account codex=work --key ~/team-usage.key`
}

func (c *observeUsageCmd) Run(ctx context.Context, g *globals) error {
	scope, err := c.scope(g)
	if err != nil {
		return misuse{err}
	}
	envelope, err := accounts.Observe(ctx, scope)
	if err != nil {
		return err
	}
	return finishObserving(envelope, usage.Write, accounts.Complete(envelope))
}

func (c *observeUsageCmd) scope(g *globals) (scope accounts.Scope, err error) {
	scope = accounts.Scope{Accounts: c.Account, Seat: c.Seat, Label: c.Label}
	if scope.Project, err = g.project(); err != nil {
		return scope, err
	}
	if scope.Since, err = history.ParseSince(c.Since, time.Now()); err != nil {
		return scope, fmt.Errorf("--since: %w", err)
	} else if scope.Since.After(time.Now()) {
		return scope, errors.New("--since is in the future; give a span such as 24h")
	}
	homes := map[usage.Vendor][]string{usage.Codex: c.CodexHome, usage.Claude: c.ClaudeHome}
	for _, vendor := range []usage.Vendor{usage.Codex, usage.Claude} {
		for _, home := range homes[vendor] {
			store, err := accounts.OpenStore(vendor, home)
			if err != nil {
				return scope, err
			}
			scope.Stores = append(scope.Stores, store)
		}
	}
	if err := cmp.Or(requireIdent("--seat", cmp.Or(c.Seat, "any")), requireIdent("--label", c.Label), c.checkAccounts(scope.Project)); err != nil {
		return scope, err
	}
	if c.Key == "" {
		if err := scope.Project.MakeStateDir(); err != nil {
			return scope, fmt.Errorf("the project has no place for a key: %w; name a file with --key", project.Pathless(err))
		}
	}
	scope.Key, err = accounts.LoadKey(cmp.Or(c.Key, scope.Project.StateFile("usage.key")))
	return scope, err
}

// checkAccounts refuses a misspelt owner, whose readings would silently go to another account.
func (c *observeUsageCmd) checkAccounts(p project.Project) error {
	owners := slices.Concat([]string{string(usage.Codex), string(usage.Claude)}, c.CodexHome, c.ClaudeHome)
	launches, _ := seat.NewShelf(p).List() // damage shows in the coverage
	for _, launch := range launches {
		owners = append(owners, string(launch.Peer))
	}
	for owner, name := range c.Account {
		if name == "" || !slices.Contains(owners, owner) {
			return errors.New("--account takes WHO=NAME, where WHO is codex, claude, a peer that has run here, or a home as it is written in its own flag")
		}
	}
	return nil
}
