package claude

import (
	"context"
	"os"

	"github.com/google/renameio/v2"
	"golang.org/x/term"

	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/protocol/codec"
	"ahub/protocol/config"
	"ahub/protocol/record"
)

// Agent returns Claude Code, ready to launch. It fails on arguments that the hub cannot work with.
func Agent(flags launch.Flags, cfg config.Claude) (launch.Agent, error) {
	user := userArgs(flags.Passed())
	if err := user.check(flags.Headless); err != nil {
		return launch.Agent{}, err
	}
	_, given := user.swapSettings("")
	var merged settings
	if given != "" {
		var err error
		if merged, err = readSettings(given); err != nil {
			return launch.Agent{}, err
		}
	}
	// A Claude that only prints would wait for the waiter to end.
	interactive := !flags.Headless && user.find("-p", "--print") == "" && term.IsTerminal(int(os.Stdout.Fd()))
	how := mode{headless: flags.Headless, unattended: flags.Unattended, channel: interactive && cfg.Delivery == config.DeliverByChannel}
	how.wakes = interactive && !how.channel
	return launch.Agent{
		Kind: record.KindClaude, Channel: how.channel,
		Run: func(ctx context.Context, session *launch.Session) error { return run(ctx, session, how, user, merged) },
	}, nil
}

func run(ctx context.Context, session *launch.Session, how mode, user userArgs, merged settings) error {
	// A private file, since the user's settings may hold secrets and anybody can read a command line.
	path := session.Project.StateFile("claude-settings-" + string(session.Hub.Peer()) + ".json")
	if err := merged.addHub(session.Binary, how); err != nil {
		return err
	}
	data, err := codec.Marshal(merged)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(path, data, 0o600); err != nil {
		return err
	}
	defer os.Remove(path)

	user, _ = user.swapSettings(path)
	line, err := commandLine(session.Binary, path, how, user)
	if err != nil {
		return err
	}
	if how.headless {
		return runHeadless(ctx, session, line)
	}
	process, err := session.Start(launch.Command{Args: line, Terminal: true})
	if err != nil {
		return err
	}
	return process.Wait(ctx)
}
