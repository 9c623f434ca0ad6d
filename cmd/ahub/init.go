package main

import (
	"errors"
	"fmt"

	"ahub/cmd/ahub/internal/setup"
)

type initCmd struct{}

func (*initCmd) Help() string {
	return `The hub runs without this. It writes config.json and routing.toml in .agenthub if they are missing, keeps a marked block of instructions in AGENTS.md, removes that block from CLAUDE.md, and adds two lines to .gitignore. Your own text stays, and running it again is safe.

Example:
  ahub init`
}

func (*initCmd) Run(g *globals) error {
	p, err := g.projectOfPerson("init")
	if err != nil {
		return err
	}
	problems := printOutcomes(setup.Init(p))
	_, warnings, err := p.LoadConfig()
	_, routingWarnings, routingErr := p.LoadRouting()
	for _, warning := range append(warnings, routingWarnings...) {
		warn(warning)
	}
	return errors.Join(append(problems, err, routingErr)...)
}

func printOutcomes(outcomes []setup.Outcome) (problems []error) {
	for _, outcome := range outcomes {
		if outcome.Problem != nil {
			problems = append(problems, fmt.Errorf("%s was left alone: %w", outcome.File, outcome.Problem))
		} else {
			problems = append(problems, emit(fmt.Sprintf("%-9s  %s\n", outcome.Action, outcome.File)))
		}
	}
	return problems
}
