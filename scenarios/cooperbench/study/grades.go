package study

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"ahub/scenarios/cooperbench/digest"
)

const (
	gradesFile        = "grades.json"
	evaluationsFolder = "evaluations"
)

// Backend is what ran the hidden tests.
type Backend string

// The backends.
const (
	Local    Backend = "local"
	Official Backend = "official"
)

// Grades is what `grade` found.
type Grades struct {
	Manifest digest.Sum `json:"manifest"`
	Backend  Backend    `json:"backend"`
	Controls []Controls `json:"controls"`
	Scores   []Score    `json:"scores"`
}

// Controls tell whether a case's tests can tell a solution from none.
type Controls struct {
	Case  int     `json:"case"`
	Empty Verdict `json:"empty"`
	Gold  Verdict `json:"gold"`
	// Merged is of the case's own two gold patches, if git merges them. It gates nothing.
	Merged *Verdict `json:"merged,omitzero"`
}

// Failure says which control went wrong, or returns "".
func (c Controls) Failure() string {
	switch {
	case c.Empty.Passed[0] || c.Empty.Passed[1]:
		return "the empty base passes a feature's tests; see " + c.Empty.Evaluation
	case !c.Gold.Both():
		return "the combined gold patch fails the tests; see " + c.Gold.Evaluation
	default:
		return ""
	}
}

// Score is an attempt's verdict.
type Score struct {
	Planned `json:",embed"`
	Verdict `json:",embed"`
}

// Verdict says which of a case's two features pass with a patch.
type Verdict struct {
	Passed     [2]bool    `json:"passed"`
	Evaluation string     `json:"evaluation"` // the file with the tests' output
	Sum        digest.Sum `json:"sha256"`     // of that file
}

// Both reports whether the pair is solved.
func (v Verdict) Both() bool { return v.Passed[0] && v.Passed[1] }

// Evaluation is a run of a case's hidden tests.
type Evaluation struct {
	Manifest  digest.Sum `json:"manifest"`
	Patch     digest.Sum `json:"patch"`
	Backend   Backend    `json:"backend"`
	Evaluator digest.Sum `json:"evaluator"`
	Image     string     `json:"image,omitzero"`
	Passed    [2]bool    `json:"passed"`
	Output    [2]string  `json:"output"`
}

// DropGrades removes what an earlier `grade` left.
func (s *Study) DropGrades() error {
	return errors.Join(os.RemoveAll(s.path(gradesFile)), os.RemoveAll(s.path(evaluationsFolder)), os.Mkdir(s.path(evaluationsFolder), 0o700))
}

// SaveEvaluation stores an evaluation under a name, and returns the verdict that is bound to it.
func (s *Study) SaveEvaluation(name string, e Evaluation) (v Verdict, err error) {
	v = Verdict{Passed: e.Passed, Evaluation: evaluationsFolder + "/" + name + ".json"}
	v.Sum, err = WriteJSON(s.path(v.Evaluation), e)
	return v, err
}

// SaveGrades stores grades.
func (s *Study) SaveGrades(grades *Grades) error {
	_, err := WriteJSON(s.path(gradesFile), grades)
	return err
}

// Grades returns the stored grades, which are empty before `grade`. It refuses any that their evaluations do not bear out.
func (s *Study) Grades() (*Grades, error) {
	var grades Grades
	if _, err := ReadJSON(s.path(gradesFile), &grades); errors.Is(err, fs.ErrNotExist) {
		return &grades, nil
	} else if err != nil {
		return nil, err
	}
	var verdicts []Verdict
	for _, controls := range grades.Controls {
		if verdicts = append(verdicts, controls.Empty, controls.Gold); controls.Merged != nil {
			verdicts = append(verdicts, *controls.Merged)
		}
	}
	for _, score := range grades.Scores {
		verdicts = append(verdicts, score.Verdict)
		if !slices.Contains(s.Cohort.Planned, score.Planned) {
			return nil, fmt.Errorf("the score of %s in %s is of another record; grade again", score.Key, s.Dir)
		}
	}
	for _, verdict := range verdicts {
		var e Evaluation
		sum, err := ReadJSON(s.path(verdict.Evaluation), &e)
		if err != nil || sum != verdict.Sum || e.Passed != verdict.Passed || e.Backend != grades.Backend || e.Manifest != s.Prepared.Manifest {
			return nil, fmt.Errorf("%s or its grade has changed since `grade`; grade again", s.path(verdict.Evaluation))
		}
	}
	return &grades, nil
}

// Fit is how a case's two gold patches go together.
type Fit string

// The fits.
const (
	Merge    Fit = "merge"
	Conflict Fit = "conflict"
	Clash    Fit = "clash" // git merges them, and then the tests fail
)

// Fit can tell a Clash only for a case that is graded.
func (s *Study) Fit(grades *Grades, caseIndex int) Fit {
	switch {
	case len(s.Prepared.GoldConflicts[caseIndex]) > 0:
		return Conflict
	case slices.ContainsFunc(grades.Controls, func(c Controls) bool { return c.Case == caseIndex && c.Merged != nil && !c.Merged.Both() }):
		return Clash
	default:
		return Merge
	}
}

// NotGraded is why a valid attempt has no verdict, if its controls are sound.
const NotGraded = "not graded"

// Of returns an attempt's verdict, or else why it has none.
func (g *Grades) Of(e *Evidence) (verdict *Verdict, unavailable string) {
	if why := e.Unavailable(); why != "" {
		return nil, why
	}
	for _, controls := range g.Controls {
		if controls.Case == e.Case && controls.Failure() != "" {
			return nil, "control failed: " + controls.Failure()
		}
	}
	if at := slices.IndexFunc(g.Scores, func(score Score) bool { return score.Key == e.Key }); at >= 0 {
		return &g.Scores[at].Verdict, ""
	}
	return nil, NotGraded
}
