package board

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

const (
	minMeasured       = 5
	maxFailurePercent = 30
	// A difference below this part of the single time decides nothing.
	inconclusiveDivisor = 10
)

// observation is how one task went for one peer.
type observation struct {
	task     envelope.TaskID
	measured bool // both stages are known
	// orientation runs from the hand-out to the accept, and work from there to the first done.
	orientation, work time.Duration
	failure           record.TaskEvent // the first, if any
}

// contender is one of the two peers that overlapping tasks would be split between.
type contender struct {
	peer      envelope.PeerID
	task      envelope.TaskID
	class     record.Class
	state     record.PeerState
	taking    bool // if it is busy, then with the task that the prediction is for
	otherWork int
	history   []observation
}

// pace is a peer's median time for each stage.
type pace struct{ orientation, work time.Duration }

func (p pace) finishes(units time.Duration) time.Duration { return p.orientation + units*p.work }

// predictSplit says whether two peers with a unit of work each finish sooner than the better of
// them with both. It is a pure function, and nothing acts on its result.
func predictSplit(own, other contender) event.Split {
	split := event.Split{Task: own.task, Verdict: event.SplitUnknown}
	say := func(format string, args ...any) { split.Trace = append(split.Trace, fmt.Sprintf(format, args...)) }
	say("units: #%d (%s) and #%d (%s)", own.task, own.peer, other.task, other.peer)
	if own.class != other.class {
		split.Reason = "the tasks differ in class, so they are not equal units"
	}
	var paces [2]pace
	for i, c := range []contender{own, other} {
		tally := tallyOf(c.history)
		paces[i] = pace{orientation: quartile(tally.orientations, 2), work: quartile(tally.works, 2)}
		say("%s: %s, %d other open, %d observed, %d measured, %d failed", c.peer, c.state, c.otherWork, len(c.history), len(tally.works), tally.failed)
		if len(tally.works) > 0 {
			say("%s: median orientation %v, median work %v, interquartile range %v", c.peer, paces[i].orientation, paces[i].work, tally.spread())
		}
		split.Reason = cmp.Or(split.Reason, c.doubt(tally))
	}
	if split.Reason == "" {
		together := max(paces[0].finishes(1), paces[1].finishes(1))
		alone := min(paces[0].finishes(2), paces[1].finishes(2))
		if split.Single = own.peer; alone < paces[0].finishes(2) {
			split.Single = other.peer
		}
		split.SplitS, split.SingleS = together.Seconds(), alone.Seconds()
		say("split: %v; %s alone: %v", together, split.Single, alone)
		split.Verdict, split.Reason = compare(together, alone)
	}
	if split.Reason == "" {
		say("verdict: %s", split.Verdict)
	} else {
		say("verdict: %s, since %s", split.Verdict, split.Reason)
	}
	return split
}

func compare(together, alone time.Duration) (verdict event.SplitVerdict, reason string) {
	switch {
	case together == alone || (together-alone).Abs()*inconclusiveDivisor < alone:
		return event.SplitUnknown, "a difference under a tenth of the single time is inconclusive"
	case together < alone:
		return event.SplitSooner, ""
	default:
		return event.SingleSooner, ""
	}
}

// doubt names the first assumption of the prediction that does not hold for c, or returns "".
func (c contender) doubt(t tally) string {
	switch {
	case c.state != record.Idle && (c.state != record.Busy || !c.taking):
		return fmt.Sprintf("%s is %s", c.peer, c.state)
	case c.otherWork > 0:
		return fmt.Sprintf("%s has other open work", c.peer)
	case len(t.works) < minMeasured:
		return fmt.Sprintf("%s has %d of the %d measured tasks needed", c.peer, len(t.works), minMeasured)
	case 100*t.failed > maxFailurePercent*len(c.history):
		return fmt.Sprintf("over %d%% of the tasks of %s failed", maxFailurePercent, c.peer)
	case t.spread() > quartile(t.works, 2):
		return fmt.Sprintf("the work times of %s vary too much", c.peer)
	}
	return ""
}

// tally sums up a history. Its times are sorted.
type tally struct {
	orientations, works []time.Duration
	failed              int
}

func tallyOf(history []observation) (t tally) {
	for _, o := range history {
		if o.measured {
			t.orientations, t.works = append(t.orientations, o.orientation), append(t.works, o.work)
		}
		if o.failure != "" {
			t.failed++
		}
	}
	slices.Sort(t.orientations)
	slices.Sort(t.works)
	return t
}

func (t tally) spread() time.Duration { return quartile(t.works, 3) - quartile(t.works, 1) }

// quartile interpolates in integers, so that no processor's rounding changes a verdict.
func quartile(sorted []time.Duration, n int) time.Duration {
	if len(sorted) == 0 {
		return 0
	}
	place := n * (len(sorted) - 1)
	below, above := sorted[place/4], sorted[(place+3)/4]
	return below + (above-below)*time.Duration(place%4)/4
}
