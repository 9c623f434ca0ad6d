package gold

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"ahub/scenarios/cooperbench/git"
)

// Together returns a patch to revision with two features' changes, which must have no Conflicts.
func Together(ctx context.Context, repo git.Repo, revision string, first, second []Change) (string, error) {
	dir, err := os.MkdirTemp("", "cooperbench-together-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	repo.Env = append(slices.Clone(repo.Env), "GIT_WORK_TREE="+dir)
	repo, done, err := repo.WithIndex(ctx, revision)
	defer done()
	if err != nil {
		return "", err
	}
	add := []string{"--literal-pathspecs", "-c", "core.fileMode=false", "add", "--all", "--force", "--"}
	contents := map[string]string{}
	for _, change := range slices.Concat(first, second) {
		content := change.Final()
		if ours, shared := contents[change.Path]; shared {
			content, err = merge(ctx, ours, change.Versions[0], content)
		}
		contents[change.Path], add = content, append(add, change.Path)
		if path := filepath.Join(dir, change.Path); err == nil && !change.Deleted {
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
		}
		if err != nil {
			return "", err
		}
	}
	if err := repo.Run(ctx, add); err != nil {
		return "", err
	}
	return repo.Output(ctx, "diff", "--cached", "--binary", "--no-renames", revision)
}
