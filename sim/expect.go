package sim

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

// Expectation compares something that can be counted at the end of a run with a number.
type Expectation struct {
	Counter  string
	Name     string
	Relation string
	Count    int
}

var relations = []string{"=", ">=", "<="}

// counter is one kind of thing that an expectation can count.
type counter struct {
	kind  string
	names func(*Scenario) []string
	count func(w *World, name string) int
}

func always(names ...string) func(*Scenario) []string {
	return func(*Scenario) []string { return names }
}

var counters = []counter{
	{"read", (*Scenario).peers, func(w *World, peer string) (n int) {
		for c := range w.witness.seen {
			if c.peer == envelope.PeerID(peer) {
				n++
			}
		}
		return n
	}},
	{"rows", always(names([]record.RowState{record.Completed, record.Failed, record.Discarded})...), func(w *World, state string) (n int) {
		for _, row := range w.witness.rows {
			if row.State == record.RowState(state) {
				n++
			}
		}
		return n
	}},
	{"tasks", always(names(record.TaskStates)...), func(w *World, state string) (n int) {
		for _, task := range w.witness.stored {
			if task.State == record.TaskState(state) {
				n++
			}
		}
		return n
	}},
	{
		"events", always(event.Types()...),
		func(w *World, kind string) int {
			return bytes.Count(w.witness.events, fmt.Appendf(nil, `"type":%q`, kind))
		},
	},
	{"mark", always(names(msg.Marks)...), func(w *World, name string) int { return w.reach.Marks[msg.Mark(name)] }},
	{"fired", always(names(engine.Failpoints)...), func(w *World, name string) int { return w.reach.Failpoints[engine.Failpoint(name)] }},
}

func counterOf(kind string) counter {
	return counters[slices.IndexFunc(counters, func(c counter) bool { return c.kind == kind })]
}

func (e Expectation) String() string {
	return fmt.Sprintf("expect %s %s %s %d", e.Counter, e.Name, e.Relation, e.Count)
}

func (e Expectation) check(w *World) {
	n := counterOf(e.Counter).count(w, e.Name)
	if n < e.Count && !strings.HasPrefix(e.Relation, "<") || n > e.Count && !strings.HasPrefix(e.Relation, ">") {
		w.witness.fail(Expected, "the count is %d, against `%s`", n, e)
	}
}
