package transcript

import (
	"time"

	"ahub/protocol/record"
)

// maxCount is the largest number that every reader of JSON holds exactly.
const maxCount = 1<<53 - 1

// Count is a number that a client may leave out.
type Count struct {
	N     int64
	Known bool
}

func countOf(n *int64) Count {
	if n == nil {
		return Count{}
	}
	return Count{N: *n, Known: true}
}

// Value returns nil for an unknown count.
func (c Count) Value() *int64 {
	if !c.Known {
		return nil
	}
	return &c.N
}

// Tokens is a count by kind, as its client means it: Codex's Input includes the cached tokens,
// and Claude's does not. Reasoning is part of Output.
type Tokens struct{ Input, CacheRead, CacheWrite, Output, Reasoning Count }

func (t *Tokens) counts() [5]*Count {
	return [...]*Count{&t.Input, &t.CacheRead, &t.CacheWrite, &t.Output, &t.Reasoning}
}

// Plus returns the sum, in which a kind is known if either knows it.
func (t Tokens) Plus(u Tokens) Tokens { return t.shifted(u, 1) }

func (t Tokens) shifted(by Tokens, sign int64) Tokens {
	others := by.counts()
	for i, count := range t.counts() {
		count.N, count.Known = count.N+sign*others[i].N, count.Known || others[i].Known
	}
	return t
}

func (t Tokens) valid() bool {
	for _, count := range t.counts() {
		if count.N < 0 || count.N > maxCount {
			return false
		}
	}
	return true
}

// Processed returns all that the model read and wrote, which means the same for both clients.
func (t Tokens) Processed(kind record.PeerKind) Count {
	sum := Count{N: t.Input.N + t.Output.N, Known: t.Input.Known && t.Output.Known}
	if kind == record.KindClaude {
		sum.N, sum.Known = sum.N+t.CacheRead.N+t.CacheWrite.N, sum.Known && t.CacheRead.Known && t.CacheWrite.Known
	}
	sum.Known = sum.Known && sum.N <= maxCount
	return sum
}

// Point is an agent's cumulative count from the time at which it changed. No child's is in it.
type Point struct {
	At time.Time
	Tokens
	resets   int  // how often the count has fallen, as Codex's does when its context overflows
	afterGap bool // points just before it were dropped
}

func (p Point) time() time.Time { return p.At }

// Total returns the newest count, with a zero At if there is none.
func (l *Log) Total() Point { return l.Tokens.Newest() }

func (l *Log) count(at time.Time, total Tokens) {
	newest := l.Total()
	if total == newest.Tokens {
		return
	}
	point := Point{At: notBefore(at, newest.At), Tokens: total, resets: newest.resets}
	if !total.shifted(newest.Tokens, -1).valid() {
		point.resets++
	}
	if l.Tokens.Items = append(l.Tokens.Items, point); len(l.Tokens.Items) > 2*keptPoints {
		l.thin()
	}
}

// thin drops the older half of the points, but for those on either side of a pin or a turn's end.
func (l *Log) thin() {
	all := l.Tokens.Items
	old, times := all[:len(all)-keptPoints], append([]time.Time{{}}, l.Pins...)
	for _, turn := range l.Turns.Items {
		times = append(times, turn.End)
	}
	needed := make([]bool, len(all))
	for _, t := range times[:min(len(times), keptPoints/4)] {
		if _, after := within(all, Span{Until: t}, Point.time); after < len(all) {
			needed[max(0, after-1)], needed[after] = true, true
		}
	}
	kept, dropped := make([]Point, 0, 2*keptPoints+1), false
	for i, point := range all {
		if i < len(old) && !needed[i] {
			dropped = true
			continue
		}
		point.afterGap, dropped = point.afterGap || dropped, false
		kept = append(kept, point)
	}
	l.Tokens = Recent[Point]{Items: kept, Cut: true}
}

// Growth is the points of a span, counted from its start.
type Growth struct {
	base   Tokens
	points []Point
}

// Growth is false if the count fell within the span, or an end of it lies among dropped points.
func (l *Log) Growth(span Span) (Growth, bool) {
	all := l.Tokens.Items
	first, end := within(all, span, Point.time)
	var base Point
	if first > 0 {
		base = all[first-1]
	}
	exact := func(after int) bool { return after == len(all) || !all[after].afterGap }
	return Growth{base: base.Tokens, points: all[first:end]}, exact(first) && exact(end) && (first == end || all[end-1].resets == base.resets)
}

// Len returns the number of points.
func (g Growth) Len() int { return len(g.points) }

// At returns a point, counting from the oldest.
func (g Growth) At(i int) Point {
	return Point{At: g.points[i].At, Tokens: g.points[i].shifted(g.base, -1)}
}
