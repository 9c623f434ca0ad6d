package main

import (
	"fmt"
	"strings"

	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/shape"
)

// The exit statuses of `ahub observe`, beside 0 for a complete document and 1 for none.
const (
	exitMisuse     exitStatus = 2
	exitIncomplete exitStatus = 3
)

type observeCmd struct {
	Governance observeGovernanceCmd `cmd:"" help:"Quotas, this host's memory, refused dispatches, and the kinds of agent on offer."`
	Rollout    observeRunCmd        `cmd:"" name:"run" help:"One Codex rollout, checked against its work tree."`
	Agents     observeAgentsCmd     `cmd:"" help:"The agents that work on each task, with their ancestry and tokens."`
	Tree       observeTreeCmd       `cmd:"" help:"Each task's agents, with liveness, activity and history; once or as a stream."`
	Usage      observeUsageCmd      `cmd:"" help:"The sessions and quotas of Claude and Codex, under opaque references."`
}

func (observeCmd) Help() string {
	return `Each prints one line of JSON, which ahub contract check accepts. The exit status is 0 for a complete
document, 3 for one that is incomplete or unavailable, 1 if there is none, and 2 for wrong usage.`
}

// AfterApply keeps agents out, since the documents tell of other peers' work and of the host.
func (observeCmd) AfterApply() error { return forPerson("observe") }

// misuse is an error in a command's flags, or in a file that they name.
type misuse struct{ error }

// printObserved prints a document on one line, if its own reader accepts it.
func printObserved[T any](document T, write func(T) ([]byte, error)) error {
	encoded, err := write(document)
	if err != nil {
		return fmt.Errorf("what was observed does not fit the format, so there is no document:\n%w", err)
	}
	return emit(console.JSON(encoded))
}

// finishObserving prints a document, and has the exit status say whether it is complete.
func finishObserving[T any](document T, write func(T) ([]byte, error), complete bool) error {
	if err := printObserved(document, write); err != nil || complete {
		return err
	}
	return exitIncomplete
}

// repoName is a flag's OWNER/NAME, which is never taken from a path or a remote's address.
type repoName struct{ shape.Repo }

func (r *repoName) UnmarshalText(text []byte) error {
	r.Owner, r.Name, _ = strings.Cut(string(text), "/")
	read := func(data []byte) (shape.Repo, error) {
		return shape.Read[shape.Repo](shape.Root("repo"), data, len(data))
	}
	if _, err := shape.Write(r.Repo, read); err != nil {
		return fmt.Errorf("write OWNER/NAME, as on GitHub:\n%w", err)
	}
	return nil
}

func requireIdent(flag string, value shape.Ident) error {
	if !shape.Allows(value) {
		return fmt.Errorf("%s must be 1 to 128 letters, digits or any of ._:- and start with a letter or digit", flag)
	}
	return nil
}
