// Package dataset finds the tasks of CooperBench's dataset folder, and the clones of their repositories.
package dataset

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ahub/protocol/spelling"
	"ahub/scenarios/cooperbench/git"
)

// Dataset is the folder that holds REPO_task/taskN.
type Dataset struct {
	Dir   string // absolute
	names []string
}

// Open takes that folder, or the checkout of CooperBench around it.
func Open(dir string) (Dataset, error) {
	given, err := filepath.Abs(dir)
	if err != nil {
		return Dataset{}, err
	}
	for _, dir := range []string{given, filepath.Join(given, "dataset")} {
		if names := taskNames(dir); len(names) > 0 {
			dir, err := filepath.EvalSymlinks(dir)
			return Dataset{Dir: dir, names: names}, err
		}
	}
	return Dataset{}, fmt.Errorf("%s holds no task such as go_chi_task/task26; name the dataset folder of a CooperBench checkout", dir)
}

var taskName = regexp.MustCompile(`^(\w+)/task(\d+)$`)

func taskNames(dir string) (names []string) {
	repos, _ := os.ReadDir(dir) // what cannot be listed holds no task
	for _, repo := range repos {
		tasks, _ := os.ReadDir(filepath.Join(dir, repo.Name()))
		for _, task := range tasks {
			if name := repo.Name() + "/" + task.Name(); taskName.MatchString(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// EvaluatorSource is where a checkout of CooperBench has its Python package.
func (d Dataset) EvaluatorSource() string { return filepath.Join(d.Dir, "..", "src") }

// Names lists the tasks, each as go_chi_task/task26.
func (d Dataset) Names() []string { return d.names }

// Select returns the tasks that are named, singly or by their folder, such as go_chi_task.
func (d Dataset) Select(names ...string) (tasks []Task, err error) {
	for _, typed := range names {
		typed = strings.Trim(typed, "/")
		matches := slices.DeleteFunc(slices.Clone(d.names), func(name string) bool {
			return !strings.EqualFold(name, typed) && !strings.EqualFold(path.Dir(name), typed)
		})
		if len(matches) == 0 {
			return nil, fmt.Errorf("%s has no task %s; the nearest is %s", d.Dir, typed, spelling.Nearest(d.names, typed))
		}
		for _, name := range matches {
			task, err := d.read(name)
			if err != nil {
				return nil, err
			}
			if !slices.ContainsFunc(tasks, func(t Task) bool { return t.Name == name }) {
				tasks = append(tasks, task)
			}
		}
	}
	return tasks, nil
}

// Task returns the one task of that name.
func (d Dataset) Task(name string) (Task, error) {
	tasks, err := d.Select(name)
	if err != nil {
		return Task{}, err
	}
	if tasks[0].Name != name {
		return Task{}, fmt.Errorf("write %q in full, as in %s", name, tasks[0].Name)
	}
	return tasks[0], nil
}

// Task is one commit of a repository, and features that were each written against it alone.
type Task struct {
	Name     string // go_chi_task/task26
	Dir      string
	Repo     string // the name of its clone, such as chi
	Base     string // the commit
	Features []int
}

var (
	cloned     = regexp.MustCompile(`git clone \S*/([\w.-]+?)(?:\.git)?\s`)
	baseCommit = regexp.MustCompile(`git checkout ([0-9a-f]{40})`)
)

func (d Dataset) read(name string) (Task, error) {
	task := Task{Name: name, Dir: filepath.Join(d.Dir, name)}
	recipe, err := os.ReadFile(filepath.Join(task.Dir, "Dockerfile"))
	if err != nil {
		return task, err
	}
	repo, base := cloned.FindSubmatch(recipe), baseCommit.FindSubmatch(recipe)
	if repo == nil || base == nil {
		return task, fmt.Errorf("%s/Dockerfile has no `git clone URL` with a `git checkout COMMIT`", name)
	}
	task.Repo, task.Base = string(repo[1]), string(base[1])
	entries, err := os.ReadDir(task.Dir)
	for _, entry := range entries {
		if number, err := strconv.Atoi(strings.TrimPrefix(entry.Name(), "feature")); err == nil && entry.IsDir() {
			task.Features = append(task.Features, number)
		}
	}
	slices.Sort(task.Features)
	return task, err
}

// Split returns the two parts of a task's name, as go_chi_task and 26.
func Split(name string) (folder, id string) {
	folder, id, _ = strings.Cut(name, "/task")
	return folder, id
}

// Pairs lists every two features, the lower first.
func (t Task) Pairs() (pairs [][2]int) {
	for i, first := range t.Features {
		for _, second := range t.Features[i+1:] {
			pairs = append(pairs, [2]int{first, second})
		}
	}
	return pairs
}

// Prompt is the path of a feature's description.
func (t Task) Prompt(feature int) string { return t.file(feature, "feature.md") }

// Gold is the path of the patch that implements a feature.
func (t Task) Gold(feature int) string { return t.file(feature, "feature.patch") }

// Tests is the path of the patch with a feature's hidden tests.
func (t Task) Tests(feature int) string { return t.file(feature, "tests.patch") }

// Combined is the path of the patch that implements every feature.
func (t Task) Combined() string { return filepath.Join(t.Dir, "combined.patch") }

// TestScript is the path of the script that runs a feature's tests with the local toolchain.
func (t Task) TestScript() string { return filepath.Join(t.Dir, "run_tests.sh") }

func (t Task) file(feature int, name string) string {
	return filepath.Join(t.Dir, fmt.Sprint("feature", feature), name)
}

// Clone finds the task's repository among repos, in any letter case, and checks that it has the base commit.
func (t Task) Clone(ctx context.Context, repos string) (git.Repo, error) {
	entries, err := os.ReadDir(repos)
	if err != nil {
		return git.Repo{}, err
	}
	at := slices.IndexFunc(entries, func(entry os.DirEntry) bool {
		return strings.EqualFold(strings.TrimSuffix(entry.Name(), ".git"), t.Repo)
	})
	if at < 0 {
		return git.Repo{}, fmt.Errorf("%s needs a clone named %s in %s; its Dockerfile says from where", t.Name, t.Repo, repos)
	}
	dir, err := filepath.Abs(filepath.Join(repos, entries[at].Name()))
	if err != nil {
		return git.Repo{}, err
	}
	clone := git.Repo{Dir: dir}
	if _, err := clone.Output(ctx, "cat-file", "-e", t.Base+"^{commit}"); err != nil {
		return clone, fmt.Errorf("%s lacks the commit %s of %s; fetch its whole history (%w)", dir, t.Base, t.Name, err)
	}
	return clone, nil
}
