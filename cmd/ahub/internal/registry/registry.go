// Package registry lists the projects in which a user has started a hub. Each has a file of its
// own, which only the holder of its hub lock writes, so the registry needs no lock.
package registry

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"ahub/cmd/ahub/internal/project"
	"ahub/cmd/ahub/internal/seat"
	"ahub/protocol/codec"
)

const (
	idBytes = 4
	suffix  = ".json"
)

// ID is a project's short name. It follows from the root's path.
type ID string

// IDOf returns the id that p has, or would have.
func IDOf(p project.Project) ID {
	sum := sha256.Sum256([]byte(p.Root))
	return ID(hex.EncodeToString(sum[:idBytes]))
}

// WellFormed reports whether some project could have this id.
func (id ID) WellFormed() bool {
	decoded, err := hex.DecodeString(string(id))
	return err == nil && len(decoded) == idBytes
}

// Entry is one project.
type Entry struct {
	Root string       `json:"root"`
	Hub  seat.Process `json:"hub"` // the last that started there
}

// Project returns the project that the entry names.
func (e Entry) Project() project.Project { return project.Project{Root: e.Root} }

// ID returns the project's id.
func (e Entry) ID() ID { return IDOf(e.Project()) }

// Dir returns where the registry is kept.
func Dir() (string, error) {
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "ahub", "projects"), nil
	}
	home := os.Getenv("HOME")
	var stat syscall.Stat_t
	// Under sudo, root's directories in another user's home would lock that user out of them.
	if !filepath.IsAbs(home) || syscall.Stat(home, &stat) != nil || int(stat.Uid) != os.Getuid() {
		return "", errors.New("HOME is no directory of this user's, so there is no list of projects; set HOME or XDG_STATE_HOME")
	}
	return filepath.Join(home, ".local", "state", "ahub", "projects"), nil
}

func fileOf(id ID) (string, error) {
	dir, err := Dir()
	return filepath.Join(dir, string(id)+suffix), err
}

// Enter records this process as the hub of p, whose lock it must hold.
func Enter(p project.Project) error {
	file, err := fileOf(IDOf(p))
	if err != nil {
		return err
	}
	data, err := codec.Marshal(Entry{Root: p.Root, Hub: seat.Identify(int32(os.Getpid()))})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	// A sync would slow every start, to save an entry that the next start writes anyway.
	if err := os.WriteFile(file+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(file+".new", file)
}

// Lookup returns the project that has an id.
func Lookup(id ID) (Entry, error) {
	file, err := fileOf(ID(strings.ToLower(string(id))))
	if err != nil {
		return Entry{}, err
	}
	if id.WellFormed() {
		if entry, ok := read(file); ok {
			return entry, nil
		}
	}
	return Entry{}, fmt.Errorf("no project has the id %q; `ahub projects` lists them", id)
}

// read takes a damaged file for none, since its hub's next start replaces it.
func read(file string) (entry Entry, ok bool) {
	data, err := os.ReadFile(file)
	ok = err == nil && codec.Unmarshal(data, &entry) == nil && filepath.Base(file) == string(entry.ID())+suffix
	return entry, ok
}

// List returns the projects in the order of their paths.
func List() ([]Entry, error) {
	dir, err := Dir()
	if err != nil {
		return nil, err
	}
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the list of projects cannot be read (XDG_STATE_HOME chooses where it is): %w", err)
	}
	var entries []Entry
	for _, file := range files {
		if entry, ok := read(filepath.Join(dir, file.Name())); ok {
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Root, b.Root) })
	return entries, nil
}

// Remove takes a project off the list, and touches none of its files.
func (e Entry) Remove() error {
	file, err := fileOf(e.ID())
	if err != nil {
		return err
	}
	return os.Remove(file)
}
