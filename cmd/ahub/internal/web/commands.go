package web

import (
	"context"
	"time"

	"ahub/actors/view"
	"ahub/protocol/cockpit"
	"ahub/protocol/cockpit/server"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const commandLimit = time.Minute

func (s *Server) snapshot(context.Context, cockpit.SnapshotCommand) (board cockpit.Snapshot, err error) {
	err = s.board.current(func(hub *server.Hub) { board = hub.Snapshot(time.Now()) })
	return board, err
}

func (s *Server) dispatch(ctx context.Context, c cockpit.DispatchCommand) (cockpit.DispatchAnswer, error) {
	if c.Item < 1 || c.Lane == "" || c.IdempotencyKey == "" {
		return cockpit.DispatchAnswer{}, refusal(cockpit.Malformed, "a dispatch needs an item from 1, a lane and an idempotencyKey")
	}
	dispatched, err := run(ctx, s, control.Dispatch{Task: envelope.TaskID(c.Item), Lane: record.Class(c.Lane), Prompt: c.Prompt, Key: c.IdempotencyKey})
	return view.DispatchAnswer(dispatched), err
}

func (s *Server) approve(ctx context.Context, c cockpit.ApproveCommand) (cockpit.ApproveAnswer, error) {
	if c.ID == "" || c.IdempotencyKey == "" || c.Verdict != cockpit.Approve && c.Verdict != cockpit.Deny {
		return cockpit.ApproveAnswer{}, refusal(cockpit.Malformed, `an answer needs an id, an idempotencyKey and the verdict "approve" or "deny"`)
	}
	settled, err := run(ctx, s, control.Settle{ID: c.ID, Allow: c.Verdict == cockpit.Approve, Reason: c.Reason, Key: c.IdempotencyKey})
	return cockpit.ApproveAnswer{Resolution: view.Resolution(settled.Decided), AlreadySettled: settled.Already}, err
}

func run[R control.Result](ctx context.Context, s *Server, command control.For[R]) (result R, err error) {
	ctx, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	encoded, err := s.Do(ctx, command)
	if err == nil {
		err = codec.Unmarshal(encoded, &result)
		return result, err
	}
	switch control.CodeOf(err) {
	case control.CodeMalformed:
		return result, refusal(cockpit.Malformed, "%v", err)
	case control.CodeRefused: // only for an unknown id: a rule that turns a dispatch down gives an answer
		return result, refusal(cockpit.NotFound, "%v", err)
	case control.CodeInternal:
		return result, err
	default:
		return result, refusal(cockpit.Unavailable, "%v; send it again with the same key", err)
	}
}
