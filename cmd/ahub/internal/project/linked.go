package project

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"

	"ahub/cmd/ahub/internal/locate"
)

// around returns the project of the real path dir.
func around(dir string) (Project, error) {
	place := locate.Around(dir)
	if place.Stranded != "" {
		return Project{}, fmt.Errorf("%s is a linked worktree whose repository, and so its hub, cannot be reached from here: there is no %s; "+
			"run ahub where that is, or run `git worktree repair` in the repository if it has moved, or give this worktree a hub of its own with `mkdir -p %s/store`",
			place.Root, place.Stranded, locate.StateDir)
	}
	if place.Linked == "" {
		return Project{Root: place.Root}, nil
	}
	return Project{Root: RealPath(place.Root), Linked: place.Linked}, nil
}

// WorkTree returns the directory with the project's files, in the worktree where it was found.
func (p Project) WorkTree() string { return cmp.Or(p.Linked, p.Root) }

// UnusedSettings warns of each file of settings in a linked worktree that differs from the one in force.
func (p Project) UnusedSettings() (warnings []string) {
	if p.Linked == "" {
		return nil
	}
	for _, name := range []string{SharedConfig, LocalConfig, RoutingFile} {
		file := filepath.Join(p.Linked, locate.ConfigDir, name)
		unused, err := readSettings(file)
		if used, _ := readSettings(p.ConfigFile(name)); err == nil && !bytes.Equal(used, unused) {
			warnings = append(warnings, fmt.Sprintf("%s is not used, since all worktrees share one hub; put its settings in %s", file, p.ConfigFile(name)))
		}
	}
	return warnings
}
