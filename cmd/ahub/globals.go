package main

import (
	"context"
	"fmt"
	"os"

	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/locate"
	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

// globals holds the flags of every command.
type globals struct {
	Project string `help:"Use the project around this directory, or the one with this id." placeholder:"DIR|ID"`
}

func (g *globals) project() (project.Project, error) { return findProject(g.Project) }

// agent returns the peer whose shell this process runs in, or "" if a person runs it.
func agent() envelope.PeerID { return envelope.PeerID(os.Getenv(locate.EnvPeer)) }

// projectOfPerson is project for a command that the hub cannot refuse, because it goes to the files.
func (g *globals) projectOfPerson(command string) (project.Project, error) {
	if err := forPerson(command); err != nil {
		return project.Project{}, err
	}
	return g.project()
}

func forPerson(command string) error {
	if peer := agent(); peer != "" {
		return fmt.Errorf("`ahub %s` is for a person, and this is the shell of the agent %s; ask your user to run it", command, peer)
	}
	return nil
}

// dial connects as the console, or under a launched agent with no more than that peer's rights.
func (g *globals) dial(ctx context.Context) (*client.Client, error) {
	p, err := g.project()
	if err != nil {
		return nil, err
	}
	hello := control.Hello{Role: control.RoleConsole}
	if peer := agent(); peer != "" {
		hello = control.Hello{Role: control.RoleTools, Peer: peer, Session: os.Getenv(locate.EnvSession)}
	}
	return client.Dial(ctx, p.Root, hello)
}

// ask sends one command to the hub.
func ask[R control.Result](ctx context.Context, g *globals, command control.For[R]) (R, error) {
	hub, err := g.dial(ctx)
	if err != nil {
		var none R
		return none, err
	}
	defer hub.Close()
	return client.Do(ctx, hub, command)
}
