package claude

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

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
	// Private files, since the user's settings may hold secrets and anybody can read a command line.
	dir := session.Project.StateFile("claude-" + string(session.Hub.Peer()))
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "settings.json")
	drops := dropFiles{hooks: filepath.Join(dir, "hooks.jsonl"), limits: filepath.Join(dir, "limits.json")}
	if err := merged.addHub(session.Binary, how, drops.hooks); err != nil {
		return err
	}
	if !how.headless {
		merged.wrapStatusLine(session.Binary, drops.limits, settingsFiles(ctx, session.Dir, user))
	}
	data, err := codec.Marshal(merged)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return err
	}

	user, _ = user.swapSettings(path)
	line, err := commandLine(session.Binary, path, how, user)
	if err != nil {
		return err
	}
	observer := newObserver(session.Hub.Report, session.EnterTranscript, drops)
	observing, stopObserving := context.WithCancel(context.WithoutCancel(ctx)) // until Claude has written its last
	var background sync.WaitGroup
	background.Go(func() { observer.run(observing) })
	defer background.Wait()
	defer stopObserving()
	if how.headless {
		return runHeadless(ctx, session, observer, line)
	}
	process, err := session.Start(launch.Command{Args: line, Terminal: true})
	if err != nil {
		return err
	}
	return process.Wait(ctx)
}
