package tool

import (
	"fmt"
	"slices"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Tool is one thing that a model can ask of the hub.
type Tool struct {
	Name        string
	Description string
	Input       Schema
	ReadOnly    bool
	decode      func(conformed codec.Raw) (control.Command, error)
}

// Command turns a call's arguments into a request for the hub. A lone string counts as a list,
// null and empty values as absent, and "3" or "#3" as the number 3.
func (t Tool) Command(args []byte) (control.Command, error) {
	if len(args) == 0 || codec.Raw(args).Kind() == 'n' {
		args = []byte("{}")
	}
	conformed, err := t.Input.conform(t.Name, args)
	if err != nil {
		return nil, err
	}
	return t.decode(conformed)
}

// All returns every tool.
func All() []Tool { return slices.Concat(mailTools(), taskTools(), noteTools()) }

func mailTools() []Tool {
	return []Tool{{
		Name: Send,
		Description: "Send a message to other agents. Start it with [IMPORTANT] to reach them at once, " +
			"or [FYI] to tell only the console. Do not send acknowledgements.",
		Input: object("", properties{
			"text":     text(fmt.Sprintf("At most %d characters.", envelope.MaxBodyChars)),
			"to":       list("Peer names. Default: the sender of reply_to, or else every attached peer."),
			"reply_to": text("The id of the message that this answers."),
		}, "text"),
		decode: decodeAs[sendArgs],
	}, {
		Name:        Inbox,
		Description: "Read the next messages that wait for you. Unless the hub pushes them to you, call it between steps, and with wait_s when idle.",
		Input: object("", properties{
			"wait_s": {Type: "number", Maximum: control.MaxInboxWaitMs / 1000, Description: "Seconds to wait if there are none. Default: 0."},
		}),
		decode: decodeAs[inboxArgs],
	}, {
		Name:        DeliveryDone,
		Description: "Confirm that you handled a channel message that came with a delivery_id and a delivery_generation. Other messages need no confirmation.",
		Input: object("", properties{"delivery_id": text(""), "delivery_generation": text("")},
			"delivery_id", "delivery_generation"),
		decode: decodeAs[deliveryDoneArgs],
	}}
}

func taskTools() []Tool {
	id := Schema{Type: "integer"}
	refs := object("Where the work is.", properties{"repo": text(""), "branch": text(""), "commit": text(""), "paths": list("")})
	plan := object("What you will change. It finds overlaps with other owners, and is the reviewer's checklist.", properties{
		"paths": list("Files, directories or globs."), "symbols": list(""), "signatures": list(""), "insertion_points": list(""),
	})
	return []Tool{{
		Name:        TaskPropose,
		Description: "Put a task on the board. Name yourself as owner to claim it and start, a peer to offer it to them, or nobody to let the hub choose.",
		Input: object("", properties{
			"title":  text("One line."),
			"class":  oneOf("Default: implement.", record.Classes...),
			"detail": text("What to do, and how to tell that it is done."),
			"owner":  text("A peer name."),
			"refs":   refs,
			"plan":   plan,
			"after":  {Type: "array", Items: &id, Description: "Tasks that must be approved first. Name no owner with it."},
			"urgent": {Type: "boolean"},
		}, "title"),
		decode: decodeAs[proposeArgs],
	}, {
		Name:        TaskAccept,
		Description: "Start a task that is offered to you or has no owner. Call it again to replace your plan.",
		Input:       object("", properties{"id": id, "plan": plan}, "id"),
		decode:      decodeAs[acceptArgs],
	}, {
		Name:        TaskDecline,
		Description: "Give back a task that you will not do.",
		Input:       object("", properties{"id": id, "reason": text("")}, "id"),
		decode:      decodeAs[declineArgs],
	}, {
		Name:        TaskDone,
		Description: "Report your task finished. The hub runs its check and tells the reviewer and overlapping owners, so send no message about it.",
		Input:       object("", properties{"id": id, "summary": text("What changed, and how you checked it."), "refs": refs}, "id", "summary"),
		decode:      decodeAs[doneArgs],
	}, {
		Name:        TaskList,
		Description: "List the tasks on the board, as JSON.",
		Input: object("", properties{
			"state": oneOf("", record.TaskStates...),
			"ready": {Type: "boolean", Description: "Only proposed tasks that wait for no other."},
		}),
		ReadOnly: true,
		decode:   decodeAs[listArgs],
	}, {
		Name:        TaskShow,
		Description: "Show one task with its history and review notes, as JSON.",
		Input:       object("", properties{"id": id, "diff": {Type: "boolean", Description: "Show its changes instead."}}, "id"),
		ReadOnly:    true,
		decode:      decodeAs[showArgs],
	}, {
		Name:        Review,
		Description: "Give your verdict on a task that you were asked to review, after reading its changes.",
		Input: object("", properties{
			"id":      id,
			"verdict": oneOf("", record.Approved, record.ChangesRequested),
			"note":    text("Why, or what to change."),
			"unmet":   list("The requirements that are not met."),
		}, "id", "verdict"),
		decode: decodeAs[reviewArgs],
	}, {
		Name:        Checkpoint,
		Description: "Only when the hub asks, because your quota is nearly used: hand over the state of your tasks.",
		Input:       object("", properties{"summary": text("What is done, what is left, and what the next owner must know.")}, "summary"),
		decode:      decodeAs[checkpointArgs],
	}}
}

func noteTools() []Tool {
	return []Tool{{
		Name:        Remember,
		Description: "Save a note that other agents and later sessions need. It wakes nobody.",
		Input: object("", properties{
			"text":  text("The point first: peers are shown 300 characters."),
			"title": text(""),
			"kind":  oneOf("Default: finding. A fail is an approach that did not work.", record.NoteKinds...),
			"task":  {Type: "integer"},
		}, "text"),
		decode: decodeAs[rememberArgs],
	}, {
		Name:        Recall,
		Description: "Search the notes, and past summaries and verdicts, by keyword. Without a query: the newest notes.",
		Input:       object("", properties{"query": text(""), "limit": {Type: "integer", Description: "Default: 10."}}),
		ReadOnly:    true,
		decode:      decodeAs[recallArgs],
	}}
}
