// Package launch is what every launcher shares: it holds a peer for as long as an agent runs,
// in the terminal or in the background, and leaves none of the agent's processes behind.
package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/lifecycle"
	"ahub/cmd/ahub/internal/locate"
	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Flags is the command line of every launcher.
type Flags struct {
	As         envelope.PeerID `help:"Attach under this name. By default the agent's own, numbered if it is taken." placeholder:"NAME"`
	Headless   bool            `help:"Run in the background with no terminal, until 'ahub stop'."`
	Unattended bool            `help:"Skip the agent's permission prompts."`
	Args       []string        `arg:"" help:"Passed to the agent. Put ahub's own flags first." optional:"" passthrough:"all"`
}

// Passed returns Args without the "--" that the parser leaves before them. A Session has them so.
func (f Flags) Passed() []string {
	if len(f.Args) > 0 && f.Args[0] == "--" {
		return f.Args[1:]
	}
	return f.Args
}

// Agent is a program that can be launched.
type Agent struct {
	Kind       record.PeerKind
	Name       envelope.PeerID // the peer's default name, if that is not its kind
	Program    string          // what must be on PATH, if that is not its kind
	OnPremises bool            // its model may see PII
	Channel    bool            // mail goes by MCP notification
	// Run starts the agent, calls Ready, and translates until the agent exits or ctx ends.
	// Whatever it started with the session is ended when it returns.
	Run func(ctx context.Context, session *Session) error
}

// Run launches agent as a peer of p's hub, which it starts if need be. In a terminal it returns
// when the agent ends, with an ExitStatus unless that is zero; headless, once the agent is ready.
func Run(ctx context.Context, p project.Project, flags Flags, agent Agent) error {
	flags.Args = flags.Passed()
	revived := takeRevived()
	if starter, ok := inheritedStarter(); ok {
		return runHeadless(ctx, starter, p, flags, agent, revived)
	}
	if err := check(p, flags, agent); err != nil {
		return err
	}
	started, err := lifecycle.Ensure(ctx, p, "--starter="+string(agent.Kind))
	if err != nil {
		return err
	}
	for _, warning := range append(started.Warnings, p.UnusedSettings()...) {
		warn(warning)
	}
	if flags.Unattended {
		warn(fmt.Sprintf("--unattended: %s runs commands and edits files without asking, also when another agent tells it to", agent.Kind))
	}
	if flags.Headless {
		return detach(ctx, revived)
	}
	return runInTerminal(ctx, p, flags, agent)
}

func check(p project.Project, flags Flags, agent Agent) error {
	if peer := os.Getenv(locate.EnvPeer); peer != "" {
		return fmt.Errorf("this shell belongs to the agent %q, which may not launch others; run this in your own terminal", peer)
	}
	if isRepository(p.WorkTree()) {
		return fmt.Errorf("%s is a bare repository, with no files to work on; run this in one of its worktrees", p.WorkTree())
	}
	if flags.As != "" {
		if err := flags.As.Check(); err != nil {
			return err
		}
	}
	program := cmp.Or(agent.Program, string(agent.Kind))
	if _, err := exec.LookPath(program); err != nil && agent.Kind != record.KindLocal { // which is this program
		return fmt.Errorf("cannot run %s: %w; install it, or add its directory to PATH", program, errors.Unwrap(err))
	}
	return nil
}

func isRepository(dir string) bool {
	_, headErr := os.Stat(dir + "/HEAD")
	_, objectsErr := os.Stat(dir + "/objects/pack")
	return headErr == nil && objectsErr == nil
}

// Logf writes a line to a headless peer's log.
func Logf(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "ahub:", envelope.Printable(fmt.Sprintf(format, args...)))
}

func warn(text string) { Logf("warning: %s", text) }

func runInTerminal(ctx context.Context, p project.Project, flags Flags, agent Agent) error {
	session, err := attach(ctx, p, flags, agent)
	if err != nil {
		return err
	}
	defer session.close()
	// Ctrl-C and Ctrl-\ reach the whole job, and what they mean is for the agent to say.
	shrugOff(os.Interrupt, syscall.SIGQUIT)
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return agent.Run(session.capturingFirst(ctx), session)
}

// shrugOff catches signals and does nothing. A child would inherit their being ignored.
func shrugOff(signals ...os.Signal) { signal.Notify(make(chan os.Signal, 1), signals...) }

func attach(ctx context.Context, p project.Project, flags Flags, agent Agent) (*Session, error) {
	binary, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir, err := workingDir(p)
	if err != nil {
		return nil, err
	}
	hello := control.Hello{
		Role: control.RolePeer, Peer: flags.As, Kind: agent.Kind,
		WorkTree: p.WorkTree(), Headless: flags.Headless, Channel: agent.Channel, OnPremises: agent.OnPremises,
	}
	if hello.Peer == "" {
		hello.Peer, hello.Rename = cmp.Or(agent.Name, envelope.PeerID(agent.Kind)), true
	}
	hub, err := client.Dial(ctx, p.Root, hello)
	if err != nil {
		return nil, err
	}
	session := &Session{Flags: flags, Project: p, Hub: hub, Binary: binary, Dir: dir, ready: func([]string) {}}
	session.takeSeat(agent.Kind)
	return session, nil
}

// workingDir is the current directory, unless --project named a work tree that it is not in.
func workingDir(p project.Project) (string, error) {
	dir, err := syscall.Getwd()
	if err != nil {
		return "", os.NewSyscallError("getwd", err)
	}
	if here, err := project.Find(dir); err != nil || here != p {
		dir = p.WorkTree()
	}
	return dir, nil
}
