package sim

import (
	"maps"
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
)

// Reach counts how often each mark was passed and each failpoint fired.
type Reach struct {
	Marks      map[msg.Mark]int         `json:"marks"`
	Failpoints map[engine.Failpoint]int `json:"failpoints"`
}

func newReach() Reach { return Reach{Marks: zeroes(msg.Marks), Failpoints: zeroes(engine.Failpoints)} }

func (r Reach) add(other Reach) {
	addCounts(r.Marks, other.Marks)
	addCounts(r.Failpoints, other.Failpoints)
}

// Missed names the marks and failpoints that were never reached.
func (r Reach) Missed() []string { return append(uncounted(r.Marks), uncounted(r.Failpoints)...) }

func zeroes[Name ~string](names []Name) map[Name]int {
	counts := make(map[Name]int, len(names))
	for _, name := range names {
		counts[name] = 0
	}
	return counts
}

func addCounts[Name ~string](into, from map[Name]int) {
	for name, n := range from {
		into[name] += n
	}
}

func uncounted[Name ~string](counts map[Name]int) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if counts[name] == 0 {
			names = append(names, string(name))
		}
	}
	return names
}
