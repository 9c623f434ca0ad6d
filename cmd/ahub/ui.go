package main

import (
	"context"
	"os/exec"
	"runtime"
	"syscall"

	"ahub/protocol/control"
)

type uiCmd struct {
	NoOpen bool `help:"Print the link, and open no browser." xor:"mode"`
	Token  bool `help:"Print the origin and a new token as JSON, for a program." xor:"mode"`
	Revoke bool `help:"Sign out every page, and end every token." xor:"mode"`
}

func (uiCmd) Help() string {
	return `The link works once, within a minute. A page or a token can do all that you can, approving
included, and stays valid when the hub restarts.

Examples:
  ahub ui
  ahub ui --token`
}

func (c uiCmd) Run(ctx context.Context, g *globals) error {
	if c.Revoke {
		if _, err := ask(ctx, g, control.RevokeUI{}); err != nil {
			return err
		}
		return emit("Every page is signed out, and every token has ended.\n")
	}
	access, err := ask(ctx, g, control.OpenUI{Token: c.Token, Page: !c.Token && !c.NoOpen})
	switch {
	case err != nil:
		return err
	case c.Token:
		return show(format{JSON: true}, access, nil)
	}
	return offerLink(ctx, access)
}

// offerLink prints the dashboard's link, and opens it if it comes with a page for a browser.
func offerLink(ctx context.Context, access control.UIAccess) error {
	if access.Page != "" {
		if err := openBrowser(ctx, access.Page); err != nil {
			warn("no browser was opened, so open the link yourself, within a minute: " + err.Error())
		}
	}
	return emit(access.URL + "\n")
}

// openBrowser does not wait, since the opener may last as long as the browser.
func openBrowser(ctx context.Context, page string) error {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	cmd := exec.CommandContext(context.WithoutCancel(ctx), opener, page)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}
