package main

import (
	"strings"

	"github.com/alecthomas/kong"

	"ahub/cmd/ahub/internal/complete"
)

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionCmd) Help() string {
	return `Put one of these in your shell's start-up file.

Examples:
  eval "$(ahub completion bash)"
  source <(ahub completion zsh)
  ahub completion fish | source`
}

func (c *completionCmd) Run() error {
	script, err := complete.Script(c.Shell)
	if err != nil {
		return err
	}
	return emit(script)
}

// candidatesCmd is what those scripts run. Its name is no field's, so it gets the whole grammar.
type candidatesCmd struct {
	Words []string `arg:"" optional:"" passthrough:"all"`
}

func (c *candidatesCmd) Run(parser *kong.Kong) error {
	if len(c.Words) > 0 && c.Words[0] == "--" {
		c.Words = c.Words[1:]
	}
	var lines strings.Builder
	for _, candidate := range complete.Candidates(parser.Model.Node, c.Words) {
		lines.WriteString(candidate + "\n")
	}
	return emit(lines.String())
}
