package board

import (
	"strings"
	"testing"
	"time"

	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

// timed returns a measured observation for each work time, all in seconds.
func timed(orientation time.Duration, works ...time.Duration) (history []observation) {
	for _, work := range works {
		history = append(history, observation{measured: true, orientation: orientation * time.Second, work: work * time.Second})
	}
	return history
}

func steady(orientation, work time.Duration) []observation {
	return timed(orientation, work, work, work, work, work)
}

func failing(history []observation, failures int) []observation {
	for i := range failures {
		history[i].failure = record.TaskCheckFailed
	}
	return history
}

func TestPredictSplit(t *testing.T) {
	const inconclusive = "under a tenth"
	type outcome struct {
		verdict         event.SplitVerdict
		single          envelope.PeerID
		splitS, singleS float64
	}
	even, unknown := outcome{event.SplitSooner, "a", 110, 210}, outcome{verdict: event.SplitUnknown}
	for _, test := range []struct {
		name   string
		adjust func(a, b *contender)
		want   outcome
		reason string
	}{
		{"equal peers", func(_, _ *contender) {}, even, ""},
		{"the other is far slower", func(_, b *contender) { b.history = steady(10, 300) }, outcome{event.SingleSooner, "a", 310, 210}, ""},
		{"the other is far faster", func(_, b *contender) { b.history = steady(10, 20) }, outcome{event.SingleSooner, "b", 110, 50}, ""},
		{"orientation counts once", func(_, b *contender) { b.history = steady(400, 10) }, outcome{event.SingleSooner, "a", 410, 210}, ""},
		{"a tenth sooner", func(_, b *contender) { b.history = steady(10, 179) }, outcome{event.SplitSooner, "a", 189, 210}, ""},
		{"under a tenth sooner", func(_, b *contender) { b.history = steady(10, 180) }, outcome{event.SplitUnknown, "a", 190, 210}, inconclusive},
		{"under a tenth later", func(_, b *contender) { b.history = steady(10, 220) }, outcome{event.SplitUnknown, "a", 230, 210}, inconclusive},
		{"a tenth later", func(_, b *contender) { b.history = steady(10, 221) }, outcome{event.SingleSooner, "a", 231, 210}, ""},
		{"no time at all", func(a, b *contender) { a.history, b.history = steady(0, 0), steady(0, 0) }, outcome{event.SplitUnknown, "a", 0, 0}, inconclusive},
		{"an outlier moves no median", func(a, _ *contender) { a.history = timed(10, 9000, 100, 90, 110, 1) }, even, ""},
		{"an even count", func(a, _ *contender) { a.history = timed(10, 80, 80, 90, 110, 120, 120) }, even, ""},
		{"different classes", func(_, b *contender) { b.class = record.ClassTest }, unknown, "not equal units"},
		{"busy taking it", func(a, _ *contender) { a.state, a.taking = record.Busy, true }, even, ""},
		{"busy otherwise", func(a, _ *contender) { a.state = record.Busy }, unknown, "a is busy"},
		{"paused while taking it", func(a, _ *contender) { a.state, a.taking = record.Paused, true }, unknown, "a is paused"},
		{"the other is busy", func(_, b *contender) { b.state = record.Busy }, unknown, "b is busy"},
		{"the other is offline", func(_, b *contender) { b.state = record.Offline }, unknown, "b is offline"},
		{"other work of its own", func(a, _ *contender) { a.otherWork = 1 }, unknown, "a has other open work"},
		{"other work of the other", func(_, b *contender) { b.otherWork = 1 }, unknown, "b has other open work"},
		{"no history", func(a, _ *contender) { a.history = nil }, unknown, "a has 0 of the 5"},
		{"one of five unmeasured", func(_, b *contender) { b.history[0].measured = false }, unknown, "b has 4 of the 5"},
		{"3 of 10 failed", func(_, b *contender) { b.history = failing(append(b.history, b.history...), 3) }, even, ""},
		{"2 of 6 failed", func(_, b *contender) { b.history = failing(append(b.history, b.history[0]), 2) }, unknown, "over 30% of the tasks of b"},
		{"unmeasured failures", func(a, _ *contender) { a.history = append(a.history, failing(make([]observation, 3), 3)...) }, unknown, "over 30% of the tasks of a"},
		{"a spread of the median", func(a, _ *contender) { a.history = timed(10, 50, 50, 100, 150, 150) }, even, ""},
		{"a wider spread", func(a, _ *contender) { a.history = timed(10, 50, 50, 100, 151, 151) }, unknown, "times of a vary"},
	} {
		t.Run(test.name, func(t *testing.T) {
			a := contender{peer: "a", task: 2, class: record.ClassImplement, state: record.Idle, history: steady(10, 100)}
			b := contender{peer: "b", task: 1, class: record.ClassImplement, state: record.Idle, history: steady(10, 100)}
			test.adjust(&a, &b)
			got := predictSplit(a, b)
			if (outcome{got.Verdict, got.Single, got.SplitS, got.SingleS}) != test.want ||
				!strings.Contains(got.Reason, test.reason) || (got.Reason == "") != (test.reason == "") {
				t.Errorf("got %+v, want %+v with the reason %q", got, test.want, test.reason)
			}
			if last := got.Trace[len(got.Trace)-1]; !strings.HasPrefix(last, "verdict: "+string(got.Verdict)) || !strings.HasSuffix(last, got.Reason) {
				t.Errorf("the trace ends with %q", last)
			}
		})
	}
}
