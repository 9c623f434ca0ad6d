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

// Summary is the outcome of a range of seeds. It does not depend on how many workers ran them.
type Summary struct {
	Runs      int       `json:"runs"`
	Steps     uint64    `json:"steps"`
	Failures  int       `json:"failures"`
	TraceHash string    `json:"trace_hash"`
	Failed    []Failure `json:"failed,omitempty"`
}

// Failure is a seed whose run broke a property.
type Failure struct {
	Seed     uint64   `json:"seed"`
	Property Property `json:"property"`
	Detail   string   `json:"detail"`
}

// Sweep runs the scenarios of the seeds first to last, each on one of the workers' goroutines.
func Sweep(ctx context.Context, first, last uint64, workers int) (Summary, error) {
	const chunkSeeds = 1024 // keeps memory flat however many seeds there are
	systems := make([]*engine.System, workers)
	for i := range systems {
		systems[i] = engine.NewSystem()
	}
	var summary Summary
	trace := sha256.New()
	for start := first; ; start += chunkSeeds {
		results := make([]Result, min(chunkSeeds-1, last-start)+1)
		if runChunk(ctx, systems, start, results); ctx.Err() != nil {
			return summary, ctx.Err()
		}
		for i, result := range results {
			summary.add(start+uint64(i), result)
			trace.Write(binary.BigEndian.AppendUint64(nil, result.Trace))
		}
		if last-start < chunkSeeds {
			summary.TraceHash = hex.EncodeToString(trace.Sum(nil)[:16])
			return summary, nil
		}
	}
}

func runChunk(ctx context.Context, systems []*engine.System, start uint64, results []Result) {
	var taken atomic.Uint64
	var running sync.WaitGroup
	for _, system := range systems {
		running.Go(func() {
			for i := taken.Add(1) - 1; i < uint64(len(results)) && ctx.Err() == nil; i = taken.Add(1) - 1 {
				results[i] = Generate(start + i).Run(system)
			}
		})
	}
	running.Wait()
}

func (s *Summary) add(seed uint64, result Result) {
	s.Runs++
	s.Steps += result.Steps
	if v := result.Violation; v != nil {
		if s.Failures++; len(s.Failed) < maxListedFailures {
			s.Failed = append(s.Failed, Failure{Seed: seed, Property: v.Property, Detail: v.Detail})
		}
	}
}
