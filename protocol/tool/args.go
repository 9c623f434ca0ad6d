package tool

import (
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

type arguments interface {
	command() control.Command
}

func decodeAs[A arguments](conformed codec.Raw) (control.Command, error) {
	var args A
	if err := codec.Unmarshal(conformed, &args); err != nil {
		return nil, err
	}
	return args.command(), nil
}

type sendArgs struct {
	Text    string            `json:"text"`
	To      []envelope.PeerID `json:"to"`
	ReplyTo string            `json:"reply_to"`
}

func (a sendArgs) command() control.Command {
	return control.Send{Text: a.Text, To: a.To, ReplyTo: a.ReplyTo}
}

type inboxArgs struct {
	WaitS float64 `json:"wait_s"`
}

func (a inboxArgs) command() control.Command {
	return control.Take{Route: record.RouteInbox, WaitMs: int64(a.WaitS * 1000)}
}

type deliveryDoneArgs struct {
	ID         string `json:"delivery_id"`
	Generation string `json:"delivery_generation"`
}

func (a deliveryDoneArgs) command() control.Command {
	return control.DeliveryDone{Delivery: a.ID, Generation: a.Generation}
}

type proposeArgs struct {
	Title  string            `json:"title"`
	Class  record.Class      `json:"class"`
	Detail string            `json:"detail"`
	Owner  envelope.PeerID   `json:"owner"`
	Refs   record.Refs       `json:"refs"`
	Plan   record.Plan       `json:"plan"`
	After  []envelope.TaskID `json:"after"`
	Urgent bool              `json:"urgent"`
}

func (a proposeArgs) command() control.Command {
	return control.Propose{
		Title: a.Title, Class: a.Class, Detail: a.Detail, Owner: a.Owner, Refs: a.Refs, Plan: a.Plan, After: a.After, Urgent: a.Urgent,
	}
}

type acceptArgs struct {
	ID   envelope.TaskID `json:"id"`
	Plan record.Plan     `json:"plan"`
}

func (a acceptArgs) command() control.Command {
	return control.Accept{Task: a.ID, Plan: a.Plan}
}

type declineArgs struct {
	ID     envelope.TaskID `json:"id"`
	Reason string          `json:"reason"`
}

func (a declineArgs) command() control.Command {
	return control.Decline{Task: a.ID, Reason: a.Reason}
}

type doneArgs struct {
	ID      envelope.TaskID `json:"id"`
	Summary string          `json:"summary"`
	Refs    record.Refs     `json:"refs"`
}

func (a doneArgs) command() control.Command {
	return control.Finish{Task: a.ID, Summary: a.Summary, Refs: a.Refs}
}

type listArgs struct {
	State record.TaskState `json:"state"`
	Ready bool             `json:"ready"`
}

func (a listArgs) command() control.Command { return control.ListTasks{State: a.State, Ready: a.Ready} }

type showArgs struct {
	ID   envelope.TaskID `json:"id"`
	Diff bool            `json:"diff"`
}

// maxDiffBytes keeps a diff within what clients show a model of one tool result.
const maxDiffBytes = 30_000

func (a showArgs) command() control.Command {
	if a.Diff {
		return control.TaskDiff{Task: a.ID, MaxBytes: maxDiffBytes}
	}
	return control.ShowTask{Task: a.ID}
}

type reviewArgs struct {
	ID      envelope.TaskID `json:"id"`
	Verdict string          `json:"verdict"`
	Note    string          `json:"note"`
	Unmet   []string        `json:"unmet"`
}

func (a reviewArgs) command() control.Command {
	return control.Review{Task: a.ID, Verdict: a.Verdict, Note: a.Note, Unmet: a.Unmet}
}

type rememberArgs struct {
	Text  string          `json:"text"`
	Title string          `json:"title"`
	Kind  record.NoteKind `json:"kind"`
	Task  envelope.TaskID `json:"task"`
}

func (a rememberArgs) command() control.Command {
	return control.Remember{Text: a.Text, Title: a.Title, Kind: a.Kind, Task: a.Task}
}

type recallArgs struct {
	Query string `json:"query"`
	Limit int    `json:"limit"`
}

func (a recallArgs) command() control.Command { return control.Recall{Query: a.Query, Limit: a.Limit} }

type checkpointArgs struct {
	Summary string `json:"summary"`
}

func (a checkpointArgs) command() control.Command { return control.Checkpoint{Summary: a.Summary} }
