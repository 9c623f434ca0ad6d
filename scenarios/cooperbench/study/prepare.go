package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"ahub/scenarios/cooperbench/archive"
	"ahub/scenarios/cooperbench/dataset"
	"ahub/scenarios/cooperbench/gold"
	"ahub/scenarios/cooperbench/manifest"
)

// Prepare makes the run directory dir, which must not exist. If it fails, it leaves none.
func Prepare(ctx context.Context, dir string, m *manifest.Manifest, data dataset.Dataset, bases archive.Source) (s *Study, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir, 0o700); errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s exists; name a new directory", dir)
	} else if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(dir)
		}
	}()
	s = &Study{Dir: dir, Manifest: m, Prepared: Prepared{
		Manifest: m.Sum(), Dataset: data.Dir, Bases: map[string]Base{}, Sources: sources(data, bases),
	}}
	for _, task := range m.Tasks {
		if err := s.makeBase(ctx, task, bases); err != nil {
			return nil, err
		}
	}
	for _, c := range m.Cases {
		changes, err := s.Gold(ctx, c)
		if err != nil {
			return nil, err
		}
		conflicts, err := gold.Conflicts(ctx, changes[0], changes[1])
		if err != nil {
			return nil, err
		}
		s.Prepared.GoldConflicts = append(s.Prepared.GoldConflicts, conflicts)
	}
	return s, s.writePrepared()
}

// sources includes the checkout around the dataset, whose history holds the hidden tests too, and the target of a linked clone.
func sources(data dataset.Dataset, bases archive.Source) []string {
	from, _ := filepath.Abs(cmp.Or(bases.Repos, bases.Archives)) // Prepare has found the working directory
	paths := []string{data.Dir, from}
	if _, err := os.Stat(filepath.Join(data.Dir, "..", ".git")); err == nil && filepath.Base(data.Dir) == "dataset" {
		paths[0] = filepath.Dir(data.Dir)
	}
	entries, _ := os.ReadDir(from) // unpacking a base will say what is wrong
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			paths = append(paths, filepath.Join(from, entry.Name()))
		}
	}
	return paths
}

func (s *Study) makeBase(ctx context.Context, pinned manifest.Task, bases archive.Source) error {
	task, err := s.Task(pinned.Name)
	if err != nil {
		return err
	}
	repo, _ := s.Base(task.Name)
	if err := os.MkdirAll(repo.Dir, 0o700); err != nil {
		return err
	}
	content, err := bases.Unpack(ctx, task, repo.Dir)
	if err != nil {
		return err
	}
	if !strings.EqualFold(string(content.Sum), string(pinned.Content)) {
		return fmt.Errorf("the base of %s has other files than the manifest pins; it must be `git archive %s`", task.Name, task.Base)
	}
	err = repo.Run(ctx, []string{"init", "--quiet", "--initial-branch=main"}, []string{"add", "--all", "--force"}, []string{"commit", "--quiet", "--message=Baseline"})
	if err != nil {
		return err
	}
	commit, err := repo.Output(ctx, "rev-parse", "HEAD")
	s.Prepared.Bases[task.Name] = Base{Commit: strings.TrimSpace(commit), Files: content.Files}
	return err
}

func (s *Study) writePrepared() error {
	formatted, err := s.Manifest.Format()
	if err != nil {
		return err
	}
	// The directory holds gold patches and transcripts, which must not be committed by accident.
	err = errors.Join(os.WriteFile(s.path(manifestFile), formatted, 0o600), os.WriteFile(s.path(".gitignore"), []byte("*\n"), 0o600), s.SaveCohort())
	if err == nil {
		_, err = WriteJSON(s.path(PreparedFile), s.Prepared)
	}
	return err
}

// Gold returns the changes of a case's two gold patches.
func (s *Study) Gold(ctx context.Context, c manifest.Case) (changes [2][]gold.Change, err error) {
	task, err := s.Task(c.Task)
	repo, commit := s.Base(c.Task)
	for i := 0; i < len(changes) && err == nil; i++ {
		changes[i], err = gold.Load(ctx, repo, commit, task.Gold(c.Features[i]))
	}
	return changes, err
}

// Checkout makes dir a repository of its own that has only a task's baseline.
func (s *Study) Checkout(ctx context.Context, task, dir string) error {
	repo, commit := s.Base(task)
	// A clone over a transport leaves behind the objects that no commit has, such as those of gold patches.
	return repo.Run(ctx,
		[]string{"clone", "--quiet", "--no-local", "--no-checkout", ".", dir},
		[]string{"-C", dir, "remote", "remove", "origin"},
		[]string{"-C", dir, "reset", "--quiet", "--hard", commit})
}
