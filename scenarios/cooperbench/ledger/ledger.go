// Package ledger measures the attempts of one or several runs, and sums them up by arm.
package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ahub/scenarios/cooperbench/digest"
	"ahub/scenarios/cooperbench/manifest"
	"ahub/scenarios/cooperbench/study"
)

// Ledger is private until it is redacted.
type Ledger struct {
	Manifest    string        `json:"manifest"`
	ManifestSum digest.Sum    `json:"manifestSha256"`
	Models      study.Models  `json:"models"`
	Label       string        `json:"label,omitzero"`
	Backend     study.Backend `json:"backend,omitzero"` // that graded
	Units       []Unit        `json:"units"`
	Arms        []Summary     `json:"arms"`
	Attempts    []*Attempt    `json:"attempts"`
	Missing     []study.Key   `json:"missing"`
}

// Attempt is one that was planned, whatever became of it.
type Attempt struct {
	study.Key     `json:",embed"`
	Features      [2]string `json:"features"`
	Gold          study.Fit `json:"gold"`
	GoldConflicts []string  `json:"goldConflicts"`
	End           study.End `json:"end,omitzero"`
	Valid         bool      `json:"valid"`
	Paired        bool      `json:"paired"` // every arm completed this case and repeat validly
	// Treated says of a turn-free attempt that a silent cohort formed.
	Treated     bool     `json:"treated,omitzero"`
	Passed      *[2]bool `json:"passed"`
	Unavailable string   `json:"unavailable,omitzero"` // why Passed is null
	// Measures has those that apply to the arm, if the tasks were handed out. Null is unknown.
	Measures map[string]*float64 `json:"measures"`
	Details  *Details            `json:"details,omitzero"`
}

// Timed reports whether the attempt counts in medians.
func (a *Attempt) Timed() bool { return a.Valid && a.End == study.Completed }

// Build pools runs. With a plan's name, it lists as missing all of that plan that no run attempted.
func Build(ctx context.Context, runs []*study.Study, plan string) (*Ledger, error) {
	m := runs[0].Manifest
	l := &Ledger{Manifest: m.Name, ManifestSum: m.Sum(), Units: Units()}
	if err := checkPool(runs); err != nil {
		return nil, err
	}
	for _, s := range runs {
		if err := l.add(ctx, s); err != nil {
			return nil, err
		}
	}
	if plan != "" {
		if err := l.addPlan(runs[0], plan); err != nil {
			return nil, err
		}
	}
	if len(l.Attempts) == 0 {
		return nil, errors.New("there is no attempt to measure; `cooperbench run` makes them, without --setup-only")
	}
	if l.Models == study.Replay {
		l.Label = study.ReplayLabel
	}
	slices.SortFunc(l.Attempts, func(a, b *Attempt) int {
		return cmp.Or(a.Case-b.Case, a.Repeat-b.Repeat, slices.Index(m.Arms, a.Arm)-slices.Index(m.Arms, b.Arm))
	})
	for arms := range slices.Chunk(l.Attempts, len(m.Arms)) { // a case and repeat is always planned in every arm
		for _, a := range arms {
			a.Paired = len(only(arms, (*Attempt).Timed)) == len(m.Arms)
		}
	}
	for _, arm := range m.Arms {
		l.Arms = append(l.Arms, l.summarize(arm))
	}
	return l, nil
}

// Redact removes the agents' code, and the words of errors, which may name this machine's paths.
func (l *Ledger) Redact() {
	for _, a := range l.Attempts {
		if a.Details = nil; a.End != "" && strings.HasPrefix(a.Unavailable, string(a.End)) {
			a.Unavailable = string(a.End)
		}
	}
}

func checkPool(runs []*study.Study) error {
	for i, s := range runs {
		for _, earlier := range runs[:i] {
			if s.Prepared.Manifest != earlier.Prepared.Manifest {
				return fmt.Errorf("%s has another manifest than %s; measure them apart", s.Dir, earlier.Dir)
			}
			ours, theirs := s.Cohort.Scored(), earlier.Cohort.Scored()
			for _, planned := range ours {
				if slices.ContainsFunc(theirs, func(other study.Planned) bool { return other.Key == planned.Key }) {
					return fmt.Errorf("repeat %d of case %d is in both %s and %s; a repeat counts once, so leave one out", planned.Repeat, planned.Case, earlier.Dir, s.Dir)
				}
			}
			if difference := s.Cohort.Setting.Differs(earlier.Cohort.Setting); difference != "" && len(ours) > 0 && len(theirs) > 0 {
				return fmt.Errorf("%s was run with %s, unlike %s; measure them apart", s.Dir, difference, earlier.Dir)
			}
		}
	}
	return nil
}

func (l *Ledger) add(ctx context.Context, s *study.Study) error {
	grades, err := s.Grades()
	if err != nil {
		return err
	}
	if l.Backend = cmp.Or(l.Backend, grades.Backend); grades.Backend != "" && grades.Backend != l.Backend {
		return fmt.Errorf("%s was graded with the %s backend, and an earlier run with %s; grade them alike", s.Dir, grades.Backend, l.Backend)
	}
	l.Models = cmp.Or(l.Models, s.Cohort.Setting.Models)
	for _, planned := range s.Cohort.Scored() {
		evidence := s.Evidence(planned)
		a := l.enter(s, grades, evidence)
		if evidence.Record != nil && evidence.Record.AssignedAt != 0 {
			subject := newSubject(evidence)
			subject.contributions = contributionsOf(ctx, s, evidence)
			a.Measures, a.Details, a.Treated = subject.measure(), subject.details(), subject.treated()
		}
	}
	return ctx.Err()
}

func (l *Ledger) enter(s *study.Study, grades *study.Grades, e *study.Evidence) *Attempt {
	c := s.Manifest.Cases[e.Case]
	a := &Attempt{Key: e.Key, Features: [2]string{c.Feature(0), c.Feature(1)}, Valid: e.Unavailable() == ""}
	a.Gold, a.GoldConflicts = s.Fit(grades, e.Case), s.Prepared.GoldConflicts[e.Case]
	verdict, unavailable := grades.Of(e)
	if a.Unavailable = unavailable; verdict != nil {
		a.Passed = &verdict.Passed
	}
	if e.Record != nil {
		a.End = e.Record.End
	} else if e.Missing() {
		l.Missing = append(l.Missing, e.Key)
	}
	l.Attempts = append(l.Attempts, a)
	return a
}

func (l *Ledger) addPlan(s *study.Study, name string) error {
	plan, err := s.Manifest.Plan(name)
	for _, index := range plan.Cases {
		for repeat := range plan.Repeats {
			for _, arm := range s.Manifest.Arms {
				key := study.Key{Case: index, Repeat: repeat, Arm: arm}
				if !slices.ContainsFunc(l.Attempts, func(a *Attempt) bool { return a.Key == key }) {
					l.enter(s, &study.Grades{}, s.Evidence(study.Planned{Key: key}))
				}
			}
		}
	}
	return err
}

// Of returns an arm's attempts.
func (l *Ledger) Of(arm manifest.Arm) []*Attempt {
	return only(l.Attempts, func(a *Attempt) bool { return a.Arm == arm })
}

func only[T any](all []T, keep func(T) bool) (kept []T) {
	for _, item := range all {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
