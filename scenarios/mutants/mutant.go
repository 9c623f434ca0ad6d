package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ahub/sim"
)

// mutant is one bug: a snippet of a production file, and what stands in its place.
type mutant struct {
	name        string
	bug         string
	breaks      sim.Property
	file        string // under actors/
	snippet     string
	replacement string
	scenario    string // the shipped one that must catch it, or else generated ones must
}

var mutants = slices.Concat(deliveryMutants, taskMutants, coordinationMutants, guardMutants, cockpitMutants, regressions)

func (m mutant) path(root string) string { return filepath.Join(root, "actors", m.file) }

// source returns the mutant's file with the bug in it.
func (m mutant) source(root string) ([]byte, error) {
	original, err := os.ReadFile(m.path(root))
	if err != nil {
		return nil, err
	}
	if n := strings.Count(string(original), m.snippet); n != 1 {
		return nil, fmt.Errorf("actors/%s has this snippet %d times, not once: %s", m.file, n, m.snippet)
	}
	return []byte(strings.Replace(string(original), m.snippet, m.replacement, 1)), nil
}
