package dashboard

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// actions takes a control.Request from a page, and answers with a sentence for its person.
type actions struct{ hub Hub }

func (a actions) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	outcome, err := a.perform(r)
	status := http.StatusOK
	switch code := control.CodeOf(err); {
	case err == nil:
	case code == "", code == control.CodeStorage: // it may have taken effect, so the page keeps its id
		outcome, status = err.Error(), http.StatusServiceUnavailable
	default:
		outcome, status = err.Error(), http.StatusUnprocessableEntity
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, envelope.Printable(outcome))
}

func (a actions) perform(r *http.Request) (string, error) {
	var request control.Request
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = codec.Unmarshal(body, &request)
	}
	if err != nil {
		return "", control.Errorf(control.CodeMalformed, "the request cannot be read: %v; put long text in a file and send its path", err)
	}
	command, refusal := request.Command()
	if refusal != nil {
		return "", refusal
	}
	ctx, do := r.Context(), action{a.hub, request.ID}
	switch c := command.(type) {
	case control.Send:
		send := control.Addressed(c.Text)
		send.To = append(send.To, c.To...)
		sent, err := give(ctx, do, send)
		return sent.String(), err
	case control.Propose, control.Assign, control.Review:
		task, err := give(ctx, do, c.(control.For[control.TaskResult]))
		// Its Text may quote the task, so only its line is shown.
		return (&record.Task{ID: task.ID, State: task.State, Owner: task.Owner, Reviewer: task.Reviewer}).Line(), err
	case control.Permit:
		return do.permit(ctx, c)
	case control.Resolve:
		row, err := give(ctx, do, c)
		if row.Retry != "" {
			return "the delivery is queued again", err
		}
		return "the delivery is " + string(row.State), err
	case control.RestoreLost:
		outcome, err := give(ctx, do, c)
		if err == nil && !outcome.Restored {
			err = control.Refusef("the lines no longer apply cleanly; `ahub lost restore %d` says why and prints them as a patch", c.Case)
		}
		return "the lines are back", err
	case control.Pause, control.ResumeQuota, control.DisableBudget:
		_, err := give(ctx, do, c.(control.For[control.Done]))
		return "done", err
	default:
		return "", control.Errorf(control.CodeForbidden, "the dashboard does not offer %s; use the ahub command", command.Op())
	}
}

// permit allows nothing whose payload the page is not shown.
func (a action) permit(ctx context.Context, permit control.Permit) (string, error) {
	verb := "may not"
	if permit.Choice.Allows() {
		verb = "may"
		open, err := give(ctx, a, control.ListApprovals{})
		if err != nil {
			return "", err
		}
		overview, err := give(ctx, a, control.GetOverview{})
		if err != nil {
			return "", err
		}
		// One that has ended is left to the hub, which knows whether this very action ended it.
		waits := slices.ContainsFunc(open.Approvals, func(p record.Permission) bool { return strings.EqualFold(p.ID, permit.ID) })
		if waits && !slices.ContainsFunc(overview.Status.Approvals, func(p record.Permission) bool { return p.ID == permit.ID && !p.Private }) {
			return "", control.Refusef("the dashboard does not show this request; read and allow it with `ahub permit %s`", permit.ID)
		}
	}
	answered, err := give(ctx, a, permit)
	return fmt.Sprintf("%s %s go ahead", answered.Peer, verb), err
}
