// Package study is a private run directory: what was prepared, attempted and scored, each bound by hash to what it rests on.
package study

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/renameio/v2"

	"ahub/protocol/codec"
	"ahub/scenarios/cooperbench/dataset"
	"ahub/scenarios/cooperbench/digest"
	"ahub/scenarios/cooperbench/git"
	"ahub/scenarios/cooperbench/manifest"
)

const (
	manifestFile = "manifest.json"
	// PreparedFile marks a run directory.
	PreparedFile = "prepared.json"
	cohortFile   = "cohort.json"
)

// Study is an open run directory.
type Study struct {
	Dir      string // absolute
	Manifest *manifest.Manifest
	Prepared Prepared
	Cohort   Cohort
}

// Prepared is what `prepare` found.
type Prepared struct {
	Manifest digest.Sum `json:"manifest"`
	Dataset  string     `json:"dataset"`
	// Sources is where the dataset and the bases came from. No agent may read them.
	Sources []string        `json:"sources"`
	Bases   map[string]Base `json:"bases"` // by task
	// GoldConflicts has, for each case, the files in which git cannot merge its two gold patches.
	GoldConflicts [][]string `json:"goldConflicts"`
}

// DescribeGold says whether a case's gold patches conflict.
func (p Prepared) DescribeGold(caseIndex int) string {
	if paths := p.GoldConflicts[caseIndex]; len(paths) > 0 {
		return "gold patches conflict in " + strings.Join(paths, ", ")
	}
	return "gold patches merge cleanly"
}

// Base is a task's git baseline.
type Base struct {
	Commit string `json:"commit"`
	Files  int    `json:"files"`
}

// Open reads a run directory, and refuses one whose manifest has changed.
func Open(dir string) (*Study, error) {
	s := &Study{}
	absolute, err := filepath.Abs(dir)
	if err == nil {
		s.Dir, err = filepath.EvalSymlinks(absolute)
	}
	if err == nil {
		_, err = ReadJSON(s.path(PreparedFile), &s.Prepared)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is no run directory; make one with `cooperbench prepare`", dir)
	} else if err != nil {
		return nil, err
	}
	if s.Manifest, err = manifest.Load(s.path(manifestFile)); err != nil {
		return nil, fmt.Errorf("the manifest has changed since `prepare`: %w", err)
	}
	if s.Manifest.Sum() != s.Prepared.Manifest {
		return nil, fmt.Errorf("%s has changed since `prepare`; put it back, or prepare a new run", s.path(manifestFile))
	}
	if _, err := ReadJSON(s.path(cohortFile), &s.Cohort); err != nil {
		return nil, err
	}
	return s, nil
}

// Lock is Open for a command that writes. It keeps others out until unlock, or its own end.
func Lock(dir string) (s *Study, unlock func(), err error) {
	if _, err := Open(dir); err != nil {
		return nil, nil, err
	}
	held, err := os.Open(dir)
	if err != nil {
		return nil, nil, err
	}
	unlock = func() { _ = held.Close() }
	if err = syscall.Flock(int(held.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		err = fmt.Errorf("another cooperbench is at work in %s; wait for it (%w)", dir, err)
	} else if s, err = Open(dir); err == nil {
		return s, unlock, nil
	}
	unlock()
	return nil, nil, err
}

func (s *Study) path(names ...string) string {
	return filepath.Join(append([]string{s.Dir}, names...)...)
}

// Task returns a task's files in the dataset, which must still be the pinned ones.
func (s *Study) Task(name string) (dataset.Task, error) {
	data, err := dataset.Open(s.Prepared.Dataset)
	if err != nil {
		return dataset.Task{}, err
	}
	return s.Manifest.Verified(data, name)
}

// Base returns the repository with a task's baseline, and that commit.
func (s *Study) Base(task string) (repo git.Repo, commit string) {
	return git.Repo{Dir: s.path("bases", strings.ReplaceAll(task, "/task", "-"))}, s.Prepared.Bases[task].Commit
}

// ReadJSON decodes a file, and returns its hash.
func ReadJSON[T any](path string, into *T) (digest.Sum, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	if err := codec.Unmarshal(data, into); err != nil {
		return "", fmt.Errorf("%s is damaged: %w", path, err)
	}
	return digest.Of(data), nil
}

// JSON encodes a value as the run directory's files have it.
func JSON[T any](value T) ([]byte, error) {
	data, err := json.Marshal(value, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	return append(data, '\n'), err
}

// WriteJSON replaces a file in one step, and returns its hash.
func WriteJSON[T any](path string, value T) (digest.Sum, error) {
	data, err := JSON(value)
	if err != nil {
		return "", err
	}
	return digest.Of(data), renameio.WriteFile(path, data, 0o600)
}
