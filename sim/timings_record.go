package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

const (
	maxRecordedSteps = 500
	maxRecordedTime  = 8 * time.Hour
	leadIn           = 10 * time.Second // for the agents to attach
)

// The things that a recorder counts as left out.
const (
	longTimes    = "pauses, turns and stages cut to 30m"
	laterLengths = "turns and stages left out, past a peer's first 200 of a kind"
	surplusPeers = "mentions of peers left out, past the first 32 peers"
	earlierTasks = "events left out, of tasks that began before the file (`ahub export` includes rotated files)"
	piiTasks     = "events left out, of PII tasks"
)

// recorder turns events into Timings.
type recorder struct {
	Timings
	last     time.Time
	now      time.Duration
	peers    []*recordedPeer
	tasks    map[envelope.TaskID]*recordedTask
	assigned int
	leftOut  map[string]int
	err      error
}

type recordedPeer struct {
	Cast
	heard, answered int
}

type recordedTask struct {
	state   record.TaskState
	owner   envelope.PeerID
	since   time.Duration // of its state and owner
	ordinal int           // among the assigned tasks, from one
	step    int           // that assigns it
}

func newRecorder() *recorder {
	return &recorder{
		Timings: Timings{setup: Setup{Config: config.Default(), Snapshots: true}},
		now:     leadIn, tasks: map[envelope.TaskID]*recordedTask{}, leftOut: map[string]int{},
	}
}

func (r *recorder) full() bool { return len(r.steps) >= maxRecordedSteps || r.now >= maxRecordedTime }

func (r *recorder) notef(format string, args ...any) {
	r.LeftOut = append(r.LeftOut, fmt.Sprintf(format, args...))
}

func (r *recorder) clip(d time.Duration) time.Duration {
	if d > maxLength {
		r.leftOut[longTimes]++
	}
	return min(max(d, 0), maxLength).Truncate(time.Millisecond)
}

// advance takes no time for a clock that was set back.
func (r *recorder) advance(to time.Time) {
	if !r.last.IsZero() {
		r.now += r.clip(to.Sub(r.last))
	}
	r.last = to
}

// peer returns nil for the console, the hub and a peer too many.
func (r *recorder) peer(id envelope.PeerID) *recordedPeer {
	id = id.Normal()
	if at := slices.IndexFunc(r.peers, func(p *recordedPeer) bool { return p.ID == id }); at >= 0 {
		return r.peers[at]
	}
	if id.Reserved() {
		return nil
	}
	if r.err = cmp.Or(r.err, id.Check()); len(r.peers) == maxPeers {
		r.leftOut[surplusPeers]++
		return nil
	}
	r.peers = append(r.peers, &recordedPeer{Cast: Cast{ID: id, Willing: true, PaceMs: defaultPaceMs, Flakiness: 1}})
	return r.peers[len(r.peers)-1]
}

func (r *recorder) took(p *recordedPeer, of activity, length time.Duration) {
	if len(p.Lengths[of]) == maxLengths {
		r.leftOut[laterLengths]++
	} else {
		p.Lengths[of] = append(p.Lengths[of], r.clip(length))
	}
}

func (r *recorder) add(step Step) { r.steps = append(r.steps, timedStep{r.now, step}) }

func (r *recorder) state(e event.State) { r.peer(e.Peer) }

func (r *recorder) turnEnd(e event.TurnEnd) {
	if p := r.peer(e.Peer); p != nil {
		r.took(p, aTurn, time.Duration(min(e.Ms, maxTime.Milliseconds()))*time.Millisecond)
	}
}

func (r *recorder) nativeTurnEnd(e event.NativeTurnEnd) {
	if p := r.peer(e.Peer); p != nil {
		p.Kind = record.KindClaude
	}
}

// capability tells the mode too, since only a turn-free hub verifies context paths.
func (r *recorder) capability(e event.Capability) {
	r.setup.Config.Coordination = config.TurnFree
	if p := r.peer(e.Peer); p != nil {
		p.Kind = cmp.Or(map[control.Via]record.PeerKind{control.ViaHook: record.KindClaude, control.ViaSteer: record.KindCodex}[control.Via(e.Via)], p.Kind)
	}
}

// message makes a step of one that opens an exchange. Replies become a peer's chattiness.
func (r *recorder) message(e event.Envelope) {
	if e.Kind != envelope.KindChat || e.Dropped != "" {
		return
	}
	from, recipients := r.peer(e.From), slices.Clone(r.peers)
	if len(e.To) > 0 {
		recipients = nil
	}
	for _, id := range e.To {
		recipients = append(recipients, r.peer(id))
	}
	for _, to := range recipients {
		if to == nil || to == from {
			continue
		}
		step := Step{Op: OpSay, Peer: to.ID, Way: map[envelope.Priority]string{envelope.Important: "important", envelope.Status: "status"}[e.Priority]}
		switch {
		case e.From == envelope.User:
			r.add(step)
		case from != nil && e.Hop > 0:
			to.heard++
			from.answered++
		case from != nil:
			to.heard++
			step.Op, step.Peer, step.Other = OpSend, from.ID, to.ID
			r.add(step)
		}
	}
}

func (r *recorder) task(e event.Task) {
	if e.Event == record.TaskProposed && !e.PII {
		r.tasks[e.ID] = &recordedTask{}
	}
	task := r.tasks[e.ID]
	if task == nil {
		r.leftOut[map[bool]string{true: piiTasks, false: earlierTasks}[e.PII]]++
		return
	}
	if of, staged := stages[task.state]; staged && task.ordinal > 0 && e.State != task.state {
		if mover := r.peer(e.By); mover != nil {
			r.took(mover, of, r.now-task.since)
		}
	}
	if e.Event == record.TaskDeclined || e.Event == record.TaskChangesRequested {
		if mover := r.peer(e.By); mover != nil {
			mover.Willing = false
		}
	}
	if e.Event == record.TaskCancelled && task.ordinal > 0 {
		r.add(Step{Op: OpCancel, N: r.assigned - task.ordinal})
	}
	if e.Owner != "" && e.Owner != task.owner {
		r.handOut(task, e)
	}
	if e.State != task.state || e.Owner != task.owner {
		task.state, task.owner, task.since = e.State, e.Owner, r.now
	}
	if e.State.Finished() {
		delete(r.tasks, e.ID)
	}
}

// handOut leaves to the simulated hub the moves that a hub makes by itself.
func (r *recorder) handOut(task *recordedTask, e event.Task) {
	switch owner := r.peer(e.Owner); {
	case owner == nil:
	case task.ordinal == 0:
		task.ordinal, task.step = r.assigned+1, len(r.steps)
		r.add(Step{Op: OpAssign, Peer: owner.ID, Target: files[r.assigned%len(files)]})
		r.assigned++
	case e.By == envelope.User:
		r.add(Step{Op: OpReassign, Peer: owner.ID, N: r.assigned - task.ordinal})
	}
}

// overlap gives a task the file of the first one that it met.
func (r *recorder) overlap(e event.Overlap) {
	if len(e.Others) == 0 {
		return
	}
	if task, other := r.tasks[e.Task], r.tasks[e.Others[0].Task]; task != nil && other != nil && min(task.ordinal, other.ordinal) > 0 {
		r.steps[task.step].Target = r.steps[other.step].Target
	}
}

func (r *recorder) finish() *Timings {
	r.add(Step{Op: OpWait})
	for _, p := range r.peers {
		p.Kind = cmp.Or(p.Kind, p.likelyKind())
		p.Chattiness = min(float64(100*p.answered/max(p.heard, 1))/100, 0.5) // Codex has two ways to answer, so more would never end
		r.setup.Agents = append(r.setup.Agents, p.Cast)
	}
	for _, what := range []string{earlierTasks, piiTasks, surplusPeers, laterLengths, longTimes} {
		if n := r.leftOut[what]; n > 0 {
			r.notef("%s: %d", what, n)
		}
	}
	return &r.Timings
}

// likelyKind is for a peer whose events do not tell.
func (p *recordedPeer) likelyKind() record.PeerKind {
	switch name, _, _ := strings.Cut(string(p.ID), "-"); {
	case name == string(record.KindClaude):
		return record.KindClaude
	case name == string(record.KindCodex) || p.Lengths[aTurn] != nil:
		return record.KindCodex
	default:
		return record.KindMCP
	}
}
