package archive

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ahub/scenarios/cooperbench/dataset"
)

// Source is where the tasks' bases come from. One of its fields is set.
type Source struct {
	Repos    string // holds clones
	Archives string // holds tars, each named like go_chi_task-26.tar
}

// Unpack puts a task's base into the empty directory dir.
func (s Source) Unpack(ctx context.Context, task dataset.Task, dir string) (Content, error) {
	if s.Archives != "" {
		folder, id := dataset.Split(task.Name)
		path := filepath.Join(s.Archives, folder+"-"+id+".tar")
		file, err := os.Open(path)
		if err != nil {
			return Content{}, fmt.Errorf("%w; make it with `git archive %s` in a clone of %s, or use --repos", err, task.Base, task.Repo)
		}
		defer file.Close()
		content, err := Extract(file, dir)
		return content, refuse(path, err)
	}
	clone, err := task.Clone(ctx, s.Repos)
	if err != nil {
		return Content{}, err
	}
	packed, err := clone.Output(ctx, "archive", "--format=tar", task.Base)
	if err != nil {
		return Content{}, err
	}
	content, err := Extract(strings.NewReader(packed), dir)
	return content, refuse("the base of "+task.Name, err)
}

func refuse(what string, err error) error {
	if err != nil {
		return fmt.Errorf("%s is refused: %w", what, err)
	}
	return nil
}
