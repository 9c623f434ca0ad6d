package main

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"ahub/sim"
)

const root = "../.."

func TestEverySnippetMatchesOnce(t *testing.T) {
	for _, m := range mutants {
		if _, err := m.source(root); err != nil {
			t.Errorf("%s: %v", m.name, err)
		}
	}
}

func TestEveryRegressionNamesAShippedScenario(t *testing.T) {
	for _, m := range regressions {
		if _, err := runsOf(m.scenario); err != nil || m.scenario == "" {
			t.Errorf("%s has no scenario %q: %v", m.name, m.scenario, err)
		}
	}
}

// The properties come from their declarations, so that a new one cannot be left off a list.
func TestEveryPropertyHasAMutant(t *testing.T) {
	source, err := os.ReadFile(root + "/sim/property.go")
	if err != nil {
		t.Fatal(err)
	}
	declared := regexp.MustCompile(`\sProperty = "(.+)"`).FindAllSubmatch(source, -1)
	if len(declared) == 0 {
		t.Fatal("sim/property.go declares no property")
	}
	for _, match := range declared {
		property := sim.Property(match[1])
		if property == sim.Expected {
			continue // only a scenario file has any, so no search of seeds can break it
		}
		if !slices.ContainsFunc(mutants, func(m mutant) bool { return m.breaks == property && m.scenario == "" }) {
			t.Errorf("no mutant breaks %s", property)
		}
	}
}
