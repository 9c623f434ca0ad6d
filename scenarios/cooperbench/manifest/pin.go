package manifest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ahub/scenarios/cooperbench/archive"
	"ahub/scenarios/cooperbench/dataset"
	"ahub/scenarios/cooperbench/digest"
	"ahub/scenarios/cooperbench/git"
)

// New pins cases as the dataset has them now, with the tested clients, a pilot and a study.
func New(ctx context.Context, name string, arms []Arm, cases []Case, data dataset.Dataset, bases archive.Source) (*Manifest, error) {
	m := &Manifest{
		Version: Version, Name: name, Arms: arms, WallLimitS: 300, Cases: cases,
		Claude: Client{Version: "2.1.358", Model: "claude-opus-5-5", Effort: "medium"},
		Codex:  Client{Version: "0.177.4", Model: "gpt-6.3-astra", Effort: "medium"},
	}
	commit, _ := git.Repo{Dir: data.Dir}.Output(ctx, "rev-parse", "--verify", "--quiet", "HEAD") // none outside git
	m.DatasetCommit = strings.TrimSpace(commit)
	if sum, err := digest.File(filepath.Join(data.EvaluatorSource(), "cooperbench/eval/sandbox.py")); err == nil {
		m.Evaluator = sum
	}
	study := Plan{Name: "study", Repeats: 2}
	for i, c := range cases {
		study.Cases = append(study.Cases, i)
		if _, pinned := m.Task(c.Task); !pinned {
			task, err := pinTask(ctx, data, bases, c.Task, cases)
			if err != nil {
				return nil, err
			}
			m.Tasks = append(m.Tasks, task)
		}
	}
	m.Plans = []Plan{m.count(Plan{Name: "pilot", Cases: []int{0}, Repeats: 3}), m.count(study)}
	return m, m.check()
}

func pinTask(ctx context.Context, data dataset.Dataset, bases archive.Source, name string, cases []Case) (Task, error) {
	found, err := data.Task(name)
	if err != nil {
		return Task{}, err
	}
	dir, err := os.MkdirTemp("", "cooperbench-base-")
	if err != nil {
		return Task{}, err
	}
	defer os.RemoveAll(dir)
	content, err := bases.Unpack(ctx, found, dir)
	if err != nil {
		return Task{}, err
	}
	task := Task{Name: name, Base: found.Base, Content: content.Sum}
	for _, id := range found.Features {
		if slices.ContainsFunc(cases, func(c Case) bool { return c.Task == name && slices.Contains(c.Features, id) }) {
			task.Features = append(task.Features, Feature{ID: id})
		}
	}
	for _, pin := range task.pins(found) {
		if *pin.sum, err = digest.File(pin.path); err != nil {
			return Task{}, err
		}
	}
	return task, nil
}

type pin struct {
	path string
	sum  *digest.Sum
}

func (t *Task) pins(files dataset.Task) []pin {
	pins := []pin{{files.Combined(), &t.Combined}, {files.TestScript(), &t.TestScript}}
	for i := range t.Features {
		f := &t.Features[i]
		pins = append(pins, pin{files.Prompt(f.ID), &f.Prompt}, pin{files.Gold(f.ID), &f.Gold}, pin{files.Tests(f.ID), &f.Tests})
	}
	return pins
}

// Verified returns a task of the dataset, once its files are known to be the pinned ones.
func (m *Manifest) Verified(data dataset.Dataset, name string) (dataset.Task, error) {
	task, _ := m.Task(name)
	files, err := data.Task(name)
	if err != nil {
		return files, err
	}
	advice := strings.TrimSpace("restore the dataset "+m.DatasetCommit) + ", or pin this one with `cooperbench manifest`"
	if files.Base != task.Base {
		return files, fmt.Errorf("%s has the base %s, and the manifest pins %s; %s", name, files.Base, task.Base, advice)
	}
	for _, pin := range task.pins(files) {
		if sum, err := digest.File(pin.path); err != nil {
			return files, err
		} else if !strings.EqualFold(string(sum), string(*pin.sum)) {
			return files, fmt.Errorf("%s is not the file that the manifest pins; %s", pin.path, advice)
		}
	}
	return files, nil
}
