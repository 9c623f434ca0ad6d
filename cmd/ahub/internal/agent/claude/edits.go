package claude

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"ahub/cmd/ahub/internal/earlyhook"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

func (s *session) warnOfHolders(ctx context.Context, hook request) output {
	return hook.warning(func(path string) (control.Holders, error) { return call(ctx, s, control.CheckPath{Path: path}) })
}

// AnswerEditHook returns what a hook that only warns of other owners' files prints for its input.
func AnswerEditHook(input io.Reader, holders func(path string) (control.Holders, error)) string {
	var hook payload
	data, _ := io.ReadAll(io.LimitReader(input, earlyhook.MaxPayloadBytes))
	if codec.Unmarshal(data, &hook) != nil {
		return ""
	}
	return string(hook.warning(holders).reply().text)
}

// warning answers the start of an edit to a file that is part of somebody else's task.
func (p *payload) warning(holders func(path string) (control.Holders, error)) output {
	if p.Event != preToolUse {
		return output{}
	}
	path := p.edited()
	if path == "" {
		return output{}
	}
	found, _ := holders(path)
	if len(found.Holders) == 0 {
		return output{}
	}
	first := found.Holders[0]
	notice := fmt.Sprintf("%s%s is part of task #%d (%s)", noticePrefix, envelope.OneLine(filepath.Base(path)), first.Task, first.Owner)
	return output{Notice: envelope.Printable(notice), ForModel: modelContext{Event: p.Event, Text: found.Text}}
}
