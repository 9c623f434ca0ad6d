// Package project names the files of one project and its hub.
package project

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"ahub/cmd/ahub/internal/locate"
)

// Project is a directory that one hub serves.
type Project struct {
	Root   string // a real, absolute path
	Linked string // its directory in a linked worktree, if it was found from one
}

// Find returns the project around dir, or with dir empty the one that this process works in.
func Find(dir string) (Project, error) {
	if dir == "" {
		return ofThisProcess()
	}
	path, err := filepath.Abs(dir)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return Project{}, fmt.Errorf("no project there: %w", err)
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return Project{}, fmt.Errorf("%s is a file; give --project a directory, such as %s", dir, filepath.Dir(path))
	}
	return around(path)
}

// ofThisProcess is locate.Root with the work tree.
func ofThisProcess() (Project, error) {
	named := os.Getenv(locate.EnvProject)
	dir, err := syscall.Getwd() // unlike os.Getwd, always the real path
	if named == "" {
		if err != nil {
			return Project{}, os.NewSyscallError("getwd", err)
		}
		return around(dir)
	}
	if p, err := around(dir); err == nil && p.Root == named {
		return p, nil
	}
	if p, err := Find(named); err == nil && p.Linked != "" { // a launcher names the root, but a person may not
		return p, nil
	}
	return Project{Root: named}, nil
}

// Path returns the file that a setting names: absolute, below "~/", or else below the root.
func (p Project) Path(setting string) string {
	if home, err := os.UserHomeDir(); err == nil && (setting == "~" || strings.HasPrefix(setting, "~/")) {
		return filepath.Join(home, setting[1:])
	}
	if filepath.IsAbs(setting) {
		return filepath.Clean(setting)
	}
	return filepath.Join(p.Root, setting)
}

// ConfigFile returns the path of a file that people edit, such as config.json.
func (p Project) ConfigFile(name string) string { return filepath.Join(p.Root, locate.ConfigDir, name) }

// StateFile returns the path of a file that only ahub writes.
func (p Project) StateFile(name string) string { return filepath.Join(p.Root, locate.StateDir, name) }

// LogFile returns the path of hub.log.
func (p Project) LogFile() string { return p.StateFile("hub.log") }

// EventFile returns the path of events.jsonl.
func (p Project) EventFile() string { return p.StateFile("events.jsonl") }

// MakeStateDir creates the private state directory, which ignores itself in git.
func (p Project) MakeStateDir() error {
	if err := os.MkdirAll(p.ConfigFile(""), 0o755); err != nil {
		return err
	}
	if err := os.MkdirAll(p.StateFile(""), 0o700); err != nil {
		return err
	}
	if info, err := os.Stat(p.StateFile(".gitignore")); err == nil && info.Size() > 0 {
		return nil
	}
	return os.WriteFile(p.StateFile(".gitignore"), []byte("*\n"), 0o600)
}
