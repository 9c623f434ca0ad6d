// Package acp runs any agent of the Agent Client Protocol as a headless peer.
package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/cmd/ahub/internal/client"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// drainLimit bounds the reading after the agent's exit: a process that escaped may hold its output open.
const drainLimit = time.Second

// Agent returns the agent that command starts, under the default name given.
func Agent(name envelope.PeerID, command []string) launch.Agent {
	return launch.Agent{
		Kind: record.KindACP, Name: name, Program: command[0],
		Run: func(ctx context.Context, session *launch.Session) error { return run(ctx, session, command) },
	}
}

// adapter translates between one agent process and the hub.
type adapter struct {
	session *launch.Session
	hub     *client.Client
	conn    *sdk.Connection
	end     context.CancelCauseFunc
	work    sync.WaitGroup

	mu       sync.Mutex // held while reporting too, so that reports have the order of events
	id       sdk.SessionId
	turn     *turn
	prompted bool  // what comes before the first prompt is replayed history
	gone     error // why nothing more will be heard from the agent
}

func run(ctx context.Context, session *launch.Session, command []string) error {
	agentIn, stdin, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	stdout, agentOut, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdout.Close()
	process, err := session.Start(launch.Command{Args: command, Stdin: agentIn, Stdout: agentOut, Stderr: os.Stderr})
	if err := errors.Join(err, agentIn.Close(), agentOut.Close()); err != nil {
		return err
	}

	a := &adapter{session: session, hub: session.Hub}
	running, end := context.WithCancelCause(ctx)
	calls, relayed := io.Pipe()
	a.end, a.conn = end, sdk.NewConnection(a.asked, stdin, calls)
	a.work.Go(func() {
		_ = process.Wait(running)
		_ = stdin.Close()
		_ = stdout.SetReadDeadline(time.Now().Add(drainLimit))
	})
	a.work.Go(func() {
		defer relayed.Close()
		err := a.listen(stdout, relayed)
		if err == nil {
			err = exited(process.Wait(running))
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		a.gone = err
	})
	a.work.Go(func() {
		<-a.conn.Done()
		_ = calls.Close()
		end(a.whyGone())
	})

	if err = a.open(); err == nil {
		err = a.serve(running)
	}
	end(err)
	a.work.Wait()
	if a.id != "" && ctx.Err() == nil { // its launcher has returned, so nobody else would say why
		a.hub.Report(control.Send{To: []envelope.PeerID{envelope.User}, Text: fmt.Sprintf(
			"%s has ended: %v. Its queued mail is kept, and `ahub revive %[1]s` starts it again. Its log is %[3]s", a.hub.Peer(), err, session.LogFile())})
	}
	return err
}

func exited(status error) error {
	if status == nil {
		return errors.New("the agent exited")
	}
	return fmt.Errorf("the agent exited (%w)", status)
}

func (a *adapter) whyGone() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.gone == nil {
		return errors.New("the agent sent more at once than can be read")
	}
	return a.gone
}
