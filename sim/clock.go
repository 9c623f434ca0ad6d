package sim

import (
	"container/heap"
	"time"

	"ahub/protocol/envelope"
)

// epoch is the wall time at which every run starts: 2027-01-01T00:00:00Z.
const epoch envelope.Millis = 1_798_761_600_000

// clock is virtual time and everything that is due in it.
type clock struct {
	elapsed time.Duration // stands still while the machine sleeps, as timers do
	skew    time.Duration // what sleep and adjustments have added to the wall clock
	agenda  agenda
	planned uint64
}

type appointment struct {
	at    time.Duration
	order uint64
	run   func()
}

func (c *clock) now() envelope.Millis { return epoch.Add(c.elapsed + c.skew) }

// after runs do in d, behind whatever is already due then.
func (c *clock) after(d time.Duration, do func()) {
	c.planned++
	c.agenda = append(c.agenda, appointment{at: c.elapsed + max(0, d), order: c.planned, run: do})
	heap.Fix(&c.agenda, len(c.agenda)-1)
}

// next moves to the first appointment up to limit and returns it, or else moves to limit.
func (c *clock) next(limit time.Duration) func() {
	if len(c.agenda) == 0 || c.agenda[0].at > limit {
		c.elapsed = limit
		return nil
	}
	first := c.agenda[0]
	heap.Pop(&c.agenda)
	c.elapsed = first.at
	return first.run
}

// agenda implements heap.Interface. Entries are added and read directly, which spares boxing them.
type agenda []appointment

func (a *agenda) Len() int      { return len(*a) }
func (a *agenda) Swap(i, j int) { (*a)[i], (*a)[j] = (*a)[j], (*a)[i] }
func (a *agenda) Push(x any)    { *a = append(*a, x.(appointment)) }

func (a *agenda) Less(i, j int) bool {
	x, y := &(*a)[i], &(*a)[j]
	return x.at < y.at || x.at == y.at && x.order < y.order
}

func (a *agenda) Pop() any {
	*a = (*a)[:len(*a)-1]
	return nil
}
