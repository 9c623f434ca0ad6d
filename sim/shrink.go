package sim

import (
	"context"
	"slices"
	"strings"

	"ahub/actors/engine"
)

// A scenario with a line less draws other random numbers, so it gets several seeds to fail with.
// Counting actor steps and not time makes the result the same on every machine.
// One that is still longer than readableSteps gets many more.
const (
	usualShrinkSeeds = 16
	maxShrinkSeeds   = 1024
	readableSteps    = 6
	maxShrinkSteps   = 15_000_000
)

// shrinker holds the smallest scenario so far that fails as the first did.
type shrinker struct {
	system    *engine.System
	smallest  Scenario
	violation *Violation
	seeds     uint64
	steps     uint64
}

// Shrink drops lines from a failing scenario for as long as it still breaks the same property, or
// until ctx ends. It returns no violation if the scenario passes.
func Shrink(ctx context.Context, failing Scenario) (Scenario, *Violation) {
	s := shrinker{system: engine.NewSystem(), smallest: failing}
	if s.violation = failing.Run(s.system).Violation; s.violation == nil {
		return failing, nil
	}
	for s.seeds = 1; s.seeds <= usualShrinkSeeds || s.seeds <= maxShrinkSeeds && len(s.smallest.Steps) > readableSteps; s.seeds *= 4 {
		for shrunk := true; shrunk; {
			shrunk = s.pass(ctx)
		}
	}
	return s.smallest, s.violation
}

// pass tries to drop ever shorter runs of lines, from the end, where steps follow the failure.
func (s *shrinker) pass(ctx context.Context) (shrunk bool) {
	for size := len(s.smallest.lines()) / 2; size > 0; size /= 2 {
		for end := len(s.smallest.lines()); end > 0 && s.steps < maxShrinkSteps && ctx.Err() == nil; end -= size {
			lines := s.smallest.lines()
			end = min(end, len(lines))
			shrunk = s.try(dropLines(lines, max(end-size, 0), end)) || shrunk
		}
	}
	return shrunk
}

// dropLines drops some lines, and the steps of the peers among them.
func dropLines(lines []string, from, to int) []string {
	var peers []string
	for _, line := range lines[from:to] {
		if words := strings.Fields(line); words[0] == "peer" {
			peers = append(peers, words[1])
		}
	}
	return slices.DeleteFunc(slices.Delete(lines, from, to), func(line string) bool {
		words := strings.Fields(line)
		return words[0] == "at" && slices.ContainsFunc(words[3:], func(word string) bool { return slices.Contains(peers, word) })
	})
}

func (s *shrinker) try(lines []string) bool {
	candidate, err := Parse("", []byte(strings.Join(lines, "\n")))
	candidate.About, candidate.Seed = s.smallest.About, s.smallest.Seed
	if err != nil || len(candidate.lines()) >= len(s.smallest.lines()) {
		return false
	}
	for range s.seeds {
		result := candidate.Run(s.system)
		s.steps += result.Steps
		// An empty scenario misses most expectations, so the count must stay the same too.
		if v := result.Violation; v != nil && v.Property == s.violation.Property && (v.Property != Expected || v.Detail == s.violation.Detail) {
			s.smallest, s.violation = candidate, v
			return true
		}
		candidate.Seed++
	}
	return false
}
