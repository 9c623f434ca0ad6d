package codex

import (
	"context"

	"ahub/cmd/ahub/internal/agent/action"
	"ahub/protocol/control"
)

// bookkeeping holds the parameters of a request that say nothing about what its consent lets happen.
var bookkeeping = []string{
	"threadId", "turnId", "itemId", "approvalId", "startedAtMs", "availableDecisions", "commandActions",
	"proposedExecpolicyAmendment", "proposedNetworkPolicyAmendments", "mode", "requestedSchema",
}

// itemKey names an item among those of all threads, since a subagent asks for approvals too.
type itemKey struct{ thread, item string }

// approvals is the state of asking a person through the hub.
type approvals struct {
	withdraw map[string]context.CancelFunc // by the id of app-server's request
	patches  map[itemKey][]fileChange      // of the running items; the request to apply one names no file
}

func (a *adapter) watchPatches(method string, n notice) {
	switch key := (itemKey{n.ThreadID, n.Item.ID}); {
	case method == "item/started" && n.Item.Type == "fileChange":
		a.approvals.patches[key] = n.Item.Changes
	case method == "item/fileChange/patchUpdated":
		a.approvals.patches[itemKey{n.ThreadID, n.ItemID}] = n.Changes
	case method == "item/completed":
		delete(a.approvals.patches, key)
	}
}

// payload returns all that p asks for, or "" if Codex has not told.
func (a *adapter) payload(p prompt) string {
	var patch string
	for _, change := range a.approvals.patches[p.item] {
		if patch += action.Field(change.Kind.Type, change.Path); change.Kind.MovedTo != "" {
			patch += action.Field("move to", change.Kind.MovedTo)
		}
		patch += action.Field("diff", "\n"+change.Diff)
	}
	if p.untold && patch == "" {
		return ""
	}
	return action.Fields(p.params, bookkeeping...) + patch
}

// askHub answers p once a person has decided, unless Codex has stopped waiting by then.
func (a *adapter) askHub(p prompt) {
	ctx, withdraw := context.WithCancel(a.lifetime)
	a.approvals.withdraw[string(p.id)] = withdraw
	ask := control.AskApproval{Tool: p.tool, Payload: a.payload(p)}
	a.background.Go(func() {
		decision := a.hub.Approve(ctx, ask)
		a.post(func() {
			switch {
			case ctx.Err() != nil:
			case decision.Choice.Allows() && a.payload(p) == ask.Payload:
				a.answerPrompt(p, p.yes)
			default:
				a.answerPrompt(p, p.no)
			}
			withdraw()
			delete(a.approvals.withdraw, string(p.id))
		})
	})
}
