// Package codex runs Codex as a peer. It starts Codex's app-server on a private socket, and is one
// client of it; the terminal UI, unless the peer is headless, is the other.
package codex

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/daemon"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const program = string(record.KindCodex)

// Agent returns Codex as flags describe it, or says which of its arguments cannot take effect.
func Agent(flags launch.Flags, budget config.Budget) (launch.Agent, error) {
	line, err := parseArgs(flags.Passed(), flags.Headless)
	poll := time.Duration(budget.PollMin * float64(time.Minute))
	run := func(ctx context.Context, session *launch.Session) error { return line.run(ctx, session, poll) }
	return launch.Agent{Kind: record.KindCodex, Run: run}, err
}

func (l commandLine) run(ctx context.Context, session *launch.Session, quotaPoll time.Duration) error {
	dir, err := daemon.MakeSocketDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "app.sock")
	log := os.Stderr
	if !session.Headless { // the terminal is the UI's
		if log, err = os.OpenFile(session.LogFile(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600); err != nil {
			return err
		}
		defer log.Close()
	}
	server, err := l.startServer(session, "unix://"+path, log)
	if err != nil {
		return err
	}
	defer server.End()
	socket, err := dial(ctx, path, server.Done())
	if err != nil {
		return fmt.Errorf("`codex app-server` is not there: %w%s", err, lastWords(session))
	}
	defer socket.CloseNow() //nolint:errcheck // the server ends next

	a := newAdapter(ctx, liveHub{session.Hub, session}, socket, log, session.Flags)
	defer a.close()
	if err := a.greet(); err != nil {
		return err
	}
	a.pollQuota(quotaPoll)
	if !session.Headless {
		return l.runTerminal(ctx, session, a, "unix://"+path)
	}
	if session.Revived {
		l.resume, l.prompt = session.Resumed, ""
	}
	warnings, err := a.openThread(l, session.Dir, session.Unattended)
	if err != nil {
		return err
	}
	session.RememberSession(a.threads.current)
	session.Ready(warnings...)
	return a.run()
}

func (l commandLine) startServer(session *launch.Session, address string, log *os.File) (*launch.Process, error) {
	ours, err := hubArgs(session.Binary, session.Identity())
	if err != nil {
		return nil, err
	}
	args := slices.Concat([]string{program, "app-server", "--listen", address}, l.server, ours)
	return session.Start(launch.Command{Args: args, Stdout: log, Stderr: log})
}

// lastWords returns the end of app-server's log. A headless launcher adds that by itself.
func lastWords(session *launch.Session) string {
	if session.Headless {
		return ""
	}
	return session.LogTail()
}

// runTerminal returns when the terminal UI has ended, which app-server would tell nobody.
func (l commandLine) runTerminal(ctx context.Context, session *launch.Session, a *adapter, address string) error {
	args := []string{program, "--remote", address}
	if !l.namesDir {
		// Only with a directory does a remote UI ask whether to trust it.
		args = append(args, "--cd", session.Dir)
	}
	ui, err := session.Start(launch.Command{Args: append(args, session.Args...), Terminal: true})
	if err != nil {
		return err
	}
	closed := errors.New("the terminal UI ended")
	go func() {
		<-ui.Done()
		a.end(closed)
	}()
	if err := a.run(); !errors.Is(err, closed) && ctx.Err() == nil {
		ui.End()
		return fmt.Errorf("%w%s", err, lastWords(session))
	}
	err = ui.Wait(ctx)
	if err == nil && a.threads.current != "" { // the UI's own advice names a socket that is about to go
		fmt.Fprintln(os.Stderr, "ahub: that server ends here; continue with `ahub codex -- resume", envelope.Printable(a.threads.current)+"`")
	}
	return err
}

// liveHub is the hub of a real session.
type liveHub struct {
	*client.Client
	*launch.Session
}

func (h liveHub) Ask(b control.Boundary, then func(control.Fact)) { client.Ask(h.Client, b, then) }

func (h liveHub) Take(ctx context.Context) (control.Taken, error) {
	if err := h.Flush(ctx); err != nil {
		return control.Taken{}, err
	}
	return client.Await(ctx, h.Client, control.Take{Route: record.RouteSteer})
}
