package main

import (
	"context"
	"fmt"
	"os"

	"ahub/cmd/ahub/internal/console"
	"ahub/cmd/ahub/internal/project"
	"ahub/cmd/ahub/internal/registry"
)

type projectsCmd struct {
	List   projectsListCmd   `cmd:"" default:"withargs" help:"List the projects in which you have started a hub."`
	Remove projectsRemoveCmd `cmd:"" help:"Take a project off the list."`
}

type projectsListCmd struct{ format }

func (*projectsListCmd) Help() string {
	return `Any command takes an id from this list as its --project.

Examples:
  ahub projects
  ahub projects --json | jq -r '.[] | select(.state == "running") | .root'`
}

func (c *projectsListCmd) Run(ctx context.Context) error {
	reports, err := survey(ctx, "projects")
	if err != nil {
		return err
	}
	text := console.Projects(reports, now())
	for i := range reports {
		reports[i].Status = nil // that is for `status --all`
	}
	return show(c.format, reports, func() string { return text })
}

func survey(ctx context.Context, command string) ([]registry.Report, error) {
	if err := forPerson(command); err != nil {
		return nil, err
	}
	return registry.Survey(ctx)
}

type projectsRemoveCmd struct {
	ID registry.ID `arg:"" help:"Its id in 'ahub projects'."`
}

func (*projectsRemoveCmd) Help() string {
	return `Its files stay, and it is listed again when its hub next starts. 'ahub uninstall' removes ahub from a project.

Example:
  ahub projects remove 3f9a12c4`
}

func (c *projectsRemoveCmd) Run() error {
	if err := forPerson("projects remove"); err != nil {
		return err
	}
	entry, err := registry.Lookup(c.ID)
	if err != nil {
		return err
	}
	if entry.Hub.Runs() {
		return fmt.Errorf("the hub of %s is running; first stop it with `ahub kill --project %s`, or if the project is gone with `ahub doctor --orphans --kill`", entry.Root, entry.ID())
	}
	if err := entry.Remove(); err != nil {
		return err
	}
	return emit(console.Line(entry.Root) + " is off the list. Its files are untouched.\n")
}

// findProject takes a directory or, if there is none of that name, an id.
func findProject(named string) (project.Project, error) {
	if _, err := os.Lstat(named); err == nil || !registry.ID(named).WellFormed() {
		return project.Find(named)
	}
	if err := forPerson("--project ID"); err != nil {
		return project.Project{}, err
	}
	entry, err := registry.Lookup(registry.ID(named))
	if err != nil {
		return project.Project{}, err
	}
	// A search from a root that is no longer one would end at the project around it.
	p, err := project.Find(entry.Root)
	if err != nil || p.Root != entry.Root {
		return project.Project{}, fmt.Errorf("%s is no longer a project; take it off the list with `ahub projects remove %s`", entry.Root, entry.ID())
	}
	return p, nil
}
