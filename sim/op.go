package sim

import (
	"slices"
	"time"

	"ahub/actors/engine"
	"ahub/protocol/envelope"
)

// Op is something that people or the machine do to a hub.
type Op string

// The ops. Each is legal in any state, so any list of steps is a scenario.
const (
	OpSay       Op = "say"
	OpSend      Op = "send"
	OpBurst     Op = "burst"
	OpAssign    Op = "assign"
	OpPropose   Op = "propose"
	OpCancel    Op = "cancel"
	OpReassign  Op = "reassign"
	OpPII       Op = "pii"
	OpRemember  Op = "remember"
	OpFinish    Op = "finish"
	OpRestore   Op = "restore"
	OpUndo      Op = "undo"
	OpPause     Op = "pause"
	OpResume    Op = "resume"
	OpResolve   Op = "resolve"
	OpQuota     Op = "quota"
	OpBudget    Op = "budget"
	OpDispatch  Op = "dispatch"
	OpWait      Op = "wait"
	OpCut       Op = "cut"
	OpKill      Op = "kill"
	OpQuit      Op = "quit"
	OpGhost     Op = "ghost"
	OpCrash     Op = "crash"
	OpRestart   Op = "restart"
	OpUpgrade   Op = "upgrade"
	OpFailpoint Op = "failpoint"
	OpFillDisk  Op = "fill-disk"
	OpClockJump Op = "clock"
)

// Step is an op, its operands and the wait before it. Its Form says which operands count.
type Step struct {
	AfterMs     int
	Op          Op
	Peer, Other envelope.PeerID
	Target      string // a path or a failpoint
	Way         string
	N           int
	For         time.Duration
}

// Form is how an op is written.
type Form struct {
	Op      Op       `json:"name"`
	Meaning string   `json:"meaning"`
	Peers   int      `json:"peers"`
	Targets []string `json:"targets,omitempty"` // one of which is required
	Ways    []string `json:"ways,omitempty"`    // the first is the default
	Number  string   `json:"number,omitempty"`  // what N is called
	Lasts   bool     `json:"lasts,omitempty"`
	Fault   bool     `json:"fault,omitempty"`
}

var priorities = []string{"plain", "important", "status", "fyi"}

// Forms lists every op.
var Forms = []Form{
	{Op: OpSay, Peers: 1, Ways: priorities, Meaning: "The console writes to the peer"},
	{Op: OpSend, Peers: 2, Ways: priorities, Meaning: "The first peer writes to the second, or to all if that is itself"},
	{Op: OpBurst, Peers: 2, Number: "count", Meaning: "The same, many times"},
	{
		Op: OpAssign, Peers: 1, Targets: claims, Ways: []string{"owned", "waiting", "routed"}, Number: "back",
		Meaning: "The console proposes a task: for the peer, waiting on a recent task, or for routing to place",
	},
	{Op: OpPropose, Peers: 2, Meaning: "The first peer proposes a task for the second, or claims it if that is itself"},
	{Op: OpCancel, Number: "back", Meaning: "The console cancels the newest task, or one before it"},
	{Op: OpFinish, Number: "back", Meaning: "The console reports a recent task done"},
	{Op: OpReassign, Peers: 1, Ways: []string{"assign", "escalate"}, Number: "back", Meaning: "The console gives a recent task to the peer, or escalates it"},
	{Op: OpPII, Peers: 1, Ways: []string{"finish", "approve", "assign", "cancel"}, Meaning: "The console proposes a task with PII, or moves the open one on while the peer tries to take it"},
	{Op: OpRemember, Peers: 1, Meaning: "The peer saves a note"},
	{Op: OpRestore, Number: "case", Meaning: "The console restores a lost edit"},
	{Op: OpUndo, Peers: 1, Number: "pick", Meaning: "The console undoes one of the peer's last three turns"},
	{Op: OpPause, Peers: 1, Meaning: "The console pauses the peer"},
	{Op: OpResume, Peers: 1, Meaning: "The console resumes the peer"},
	{Op: OpResolve, Peers: 1, Ways: []string{"retry", "discard", "completed"}, Number: "pick", Meaning: "The console resolves an open row of the peer"},
	{
		Op: OpQuota, Peers: 1, Ways: []string{"near", "hard", "low", "resume"}, Lasts: true,
		Meaning: "The peer's quota, which resets after that time, reads 95%, exhausted or 20%; or the console overrides its pause",
	},
	{
		Op: OpBudget, Ways: []string{"model", "tools", "task", "tokens", "disable"}, Number: "limit",
		Meaning: "The console limits the model calls, tool calls, model calls for the newest task, or tokens of every worker; or lifts all limits",
	},
	{Op: OpDispatch, Ways: []string{"new", "again"}, Number: "back", Meaning: "A cockpit dispatches a recent task, or repeats its last dispatch"},
	{Op: OpWait, Meaning: "Nothing happens, but the last phase begins no sooner"},
	{Op: OpCut, Peers: 1, Ways: []string{"session", "tools"}, Fault: true, Meaning: "One of the peer's connections breaks"},
	{Op: OpKill, Peers: 1, Lasts: true, Fault: true, Meaning: "The peer's processes die, and are started again"},
	{Op: OpQuit, Peers: 1, Lasts: true, Fault: true, Meaning: "The peer exits in good order, and is started again"},
	{Op: OpGhost, Peers: 1, Number: "pick", Fault: true, Meaning: "A replaced session, connection or turn of the peer speaks up"},
	{Op: OpCrash, Lasts: true, Fault: true, Meaning: "The hub is killed, and is started again"},
	{Op: OpRestart, Lasts: true, Fault: true, Meaning: "The hub is stopped, and is started again"},
	{Op: OpUpgrade, Lasts: true, Fault: true, Meaning: "The hub starts no turn, and is replaced once it is quiet. It gives up after that time"},
	{Op: OpFailpoint, Targets: names(engine.Failpoints), Ways: []string{"error", "crash"}, Number: "skip", Fault: true, Meaning: "A failpoint fires once, after it is passed some times"},
	{Op: OpFillDisk, Lasts: true, Fault: true, Meaning: "The disk is full"},
	{Op: OpClockJump, Ways: []string{"forward", "back"}, Lasts: true, Fault: true, Meaning: "The machine sleeps, or its clock is set back"},
}

// Form returns the zero Form for an unknown op.
func (op Op) Form() Form {
	if i := slices.IndexFunc(Forms, func(f Form) bool { return f.Op == op }); i >= 0 {
		return Forms[i]
	}
	return Form{}
}

func names[Name ~string](list []Name) (texts []string) {
	for _, name := range list {
		texts = append(texts, string(name))
	}
	return texts
}

// vary fills in a step's operands from one number below 1000.
func (s Step) vary(n int) Step {
	form := s.Op.Form()
	if len(form.Ways) > 0 {
		s.Way = form.Ways[n%len(form.Ways)]
	}
	if len(form.Targets) > 0 {
		s.Target = form.Targets[n%len(form.Targets)]
	}
	switch s.Op {
	case OpSay, OpSend:
		s.Way = form.Ways[max(n%5-1, 0)]
	case OpBurst:
		s.N = 2 + n%6
	case OpAssign, OpCancel, OpFinish, OpReassign, OpDispatch:
		s.N = n / 10 % 3
	case OpRestore:
		s.N = 1 + n%4
	case OpUndo, OpGhost:
		s.N = n
	case OpResolve:
		s.Way, s.N = form.Ways[n/10%3], n
	case OpKill, OpQuit, OpUpgrade:
		s.For = time.Duration(n) * 10 * time.Millisecond
	case OpCrash, OpRestart, OpFillDisk:
		s.For = time.Duration(n) * 3 * time.Millisecond
	case OpFailpoint:
		if s.Way, s.N = "error", n/100; n/10%2 == 0 && s.Target != string(engine.FailHandler) {
			s.Way = "crash"
		}
	case OpQuota:
		s.Way, s.For = form.Ways[max(n%6-2, 0)], time.Duration(n)*40*time.Millisecond
	case OpBudget:
		s.N = n / 10 % 8
	case OpClockJump:
		s.Way, s.For = form.Ways[n%3/2], []time.Duration{8 * time.Hour, time.Minute, time.Minute}[n%3]
	}
	return s
}

// way returns the place of the step's way among its op's, where none is the first.
func (s Step) way() int { return max(slices.Index(s.Op.Form().Ways, s.Way), 0) }
