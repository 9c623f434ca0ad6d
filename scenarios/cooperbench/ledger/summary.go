package ledger

import (
	"slices"
	"strings"

	"ahub/scenarios/cooperbench/manifest"
	"ahub/scenarios/cooperbench/study"
)

// Summary sums up an arm.
type Summary struct {
	Arm       manifest.Arm `json:"arm"`
	Planned   int          `json:"planned"`
	Completed int          `json:"completed"` // validly, as are the timeouts
	Timeouts  int          `json:"timeouts"`
	Treated   int          `json:"treated"`
	Paired    int          `json:"paired"`
	// Unavailable counts by reason the attempts that are outside the scores.
	Unavailable map[string]int `json:"unavailable"`
	Score       Score          `json:"score"`
	// CleanGold and ConflictingGold split Score by whether the pair's gold patches merge and pass.
	CleanGold       Score           `json:"cleanGold"`
	ConflictingGold Score           `json:"conflictingGold"`
	Measures        map[string]Stat `json:"measures"`
}

// Score counts graded attempts.
type Score struct {
	Graded         int `json:"graded"`
	BothPassed     int `json:"bothPassed"`
	FeaturesPassed int `json:"featuresPassed"`
}

// Stat sums up a measure. A figure with nothing known behind it is null.
type Stat struct {
	Median        *float64 `json:"median"`        // over valid completed attempts
	PairedMedian  *float64 `json:"pairedMedian"`  // over the paired ones
	TreatedMedian *float64 `json:"treatedMedian"` // over the valid completed ones with a silent cohort
	Total         *float64 `json:"total"`         // over all that were handed their tasks
	Known         int      `json:"known"`
	Unknown       int      `json:"unknown"`
}

func (l *Ledger) summarize(arm manifest.Arm) Summary {
	attempts := l.Of(arm)
	timed := only(attempts, (*Attempt).Timed)
	treated := only(timed, func(a *Attempt) bool { return a.Treated })
	paired := only(timed, func(a *Attempt) bool { return a.Paired })
	s := Summary{
		Arm: arm, Planned: len(attempts), Completed: len(timed), Treated: len(treated), Paired: len(paired),
		Unavailable: map[string]int{}, Measures: map[string]Stat{},
	}
	for _, a := range attempts {
		s.count(a)
	}
	for _, m := range measures {
		if m.applies(arm) {
			known := values(attempts, m.Name)
			stat := Stat{Median: median(values(timed, m.Name)), PairedMedian: median(values(paired, m.Name)), TreatedMedian: median(values(treated, m.Name))}
			stat.Known, stat.Unknown = len(known), len(only(attempts, func(a *Attempt) bool { return a.Measures != nil }))-len(known)
			if len(known) > 0 && m.Adds {
				stat.Total = new(sum(known))
			}
			s.Measures[m.Name] = stat
		}
	}
	return s
}

func (s *Summary) count(a *Attempt) {
	if a.Valid && a.End == study.WallTimeout {
		s.Timeouts++
	}
	if a.Passed == nil {
		reason, _, _ := strings.Cut(a.Unavailable, ":")
		s.Unavailable[reason]++
		return
	}
	part := &s.CleanGold
	if a.Gold != study.Merge {
		part = &s.ConflictingGold
	}
	passed := len(only(a.Passed[:], func(passed bool) bool { return passed }))
	for _, score := range []*Score{&s.Score, part} {
		score.Graded++
		score.FeaturesPassed += passed
		score.BothPassed += passed / len(a.Passed)
	}
}

func values(attempts []*Attempt, measure string) (known []float64) {
	for _, a := range attempts {
		if value := a.Measures[measure]; value != nil {
			known = append(known, *value)
		}
	}
	return known
}

func median(values []float64) *float64 {
	if len(values) == 0 {
		return nil
	}
	sorted := slices.Sorted(slices.Values(values))
	return new((sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2)
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}
