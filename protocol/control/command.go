package control

import (
	"ahub/protocol/codec"
	"ahub/protocol/envelope"
)

// Command is the typed arguments of a request.
type Command interface {
	// Op names the command on the wire.
	Op() string
	// Once reports whether a repeat would change more, so that the command needs a RequestID.
	Once() bool
}

// For is a Command whose result is an R.
type For[R Result] interface {
	Command
	answeredBy(R)
}

// Result is what a command returns.
type Result interface{ isResult() }

type result struct{}

func (result) isResult() {}

// Done is the result of a command that has nothing to say.
type Done struct{ result }

// A command embeds repeatable or change to declare its result and whether it needs a RequestID.
type (
	repeatable[R Result] struct{}
	change[R Result]     struct{}
)

func (repeatable[R]) Once() bool   { return false }
func (repeatable[R]) answeredBy(R) {}
func (change[R]) Once() bool       { return true }
func (change[R]) answeredBy(R)     {}

type decoder func(args codec.Raw) (Command, error)

func decoderOf[C Command]() (string, decoder) {
	var zero C
	return zero.Op(), func(args codec.Raw) (Command, error) {
		var command C
		if len(args) == 0 {
			return command, nil
		}
		err := codec.Unmarshal(args, &command)
		return command, err
	}
}

var decoders = func() map[string]decoder {
	byOp := map[string]decoder{}
	for _, describe := range []func() (string, decoder){
		decoderOf[Hello], decoderOf[Leave], decoderOf[Abandon], decoderOf[AwaitStop],
		decoderOf[Send], decoderOf[Take], decoderOf[Receipt], decoderOf[DeliveryDone],
		decoderOf[SessionStarted], decoderOf[TurnStarted], decoderOf[Progress], decoderOf[TurnEnded],
		decoderOf[Pause], decoderOf[StopPeer], decoderOf[Resolve], decoderOf[Shutdown],
		decoderOf[GetStatus], decoderOf[ListQueue], decoderOf[ShowRow], decoderOf[Tail],
		decoderOf[Propose], decoderOf[Accept], decoderOf[Decline], decoderOf[Finish],
		decoderOf[Review], decoderOf[Cancel], decoderOf[ListTasks], decoderOf[ShowTask],
		decoderOf[Assign], decoderOf[Escalate], decoderOf[Explain], decoderOf[CheckPath],
		decoderOf[Remember], decoderOf[Recall], decoderOf[ListTurns], decoderOf[Undo], decoderOf[TaskDiff],
		decoderOf[Boundary], decoderOf[FactReceipt], decoderOf[ListCohorts], decoderOf[ListLost], decoderOf[RestoreLost],
		decoderOf[AskApproval], decoderOf[WithdrawApproval], decoderOf[Permit], decoderOf[ListApprovals],
		decoderOf[ReportQuota], decoderOf[Checkpoint], decoderOf[ResumeQuota], decoderOf[ReportUsage],
		decoderOf[Admit], decoderOf[ConfigureBudget], decoderOf[DisableBudget], decoderOf[ListBudgets],
		decoderOf[Dispatch], decoderOf[Settle], decoderOf[OpenUI], decoderOf[RevokeUI], decoderOf[GetOverview], decoderOf[ShowAdmission],
		decoderOf[ListAssignments], decoderOf[ListFaults], decoderOf[SetFault], decoderOf[ClearFault], decoderOf[Upgrade], decoderOf[Backup],
	} {
		op, decode := describe()
		byOp[op] = decode
	}
	return byOp
}()

// Command decodes the request's arguments.
func (r *Request) Command() (Command, *Error) {
	decode, known := decoders[r.Op]
	if !known {
		return nil, Errorf(CodeMalformed, "unknown op %q; docs/protocol.md lists them", envelope.Clip(r.Op, 64))
	}
	command, err := decode(r.Args)
	if err != nil {
		return nil, Errorf(CodeMalformed, "bad arguments for %s: %v", r.Op, err)
	}
	return command, nil
}
