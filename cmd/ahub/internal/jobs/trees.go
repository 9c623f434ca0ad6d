package jobs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"

	"ahub/cmd/ahub/internal/project"
	"ahub/persistence/worktree"
)

// workTree is what is kept of one of the project's work trees.
type workTree struct {
	identity os.FileInfo // of its directory; nil for the project's root
	tree     *worktree.Tree
	observer *worktree.Observer
}

// find returns what is kept of dir, unless that is not, or no longer, a work tree of the project.
// The caller holds r.opening.
func (r *Runner) find(dir string) (*workTree, error) {
	var identity os.FileInfo
	if dir != r.root {
		var err error
		if identity, err = os.Stat(dir); err != nil {
			return nil, fmt.Errorf("the work tree %s is gone", dir)
		}
		// The turns stored in a copy of a project name the original.
		if p, err := project.Find(dir); err != nil || p.Root != r.root || p.Linked != dir {
			return nil, fmt.Errorf("%s belongs to another repository, or is no worktree any more", dir)
		}
	}
	if known := r.trees[dir]; known == nil || identity != nil && !os.SameFile(identity, known.identity) {
		maps.DeleteFunc(r.trees, func(other string, _ *workTree) bool {
			_, err := os.Stat(other)
			return err != nil
		})
		r.trees[dir] = &workTree{identity: identity}
	}
	return r.trees[dir], nil
}

// Tree returns a work tree of the project. An empty dir means the project's root.
func (r *Runner) Tree(ctx context.Context, dir string) (*worktree.Tree, error) {
	r.opening.Lock()
	defer r.opening.Unlock()
	dir = cmp.Or(dir, r.root)
	found, err := r.find(dir)
	if err != nil {
		return nil, err
	}
	if found.tree == nil {
		found.tree, err = worktree.Open(ctx, dir, r.deny)
	}
	return found.tree, err
}

// InGit fails unless the project has git work trees. Those of a bare repository are all linked.
func (r *Runner) InGit(ctx context.Context) error {
	_, err := r.Tree(ctx, "")
	if err != nil && worktree.IsBare(ctx, r.root) {
		return nil
	}
	return err
}

// watch returns the observer of a linked work tree, or of the project's root. Only jobs of the observe
// lane may use it. It never asks git for the root: outside git, that would start a process at every boundary.
func (r *Runner) watch(ctx context.Context, linked string) (*worktree.Observer, error) {
	r.opening.Lock()
	defer r.opening.Unlock()
	dir := cmp.Or(linked, r.root)
	found, err := r.find(dir)
	if err == nil && found.tree == nil && linked != "" {
		found.tree, err = worktree.Open(ctx, dir, r.deny)
	}
	if err != nil {
		return nil, err
	}
	if found.observer == nil {
		found.observer = worktree.NewObserver(dir, r.deny, found.tree)
	}
	return found.observer, nil
}
