package oracle

import (
	"fmt"
	"slices"

	"ahub/protocol/control"
)

// lateWrites is how many more writes of a file may come before an edit's report, for that still to count.
const lateWrites = 3

// write is a Writes entry, with what follows from the rest of the record.
type write struct {
	Entry
	delta tally
	// verified says that the hub must have been able to tell it for its agent's. Otherwise it may have.
	verified bool
	reported bool // its call has ended
}

// judge walks through a record once.
type judge struct {
	Record
	Verdict
	finished [2]bool
	inCall   [2]bool
	writes   []*write
	overlap  overlap
	views    [2]*view
	losses   losses
}

// Judge returns what the hub got wrong in a play, and what was checked.
func Judge(record Record) Verdict {
	j := &judge{Record: record, Verdict: Verdict{Checked: map[Count]int{}}, views: [2]*view{newView(), newView()}}
	for at, e := range record.Entries {
		told := parse(e.Told)
		j.overlap.told[e.Agent] = j.overlap.told[e.Agent] || told.overlap
		j.checkCredits(told)
		j.tell(e.Agent, told)
		j.act(at, e, told)
		j.losses.tell(e.Agent, told) // last: what comes with a call's result cannot have shaped the call
	}
	j.checkOverlap()
	j.checkLosses()
	j.checkAlarms()
	return j.Verdict
}

func (j *judge) act(at int, e Entry, told telling) {
	switch e.Act {
	case Plans:
		j.overlap.planned[e.Agent] = e.Paths
		j.meet()
	case IsWoken:
		j.checkTurn(e, told)
	case BeginsCall:
		j.inCall[e.Agent] = true
		j.losses.beginCall(e.Agent)
		j.beginCall(e)
	case Reads:
		j.losses.show(e.Agent, e.Path, lines(e.After))
		j.read(e)
	case Writes:
		w := &write{Entry: e, delta: difference(e.Before, e.After), verified: j.verifiable(at)}
		if j.writes = append(j.writes, w); !w.verified {
			j.Checked[UncreditedWrites]++
		}
		j.owe(w)
		j.followLines(w)
	case Chats:
		if j.Checked[ChatsSent]++; HeldBack(e.Told) {
			j.Checked[ChatsHeld]++
		}
	case Finishes:
		j.finished[e.Agent] = true
		j.oweNotice(e.Agent)
	case EndsCall:
		j.inCall[e.Agent] = false
		for _, w := range j.writes {
			w.reported = w.reported || w.Agent == e.Agent
		}
		j.meet()
		j.endCall(e)
		j.losses.endCall(e.Agent, j.inCall[e.Agent.Other()])
	case Hears:
	}
}

func (j *judge) find(kind Kind, format string, args ...any) {
	if finding := (Finding{Kind: kind, Detail: fmt.Sprintf(format, args...)}); !slices.Contains(j.Findings, finding) {
		j.Findings = append(j.Findings, finding)
	}
}

// verifiable reports whether a write was an edit tool's, of a file that the hub reads, with a
// hook of an edit of that file between it and the writes before and after it.
func (j *judge) verifiable(at int) bool {
	w := j.Entries[at]
	if !w.Tool.edits() || max(len(w.Before), len(w.After)) > control.MaxFileBytes {
		return false
	}
	looks := func(e Entry) bool {
		return (e.Act == BeginsCall || e.Act == EndsCall) && e.Tool.edits() && e.Path == w.Path
	}
	writes := func(e Entry) bool { return e.Act == Writes && e.Path == w.Path }
	for _, e := range slices.Backward(j.Entries[:at]) {
		if looks(e) {
			break
		} else if writes(e) {
			return false
		}
	}
	looked, later := false, 0
	for _, e := range j.Entries[at+1:] {
		if e.Act == EndsCall && e.Agent == w.Agent {
			break
		}
		if looked = looked || looks(e); writes(e) && !looked {
			return false
		} else if writes(e) {
			later++
		}
	}
	return later <= lateWrites
}

func (j *judge) wrote(matches func(*write) bool) bool { return slices.ContainsFunc(j.writes, matches) }
