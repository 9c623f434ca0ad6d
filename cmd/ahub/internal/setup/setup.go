// Package setup writes ahub's part of a project's files and leaves the rest of them as it is.
package setup

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/renameio/v2"
	"github.com/tailscale/hujson"

	"ahub/cmd/ahub/internal/locate"
	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/codec"
	"ahub/protocol/config"
	"ahub/protocol/routing"
)

// Outcome is what happened to one file.
type Outcome struct {
	File    string
	Action  string // created, updated or unchanged
	Problem error  // why it was left alone
}

// Init brings the project's files up to date. A file that it cannot change safely stops no other.
func Init(p project.Project) []Outcome {
	outcomes := []Outcome{
		create(p, project.SharedConfig, sharedDefaults),
		create(p, project.RoutingFile, func() (string, error) { return routing.Template, nil }),
	}
	if p.Linked != "" { // the settings are the hub's, and the rest belongs to the branch here
		for i := range outcomes {
			outcomes[i].File = filepath.Join(p.Root, outcomes[i].File)
		}
		p = project.Project{Root: p.Linked}
	}
	outcomes = append(outcomes, edit(p, "AGENTS.md", withBlock), edit(p, ".gitignore", withIgnoreRules))
	// CLAUDE.md is often a link to AGENTS.md, which must keep its block.
	claude, err := os.Stat(filepath.Join(p.Root, "CLAUDE.md"))
	agents, _ := os.Stat(filepath.Join(p.Root, "AGENTS.md"))
	if err == nil && !os.SameFile(claude, agents) {
		outcomes = append(outcomes, edit(p, "CLAUDE.md", withoutBlock))
	}
	return outcomes
}

// create writes a file of the config directory, unless there is one.
func create(p project.Project, file string, content func() (string, error)) Outcome {
	name := path.Join(locate.ConfigDir, file)
	if _, err := os.Lstat(p.ConfigFile(file)); err == nil {
		return Outcome{File: name, Action: "unchanged"}
	}
	if err := os.MkdirAll(p.ConfigFile(""), 0o755); err != nil {
		return Outcome{File: name, Problem: err}
	}
	return edit(p, name, func(string) (string, error) { return content() })
}

// sharedDefaults leaves out checks, which a committed file cannot set, and the experiments.
func sharedDefaults() (string, error) {
	defaults, err := codec.Marshal(config.Default())
	if err != nil {
		return "", err
	}
	tree, err := hujson.Parse(defaults)
	if err == nil {
		err = tree.Patch([]byte(`[{"op": "remove", "path": "/checks"}, {"op": "remove", "path": "/experiments"}]`))
	}
	if err != nil {
		return "", err
	}
	shared := codec.Raw(tree.Pack())
	err = shared.Indent(jsontext.WithIndent("  "))
	return string(shared) + "\n", err
}

// edit replaces a file's content in one step. A missing file counts as empty.
func edit(p project.Project, name string, change func(content string) (string, error)) Outcome {
	target, err := resolve(p, name)
	if err != nil {
		return Outcome{File: name, Problem: err}
	}
	action := "updated"
	before, err := os.ReadFile(target)
	if errors.Is(err, os.ErrNotExist) {
		action = "created"
	} else if err != nil {
		return Outcome{File: name, Problem: err}
	}
	if strings.ContainsRune(string(before), 0) {
		return Outcome{File: name, Problem: errors.New("it is not UTF-8 text; save it as UTF-8")}
	}
	after, err := change(string(before))
	if err != nil || after == string(before) {
		return Outcome{File: name, Action: "unchanged", Problem: err}
	}
	return Outcome{File: name, Action: action, Problem: renameio.WriteFile(target, []byte(after), 0o644)}
}

// resolve follows links, so that they survive the edit, but never out of the project: a cloned
// repository must not choose which of a person's files gets written.
func resolve(p project.Project, name string) (string, error) {
	target := filepath.Join(p.Root, name)
	existing, missing := target, ""
	if _, err := os.Lstat(target); errors.Is(err, os.ErrNotExist) {
		existing, missing = filepath.Split(target)
	}
	resolved, err := filepath.EvalSymlinks(existing)
	if err != nil {
		return "", fmt.Errorf("its link is broken (%w); repair or remove it", err)
	}
	if inside, err := filepath.Rel(p.Root, resolved); err != nil || !filepath.IsLocal(inside) {
		return "", fmt.Errorf("it links to %s, outside the project; replace the link with a copy", resolved)
	}
	return filepath.Join(resolved, missing), nil
}
