package sim

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"sync"
	"sync/atomic"

	"ahub/actors/engine"
)

// maxListedFailures bounds the report; Summary.Failures counts them all.
const maxListedFailures = 20

// Search says which seeds to run: First, First+Stride and so on, up to Last.
type Search struct {
	Name        string // of the scenario, for its failures
	First, Last uint64
	Stride      uint64                     // zero is one
	Scenario    func(seed uint64) Scenario // nil is Generate
	Workers     int
	FailFast    bool      // end at the first seed that fails
	Progress    *Progress // if set, counts the runs as they end
	crashing    bool      // its seeds are crash points
}

// Progress may be read while a search runs.
type Progress struct{ Runs, Failures atomic.Int64 }

// Summary is the outcome of the first Runs seeds of a search. It does not depend on how many workers ran them.
type Summary struct {
	Runs      int       `json:"runs"`
	Inputs    uint64    `json:"inputs"`
	Steps     uint64    `json:"steps"`
	Failures  int       `json:"failures"`
	TraceHash string    `json:"trace_hash"`
	Failed    []Failure `json:"failed,omitempty"`
	Reach
}

// Failure is a seed whose run broke a property.
type Failure struct {
	Scenario string   `json:"scenario,omitzero"`
	Seed     uint64   `json:"seed"`
	CrashAt  int      `json:"crash_at,omitzero"`
	Property Property `json:"property"`
	Detail   string   `json:"detail"`
}

// Run runs the seeds' scenarios in order, until they or ctx end.
func (s Search) Run(ctx context.Context) Summary { return s.After(ctx, Summary{}) }

// After is Run for a search that adds to the outcome of earlier ones.
func (s Search) After(ctx context.Context, summary Summary) Summary {
	const chunkSeeds = 256 // keeps memory flat however many seeds there are
	if s.Stride = max(s.Stride, 1); s.Scenario == nil {
		s.Scenario = Generate
	}
	if s.Progress == nil {
		s.Progress = &Progress{}
	}
	if summary.Marks == nil {
		summary.Reach = newReach()
	}
	trace := sha256.New()
	trace.Write([]byte(summary.TraceHash))
	for start := s.First; ; start += chunkSeeds * s.Stride {
		further := (s.Last - start) / s.Stride
		over := further < chunkSeeds
		for _, result := range s.runChunk(ctx, start, min(chunkSeeds-1, further)+1) {
			summary.add(s, result)
			trace.Write(binary.BigEndian.AppendUint64(nil, result.Trace))
			if s.FailFast && result.Violation != nil {
				over = true
				break
			}
		}
		summary.TraceHash = hex.EncodeToString(trace.Sum(nil)[:16])
		if over || ctx.Err() != nil {
			return summary
		}
	}
}

// CrashingEverywhere returns a search of the first seed's run, with a crash at each of its crash
// points in turn. A crash may change what a file expects, so only the properties count.
func (s Search) CrashingEverywhere() Search {
	scenario := s.Scenario(s.First)
	scenario.CrashAt = 0
	s.First, s.Last, s.crashing = 1, uint64(scenario.Run(engine.NewSystem()).CrashPoints), true
	s.Scenario = func(point uint64) Scenario { return scenario.CrashingAt(int(point)) }
	return s
}

// runChunk finishes every run that it begins, so that the results have no gap.
func (s Search) runChunk(ctx context.Context, start, count uint64) []Result {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	results := make([]Result, count)
	var taken atomic.Uint64
	var running sync.WaitGroup
	for range min(uint64(s.Workers), count) {
		running.Go(func() {
			system := engine.NewSystem() // one that is kept grows for a long time, as its registry fills
			for ctx.Err() == nil {
				i := taken.Add(1) - 1
				if i >= count {
					return
				}
				results[i] = s.Scenario(start + i*s.Stride).Run(system)
				if s.Progress.Runs.Add(1); results[i].Violation == nil {
					continue
				}
				if s.Progress.Failures.Add(1); s.FailFast {
					stop()
				}
			}
		})
	}
	running.Wait()
	return results[:min(taken.Load(), count)]
}

func (s *Summary) add(search Search, result Result) {
	s.Runs++
	s.Inputs += result.Inputs
	s.Steps += result.Steps
	s.Reach.add(result.Reach)
	if v := result.Violation; v != nil {
		if s.Failures++; len(s.Failed) < maxListedFailures {
			failure := Failure{Scenario: search.Name, Seed: result.Seed, Property: v.Property, Detail: v.Detail}
			if search.crashing {
				failure.CrashAt = result.CrashAt
			}
			s.Failed = append(s.Failed, failure)
		}
	}
}
