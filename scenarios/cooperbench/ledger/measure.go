package ledger

import (
	"slices"

	"ahub/protocol/envelope"
	"ahub/scenarios/cooperbench/manifest"
)

// Unit says what a measure counts, and what it covers.
type Unit struct {
	Name     string `json:"name"`
	Unit     string `json:"unit"`
	Coverage string `json:"coverage"`
	Adds     bool   `json:"adds"` // so that it has a total
}

// measure returns nil for what an attempt leaves unknown.
type measure struct {
	Unit
	applies func(manifest.Arm) bool
	of      func(*subject) *float64
}

var measures = slices.Concat(timeMeasures(), agentMeasures(manifest.Codex), agentMeasures(manifest.Claude), messageMeasures(), factMeasures(), hookMeasures(), contributionMeasures())

// Units lists every measure.
func Units() (units []Unit) {
	for _, m := range measures {
		units = append(units, m.Unit)
	}
	return units
}

func (s *subject) measure() map[string]*float64 {
	measured := map[string]*float64{}
	for _, m := range measures {
		if m.applies(s.Arm) {
			measured[m.Name] = m.of(s)
		}
	}
	return measured
}

func everyArm(manifest.Arm) bool { return true }

func turnFree(arm manifest.Arm) bool { return arm == manifest.TurnFree }

func with(agent envelope.PeerID) func(manifest.Arm) bool {
	return func(arm manifest.Arm) bool { return arm.Has(agent) }
}

func count[T any](items []T) *float64 { return new(float64(len(items))) }

func each[T any](items []T, value func(T) float64) (values []float64) {
	for _, item := range items {
		values = append(values, value(item))
	}
	return values
}

// fromEvents makes a measure unknown when the hub's events are.
func fromEvents(of func(*subject) *float64) func(*subject) *float64 {
	return func(s *subject) *float64 {
		if s.Events == nil {
			return nil
		}
		return of(s)
	}
}
