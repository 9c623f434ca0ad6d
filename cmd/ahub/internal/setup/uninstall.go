package setup

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"ahub/cmd/ahub/internal/locate"
	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/routing"
)

// Uninstall takes back what Init wrote, and with purge the state too. A person's own content stays.
func Uninstall(p project.Project, purge bool) (outcomes []Outcome) {
	root, err := os.OpenRoot(p.Root) // no link leads a removal out of the project
	if err != nil {
		return []Outcome{{File: p.Root, Problem: err}}
	}
	defer root.Close()
	defaults, _ := sharedDefaults() // if it fails, the file differs and so stays
	for _, file := range [][2]string{{project.SharedConfig, defaults}, {project.RoutingFile, routing.Template}} {
		name := path.Join(locate.ConfigDir, file[0])
		if content, err := root.ReadFile(name); err == nil && string(content) == file[1] {
			outcomes = append(outcomes, Outcome{File: name, Action: "removed", Problem: root.Remove(name)})
		} else if !errors.Is(err, os.ErrNotExist) {
			outcomes = append(outcomes, Outcome{File: name, Action: "kept"})
		}
	}
	if _, err := os.Lstat(p.StateFile("")); err == nil {
		state := Outcome{File: locate.StateDir, Action: "kept"}
		if purge {
			state.Action, state.Problem = "removed", root.RemoveAll(locate.StateDir)
		}
		outcomes = append(outcomes, state)
	}
	if info, err := root.Lstat(locate.ConfigDir); err == nil && info.IsDir() {
		_ = root.Remove(locate.ConfigDir) // only if nothing is left in it
	}
	return append(outcomes, StripWorkTree(p)...)
}

// StripWorkTree removes what Init wrote into the files of this work tree alone.
func StripWorkTree(p project.Project) []Outcome {
	tree := project.Project{Root: p.WorkTree()}
	rules := []string{stateRule}
	// The local settings may name secrets, so they stay ignored for as long as they exist.
	if _, err := os.Lstat(p.ConfigFile(project.LocalConfig)); err != nil {
		rules = append(rules, localRule)
	}
	outcomes := strip(tree, "AGENTS.md", withoutBlockAndGap)
	return append(outcomes, strip(tree, ".gitignore", func(content string) (string, error) { return withoutLines(content, rules), nil })...)
}

// strip edits a file if there is one, and removes it if that empties it and no link is involved.
func strip(p project.Project, name string, change func(string) (string, error)) []Outcome {
	file := filepath.Join(p.Root, name)
	if _, err := os.Lstat(file); err != nil {
		return nil
	}
	outcome := edit(p, name, change)
	info, err := os.Lstat(file)
	claude, _ := os.Stat(filepath.Join(p.Root, "CLAUDE.md"))
	if outcome.Action == "updated" && err == nil && info.Mode().IsRegular() && info.Size() == 0 && !os.SameFile(info, claude) {
		outcome.Action, outcome.Problem = "removed", os.Remove(file)
	}
	return []Outcome{outcome}
}

// withoutBlockAndGap also takes the blank line that withBlock put before a block at the end.
func withoutBlockAndGap(content string) (string, error) {
	before, after, found, err := cutBlock(content)
	if end := inStyleOf(content, "\n"); found && after == "" && strings.HasSuffix(before, end+end) {
		before = strings.TrimSuffix(before, end)
	}
	return before + after, err
}

func withoutLines(content string, unwanted []string) string {
	for _, rule := range unwanted {
		var kept strings.Builder
		for line := range strings.Lines(content) {
			if strings.TrimRight(line, "\r\n") != rule {
				kept.WriteString(line)
			}
		}
		content = kept.String()
	}
	return content
}
