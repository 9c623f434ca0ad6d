// Package pi runs Pi as a peer. An embedded extension passes Pi's events to the launcher, in the
// terminal UI and in RPC mode alike, and the launcher translates them for the hub.
package pi

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/cmd/ahub/internal/daemon"
	"ahub/protocol/config"
	"ahub/protocol/record"
)

//go:embed extension
var extension embed.FS

// Agent returns Pi as flags and cfg describe it, or says why it could not be a peer so.
func Agent(flags launch.Flags, cfg config.Config) (launch.Agent, error) {
	if len(cfg.Pi.Cmd) == 0 {
		return launch.Agent{}, errors.New(`pi.cmd is empty; remove it from the config, or name a command such as ["pi"]`)
	}
	for _, arg := range flags.Passed() {
		if arg == "--mode" || arg == "--print" || arg == "-p" {
			return launch.Agent{}, fmt.Errorf("a Pi started with %s takes no mail; leave it out, and use `ahub pi --headless` for one without a terminal", arg)
		}
	}
	run := func(ctx context.Context, session *launch.Session) error { return run(ctx, session, cfg) }
	return launch.Agent{Kind: record.KindPi, Program: cfg.Pi.Cmd[0], Run: run}, nil
}

func run(ctx context.Context, session *launch.Session, cfg config.Config) error {
	dir, err := daemon.MakeSocketDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	files, err := fs.Sub(extension, "extension")
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err != nil {
		return err
	}
	socket, err := new(net.ListenConfig).Listen(ctx, "unix", filepath.Join(dir, "pi.sock"))
	if err != nil {
		return err
	}
	a := newAdapter(session, cfg)
	defer a.close()
	server := &http.Server{Handler: a.routes()}
	defer server.Close()
	go server.Serve(socket) //nolint:errcheck // it ends with Close
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go a.followLink(ctx)

	args := slices.Concat(cfg.Pi.Cmd, []string{"--extension", filepath.Join(dir, "agent-hub.ts")}, session.Args)
	if session.Resumed != "" {
		args = append(args, "--session", session.Resumed)
	}
	if session.Headless {
		return runRPC(ctx, session, args)
	}
	ui, err := session.Start(launch.Command{Args: args, Terminal: true})
	if err != nil {
		return err
	}
	return ui.Wait(ctx)
}
