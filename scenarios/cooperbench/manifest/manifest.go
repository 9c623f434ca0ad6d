// Package manifest is what a study fixes in advance: its arms, clients, cases and plans, and the hash of every input.
package manifest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ahub/protocol/codec"
	"ahub/protocol/config"
	"ahub/protocol/envelope"
	"ahub/protocol/spelling"
	"ahub/scenarios/cooperbench/digest"
)

// Version is that of the format.
const Version = 1

// Manifest is a study.
type Manifest struct {
	Version    int    `json:"version"`
	Name       string `json:"name"`
	Arms       []Arm  `json:"arms"`
	WallLimitS int    `json:"wall_limit_s" min:"1" max:"86400"`
	Claude     Client `json:"claude"`
	Codex      Client `json:"codex"`
	Plans      []Plan `json:"plans"`
	Cases      []Case `json:"cases"`
	// DatasetCommit says where to get the pinned files. Their hashes are what is checked.
	DatasetCommit string     `json:"dataset_commit,omitzero"`
	Evaluator     digest.Sum `json:"evaluator,omitzero"` // of the official one's eval/sandbox.py
	Tasks         []Task     `json:"tasks"`
}

// Client is a release of an agent, and how it is set.
type Client struct {
	Version string `json:"version"`
	Model   string `json:"model"`
	Effort  string `json:"effort"`
}

// Case is a pair of one task's features.
type Case struct {
	Task     string `json:"task"`
	Features []int  `json:"features"`
}

// Feature returns the qualified name of its first (0) or second (1) feature, as go_chi_task:26:1.
func (c Case) Feature(i int) string {
	return fmt.Sprint(strings.Replace(c.Task, "/task", ":", 1), ":", c.Features[i])
}

func (c Case) String() string { return fmt.Sprint(c.Feature(0), "+", c.Features[1]) }

// Plan is a set of attempts that is named before any is made.
type Plan struct {
	Name     string `json:"name"`
	Cases    []int  `json:"cases"`
	Repeats  int    `json:"repeats" min:"1" max:"1000"`
	Attempts int    `json:"attempts"`
	CeilingS int    `json:"ceiling_s"` // of active time
}

// Task pins a task's files.
type Task struct {
	Name       string     `json:"name"`
	Base       string     `json:"base_commit"`
	Content    digest.Sum `json:"base_content"`
	Combined   digest.Sum `json:"combined"`
	TestScript digest.Sum `json:"test_script"`
	Image      string     `json:"image_id,omitzero"` // of the official evaluator's image, as sha256:...
	Features   []Feature  `json:"features"`
}

// Feature pins a feature's files.
type Feature struct {
	ID     int        `json:"id"`
	Prompt digest.Sum `json:"prompt"`
	Gold   digest.Sum `json:"gold"`
	Tests  digest.Sum `json:"tests"`
}

// Parse reads and checks a manifest.
func Parse(name string, data []byte) (*Manifest, error) {
	var m Manifest
	if err := config.ParseStrict(config.File{Name: name, Data: data}, &m); err != nil {
		return nil, err
	}
	if err := m.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &m, nil
}

// Sum is the same however the file was laid out.
func (m *Manifest) Sum() digest.Sum {
	data, _ := codec.Marshal(m) // it holds only text and numbers
	return digest.Of(data)
}

// Client returns an agent's release and settings.
func (m *Manifest) Client(agent envelope.PeerID) Client {
	if agent == Claude {
		return m.Claude
	}
	return m.Codex
}

// CheckVersion takes what a client prints for --version.
func (m *Manifest) CheckVersion(agent envelope.PeerID, printed string) error {
	if pinned := m.Client(agent).Version; !slices.Contains(strings.Fields(printed), pinned) {
		return fmt.Errorf("%s is %q, and the manifest pins %s; name that release with --%[1]s-bin, or change the manifest", agent, strings.TrimSpace(printed), pinned)
	}
	return nil
}

// Task returns the pins of a case's task.
func (m *Manifest) Task(name string) (Task, bool) {
	at := slices.IndexFunc(m.Tasks, func(task Task) bool { return task.Name == name })
	if at < 0 {
		return Task{}, false
	}
	return m.Tasks[at], true
}

// Plan returns the plan of that name.
func (m *Manifest) Plan(name string) (Plan, error) {
	var names []string
	for _, plan := range m.Plans {
		if names = append(names, plan.Name); strings.EqualFold(plan.Name, name) {
			return plan, nil
		}
	}
	return Plan{}, fmt.Errorf("the manifest has no plan %q; its plans are: %s", name, strings.Join(names, ", "))
}

// CheckCases refuses indexes that name no case, or one twice.
func (m *Manifest) CheckCases(indexes []int) error {
	for i, index := range indexes {
		if index < 0 || index >= len(m.Cases) {
			return fmt.Errorf("there is no case %d; the cases are 0 to %d", index, len(m.Cases)-1)
		} else if slices.Index(indexes, index) < i {
			return fmt.Errorf("case %d is named twice; name it once", index)
		}
	}
	return nil
}

func (m *Manifest) check() error {
	if m.Version != Version {
		return fmt.Errorf("version is %d, and this cooperbench reads %d", m.Version, Version)
	}
	if m.Name == "" || m.WallLimitS == 0 || len(m.Arms) == 0 || len(m.Cases) == 0 {
		return errors.New("it needs a name, wall_limit_s, arms and cases; `cooperbench manifest` writes a whole one")
	}
	for _, agent := range Advisory.Agents() {
		if client := m.Client(agent); client.Version == "" || client.Model == "" || client.Effort == "" {
			return fmt.Errorf("%s needs a version, a model and an effort", agent)
		}
	}
	for i, typed := range m.Arms {
		arm, known := spelling.Find(arms, string(typed))
		if m.Arms[i] = arm; !known || slices.Index(m.Arms, arm) < i {
			return fmt.Errorf("the arm %q is unknown or named twice; the arms are %q", typed, arms)
		}
	}
	for i, c := range m.Cases {
		if err := m.checkCase(c); err != nil {
			return fmt.Errorf("case %d %w", i, err)
		}
	}
	for _, plan := range m.Plans {
		if err := m.CheckCases(plan.Cases); err != nil {
			return fmt.Errorf("the plan %s: %w", plan.Name, err)
		}
		if want := m.count(plan); plan.Attempts != want.Attempts || plan.CeilingS != want.CeilingS {
			return fmt.Errorf("the plan %s has %d attempts and a ceiling of %d s, but its arms, cases and repeats make %d and %d s; correct it",
				plan.Name, plan.Attempts, plan.CeilingS, want.Attempts, want.CeilingS)
		}
	}
	return nil
}

func (m *Manifest) checkCase(c Case) error {
	task, pinned := m.Task(c.Task)
	if !pinned {
		return fmt.Errorf("is of %q, which is not among the tasks", c.Task)
	}
	if len(c.Features) != 2 || c.Features[0] == c.Features[1] {
		return errors.New("needs two different features")
	}
	for _, id := range c.Features {
		if !slices.ContainsFunc(task.Features, func(f Feature) bool { return f.ID == id }) {
			return fmt.Errorf("has the feature %d, which its task does not pin", id)
		}
	}
	return nil
}

// count returns a plan with the totals that follow from the rest.
func (m *Manifest) count(plan Plan) Plan {
	plan.Attempts = len(m.Arms) * len(plan.Cases) * plan.Repeats
	plan.CeilingS = plan.Attempts * m.WallLimitS
	return plan
}
