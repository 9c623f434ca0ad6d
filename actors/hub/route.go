package hub

import (
	"errors"
	"fmt"
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/actors/view"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const maxTokenBytes = 64

// Generation names the n-th connection of a run.
func Generation(run int, n uint64) string { return fmt.Sprintf("%d.%d", run, n) }

// Identify checks a hello, and returns who the connection says it is.
func Identify(hello control.Hello, generation string) (msg.Caller, *control.Error) {
	caller := msg.Caller{Role: hello.Role, Peer: hello.Peer, Session: hello.Session, Process: hello.Process, Generation: generation}
	if hello.Version != control.Version {
		return caller, control.Errorf(control.CodeVersion,
			"the running hub speaks protocol %d and this ahub speaks %d; run `ahub upgrade` with the newer of the two", control.Version, hello.Version)
	}
	switch hello.Role {
	case control.RoleConsole:
		caller.Peer = envelope.User
		return caller, nil
	case control.RolePeer:
		caller.Session = hello.Process
		if !slices.Contains(record.PeerKinds, hello.Kind) {
			return caller, control.Errorf(control.CodeMalformed, "a peer's hello needs a kind, one of %v", record.PeerKinds)
		}
	case control.RoleTools:
	default:
		return caller, control.Errorf(control.CodeMalformed, "a hello needs a role: console, peer or tools")
	}
	if hello.Process == "" || len(hello.Process) > maxTokenBytes {
		return caller, control.Errorf(control.CodeMalformed, "a hello needs a process id of 1 to %d bytes", maxTokenBytes)
	}
	if err := hello.Peer.Check(); err != nil {
		return caller, control.Errorf(control.CodeForbidden, "%v", err)
	}
	return caller, nil
}

// Permit refuses a command that the caller's role may not give.
func Permit(caller msg.Caller, command control.Command) *control.Error {
	console := caller.Role == control.RoleConsole
	switch command := command.(type) {
	case control.ReportQuota:
		if !console && command.Peer != "" {
			return forPerson(caller)
		}
	case control.Pause, control.StopPeer, control.Resolve, control.Shutdown, control.Upgrade, control.Backup, control.Cancel, control.Assign, control.Escalate, control.Undo,
		control.ListCohorts, control.ListLost, control.RestoreLost, control.ListTurns, control.ListQueue, control.ShowRow, control.Tail,
		control.ListAssignments, control.ListFaults, control.SetFault, control.ClearFault, control.OpenUI, control.RevokeUI, control.GetOverview, control.ShowAdmission,
		control.Permit, control.Settle, control.Dispatch, control.ListApprovals, control.ResumeQuota, control.ConfigureBudget, control.DisableBudget:
		if !console {
			return forPerson(caller)
		}
	case control.Leave, control.AwaitStop, control.AskApproval, control.WithdrawApproval, control.Admit:
		if caller.Role != control.RolePeer {
			return control.Errorf(control.CodeForbidden, "only the connection that holds a peer may send %s", command.Op())
		}
	case control.Take, control.Receipt, control.DeliveryDone, control.Boundary, control.FactReceipt, control.ReportUsage, control.Checkpoint,
		control.SessionStarted, control.TurnStarted, control.Progress, control.TurnEnded:
		if console {
			return control.Errorf(control.CodeForbidden, "the console is no peer, so it cannot send %s", command.Op())
		}
	}
	return nil
}

func forPerson(agent msg.Caller) *control.Error {
	return control.Errorf(control.CodeForbidden, "this is for the person at the console, and here ahub acts as the agent %s; ask the user", agent.Peer)
}

// Route returns the input for a permitted command that is no listing.
func Route(store engine.Store, r msg.Request, id control.RequestID) (engine.Input, *control.Error) {
	in := engine.Input{To: msg.Bus, Message: r, Call: r.Call}
	if r.Command.Once() {
		if in.ID = id; len(id.Caller) > maxTokenBytes {
			return in, control.Errorf(control.CodeMalformed, "a request id's caller has %d bytes at most", maxTokenBytes)
		}
	}
	switch command := r.Command.(type) {
	case control.Hello:
		return in, nil
	case control.Resolve:
		return routeResolution(store, in, r, command.Row)
	case control.Remember:
		if refusal := admitNote(store, command.Task); refusal != nil {
			return in, refusal
		}
		in.To = msg.Board
	case control.Propose, control.TaskCommand, control.Explain, control.CheckPath, control.Dispatch:
		in.To = msg.Board
	case control.RestoreLost:
		in.To = msg.Facts
	case control.Undo:
		in.To = msg.Turns
	case control.Permit, control.Settle:
		in.To = msg.Approvals
	case control.ConfigureBudget, control.DisableBudget:
		in.To = msg.Budget
	case control.Receipt, control.TurnStarted, control.TurnEnded, control.ReportUsage:
		in.Observed = r.Caller.IsHook() // which cannot send it again
	}
	if r.Caller.Role != control.RoleConsole {
		in.To = msg.Peer(r.Caller.Peer) // which checks the session, and passes on what is not its own
	}
	return in, nil
}

func routeResolution(store engine.Store, in engine.Input, r msg.Request, id string) (engine.Input, *control.Error) {
	err := store.View(func(reader engine.Reader) error {
		row, err := view.StoredRow(reader, id)
		if err == nil {
			in.To, in.Message = msg.Peer(row.Peer), msg.Resolve{Request: r, Stored: *row}
		}
		return err
	})
	return in, refusalOf(err)
}

// admitNote refuses a note on a finished PII task, which the board no longer knows as one.
func admitNote(store engine.Store, about envelope.TaskID) *control.Error {
	return refusalOf(store.View(func(r engine.Reader) error {
		task, err := engine.GetOrZero[record.Task](r, record.FinishedTaskKey(about))
		if err == nil && task.PII {
			return control.Refusef("task #%d holds PII, so it takes no notes", about)
		}
		return err
	}))
}

// Hangup returns the input for the end of an agent's connection. Unless it was welcomed,
// the connection may hold a peer under a name that it never learned.
func Hangup(caller msg.Caller, welcomed bool) engine.Input {
	in := engine.Input{To: msg.Bus, Message: msg.Hangup{Generation: caller.Generation}, Observed: true}
	if welcomed {
		in.To = msg.Peer(caller.Peer)
	}
	return in
}

// Abandon returns the input that ends a caller's waiting Take.
func Abandon(caller msg.Caller, call msg.Call) engine.Input {
	return engine.Input{To: msg.Peer(caller.Peer), Message: msg.Abandon{Call: call}}
}

// List answers a command that only reads. For any other it returns a nil result and no error.
func List(store engine.Store, caller msg.Caller, command control.Command, now envelope.Millis) (control.Result, *control.Error) {
	var list func(engine.Reader) (control.Result, error)
	switch command := command.(type) {
	case control.GetStatus:
		list = func(r engine.Reader) (control.Result, error) {
			return view.Status(r, now, caller.Role == control.RoleConsole)
		}
	case control.ListApprovals:
		list = func(r engine.Reader) (control.Result, error) { return view.Approvals(r) }
	case control.ListBudgets:
		list = func(r engine.Reader) (control.Result, error) { return view.Budgets(r, now) }
	case control.ShowAdmission:
		list = func(r engine.Reader) (control.Result, error) { return view.Admission(r, command.Since, now) }
	case control.ListQueue:
		list = func(r engine.Reader) (control.Result, error) { return view.Queue(r, command) }
	case control.ShowRow:
		list = func(r engine.Reader) (control.Result, error) { return view.Row(r, command.Row) }
	case control.ListTasks:
		list = func(r engine.Reader) (control.Result, error) { return view.Tasks(r, command) }
	case control.ShowTask:
		list = func(r engine.Reader) (control.Result, error) { return view.Task(r, command.Task, caller) }
	case control.ListAssignments:
		list = func(r engine.Reader) (control.Result, error) { return view.Assignments(r, now) }
	case control.ListCohorts:
		list = func(r engine.Reader) (control.Result, error) { return view.Cohorts(r) }
	case control.ListLost:
		list = func(r engine.Reader) (control.Result, error) { return view.LostEdits(r) }
	case control.Recall:
		list = func(r engine.Reader) (control.Result, error) { return view.Recall(r, command) }
	case control.ListTurns:
		list = func(r engine.Reader) (control.Result, error) { return view.Turns(r, command) }
	default:
		return nil, nil
	}
	var result control.Result
	err := store.View(func(r engine.Reader) (err error) {
		result, err = list(r)
		return err
	})
	return result, refusalOf(err)
}

func refusalOf(err error) *control.Error {
	if refusal, ok := errors.AsType[*control.Error](err); ok || err == nil {
		return refusal
	}
	return control.Errorf(control.CodeStorage, "the store cannot be read: %v", err)
}
