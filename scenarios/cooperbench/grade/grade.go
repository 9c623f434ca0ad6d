// Package grade runs the hidden tests on each attempt's patch, and on the controls that make a score mean something.
package grade

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"ahub/protocol/envelope"
	"ahub/scenarios/cooperbench/dataset"
	"ahub/scenarios/cooperbench/digest"
	"ahub/scenarios/cooperbench/gold"
	"ahub/scenarios/cooperbench/manifest"
	"ahub/scenarios/cooperbench/study"
)

// testLimit is the official evaluator's.
const testLimit = 10 * time.Minute

// Evaluator runs a case's two sets of hidden tests with a patch, which may be empty.
type Evaluator interface {
	Backend() study.Backend
	Evaluate(ctx context.Context, task dataset.Task, c manifest.Case, patch string) (study.Evaluation, error)
}

type grader struct {
	study     *study.Study
	evaluator Evaluator
	grades    study.Grades
	out       io.Writer
}

// Run grades every attempt anew. It fails, after saving the rest, if a control did or an attempt was refused.
func Run(ctx context.Context, s *study.Study, evaluator Evaluator, self digest.Sum, out io.Writer) error {
	planned := s.Cohort.Scored()
	switch {
	case len(s.Cohort.Planned) == 0:
		return errors.New("there is no attempt to grade; `cooperbench run` makes them")
	case len(planned) == 0:
		return errors.New("the attempts are a calibration, which is never graded; run without --setup-only")
	case self != s.Cohort.Setting.Runner:
		return fmt.Errorf("the attempts were made by another build of cooperbench; grade with that one, whose SHA-256 is %s", s.Cohort.Setting.Runner)
	}
	for _, task := range s.Manifest.Tasks {
		if _, err := s.Task(task.Name); err != nil {
			return err
		}
	}
	if err := s.DropGrades(); err != nil {
		return err
	}
	g := &grader{study: s, evaluator: evaluator, out: out, grades: study.Grades{Manifest: s.Prepared.Manifest, Backend: evaluator.Backend()}}
	fmt.Fprintf(out, "Grading with the %s backend.\n", evaluator.Backend())
	if s.Cohort.Setting.Models == study.Replay {
		fmt.Fprintln(out, study.ReplayLabel)
	}
	var refused []string
	for _, attempt := range planned {
		evidence := s.Evidence(attempt)
		sound, err := g.attempt(ctx, evidence)
		if err != nil {
			return err
		}
		verdict, why := g.grades.Of(evidence)
		if verdict != nil {
			why = describe(s.Manifest.Cases[attempt.Case], *verdict)
		}
		if fmt.Fprintf(out, "  %s: %s\n", attempt.Key, envelope.Printable(why)); !sound {
			refused = append(refused, attempt.String())
		}
	}
	if err := s.SaveGrades(&g.grades); err != nil || len(refused) == 0 {
		return err
	}
	return fmt.Errorf("refused, for the reasons above: %s", strings.Join(refused, ", "))
}

func (g *grader) attempt(ctx context.Context, e *study.Evidence) (sound bool, err error) {
	if e.Unavailable() != "" {
		return len(e.Refusals) == 0, nil
	}
	controls, err := g.controls(ctx, e.Case)
	if err != nil || controls.Failure() != "" {
		return false, err
	}
	verdict, err := g.evaluate(ctx, e.String(), e.Case, e.Patch)
	if errors.Is(err, errTooLarge) {
		fmt.Fprintf(g.out, "  %s: %v\n", e.Key, err)
		return false, nil
	}
	g.grades.Scores = append(g.grades.Scores, study.Score{Planned: e.Planned, Verdict: verdict})
	return true, err
}

func (g *grader) controls(ctx context.Context, index int) (controls study.Controls, err error) {
	for _, known := range g.grades.Controls {
		if known.Case == index {
			return known, nil
		}
	}
	c := g.study.Manifest.Cases[index]
	fmt.Fprintf(g.out, "case %d, %s: %s\n", index, c, envelope.Printable(g.study.Prepared.DescribeGold(index)))
	task, err := g.study.Task(c.Task)
	if err != nil {
		return controls, err
	}
	combined, err := os.ReadFile(task.Combined())
	if controls.Case = index; err == nil {
		controls.Empty, err = g.evaluate(ctx, fmt.Sprintf("case%02d-empty", index), index, nil)
	}
	if err == nil {
		controls.Gold, err = g.evaluate(ctx, fmt.Sprintf("case%02d-gold", index), index, combined)
	}
	if err != nil {
		return controls, err
	}
	fmt.Fprintf(g.out, "  control, empty base: %s\n  control, combined gold patch: %s\n", describe(c, controls.Empty), describe(c, controls.Gold))
	if len(g.study.Prepared.GoldConflicts[index]) == 0 && controls.Failure() == "" {
		controls.Merged, err = g.merged(ctx, index)
	}
	g.grades.Controls = append(g.grades.Controls, controls)
	return controls, err
}

// merged tests a case's two gold patches together. That git can merge them does not make them agree.
func (g *grader) merged(ctx context.Context, index int) (*study.Verdict, error) {
	c := g.study.Manifest.Cases[index]
	changes, err := g.study.Gold(ctx, c)
	if err != nil {
		return nil, err
	}
	repo, commit := g.study.Base(c.Task)
	patch, err := gold.Together(ctx, repo, commit, changes[0], changes[1])
	if err != nil {
		return nil, err
	}
	verdict, err := g.evaluate(ctx, fmt.Sprintf("case%02d-merged", index), index, []byte(patch))
	if err == nil {
		fmt.Fprintf(g.out, "  the two gold patches, merged: %s\n", describe(c, verdict))
	}
	return &verdict, err
}

func (g *grader) evaluate(ctx context.Context, name string, index int, patch []byte) (study.Verdict, error) {
	c := g.study.Manifest.Cases[index]
	task, err := g.study.Task(c.Task)
	if err != nil {
		return study.Verdict{}, err
	}
	evaluation, err := g.evaluator.Evaluate(ctx, task, c, string(patch))
	if ctx.Err() != nil {
		return study.Verdict{}, errors.New("interrupted, with no grade saved")
	} else if err != nil {
		return study.Verdict{}, err
	}
	evaluation.Manifest, evaluation.Patch, evaluation.Backend = g.grades.Manifest, digest.Of(patch), g.grades.Backend
	return g.study.SaveEvaluation(name, evaluation)
}

func describe(c manifest.Case, verdict study.Verdict) string {
	words := map[bool]string{true: "passes", false: "fails"}
	return fmt.Sprintf("%s %s, %s %s", c.Feature(0), words[verdict.Passed[0]], c.Feature(1), words[verdict.Passed[1]])
}
