package study

import (
	"fmt"
	"slices"

	"ahub/scenarios/cooperbench/digest"
	"ahub/scenarios/cooperbench/manifest"
)

// Models says who answered the agents.
type Models string

// The sources of answers.
const (
	Accounts Models = "accounts"
	Replay   Models = "replay"
)

// ReplayLabel goes on everything that is derived from a replayed model.
const ReplayLabel = "Mechanics only: a script played the gold patches. This says nothing about how real models behave."

// Cohort is every attempt that was planned in a run directory, and what they all share.
type Cohort struct {
	Setting Setting   `json:"setting"`
	Planned []Planned `json:"planned"`
}

// Setting must be equal for attempts to be pooled.
type Setting struct {
	Models Models     `json:"models"`
	Hub    digest.Sum `json:"hub"`    // of the ahub binary
	Runner digest.Sum `json:"runner"` // of the cooperbench binary
}

// Differs names what sets two settings apart, or returns "".
func (s Setting) Differs(other Setting) string {
	switch {
	case s.Models != other.Models:
		return fmt.Sprintf("--model %s, not %s", s.Models, other.Models)
	case s.Hub != other.Hub:
		return "another build of ahub"
	case s.Runner != other.Runner:
		return "another build of cooperbench"
	default:
		return ""
	}
}

// Key names an attempt.
type Key struct {
	Case   int          `json:"case"`
	Repeat int          `json:"repeat"`
	Arm    manifest.Arm `json:"arm"`
	// Calibration counts the runs with --setup-only. It is 0 for an attempt that is given the features.
	Calibration int `json:"calibration,omitzero"`
}

func (k Key) String() string {
	if k.Calibration > 0 {
		return fmt.Sprintf("case%02d-setup%d-%s", k.Case, k.Calibration, k.Arm)
	}
	return fmt.Sprintf("case%02d-r%d-%s", k.Case, k.Repeat, k.Arm)
}

// Planned is written down before an attempt begins, so that none can be left out later.
type Planned struct {
	Key    `json:",embed"`
	Record digest.Sum `json:"record,omitzero"` // once it has one
}

// Scored lists the planned attempts that are no calibration.
func (c *Cohort) Scored() []Planned {
	return slices.DeleteFunc(slices.Clone(c.Planned), func(p Planned) bool { return p.Calibration > 0 })
}

// Plan adds every arm of each case, in the order in which they are to run, and returns them.
func (s *Study) Plan(setting Setting, cases []int, repeat int, setupOnly bool) ([]Planned, error) {
	if err := s.Manifest.CheckCases(cases); err != nil {
		return nil, err
	}
	calibration, scored := 0, s.Cohort.Scored()
	if setupOnly {
		calibration = 1
		for _, earlier := range s.Cohort.Planned {
			calibration = max(calibration, earlier.Calibration+1)
		}
	} else if difference := s.Cohort.Setting.Differs(setting); len(scored) > 0 && difference != "" {
		return nil, fmt.Errorf("the earlier attempts in %s were made with %s; use the same, or prepare a new run", s.Dir, difference)
	}
	first := len(s.Cohort.Planned)
	for _, index := range cases {
		if !setupOnly && slices.ContainsFunc(scored, func(p Planned) bool { return p.Case == index && p.Repeat == repeat }) {
			return nil, fmt.Errorf("repeat %d of case %d was run already, and its results stand; give another --repeat", repeat, index)
		}
		for _, arm := range s.Manifest.Order(index, repeat) {
			s.Cohort.Planned = append(s.Cohort.Planned, Planned{Key: Key{Case: index, Repeat: repeat, Arm: arm, Calibration: calibration}})
		}
	}
	if !setupOnly {
		s.Cohort.Setting = setting
	}
	return s.Cohort.Planned[first:], s.SaveCohort()
}

// SaveCohort stores the cohort as it is now.
func (s *Study) SaveCohort() error {
	_, err := WriteJSON(s.path(cohortFile), s.Cohort)
	return err
}

// AttemptPath returns the path of an attempt's folder, or of something in it.
func (s *Study) AttemptPath(key Key, names ...string) string {
	return s.path(append([]string{"attempts", key.String()}, names...)...)
}
