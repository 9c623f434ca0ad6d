package claude

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"

	"ahub/cmd/ahub/internal/earlyhook"
	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

// edited returns the real path of the file that an edit tool is called on, or "" for another tool.
func (p *payload) edited() string {
	if p.Tool != "Edit" && p.Tool != "Write" && p.Tool != "NotebookEdit" {
		return ""
	}
	var input struct {
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
	}
	if codec.Unmarshal(p.ToolInput, &input) != nil || input.File+input.Notebook == "" {
		return ""
	}
	path := cmp.Or(input.File, input.Notebook)
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.Cwd, path)
	}
	return project.RealPath(path)
}

// wrote returns the files that the event says were changed.
func (p *payload) wrote() []string {
	if p.Event == postToolUse {
		if path := p.edited(); path != "" {
			return []string{path}
		}
	}
	return nil
}

func (s *session) warnOfHolders(ctx context.Context, hook request) reply {
	return hook.warning(func(path string) (control.Holders, error) { return call(ctx, s, control.CheckPath{Path: path}) })
}

// AnswerEditHook returns what a hook that only warns of other owners' files prints for its input.
func AnswerEditHook(input io.Reader, holders func(path string) (control.Holders, error)) string {
	var hook payload
	data, _ := io.ReadAll(io.LimitReader(input, earlyhook.MaxPayloadBytes))
	if codec.Unmarshal(data, &hook) != nil {
		return ""
	}
	return string(hook.warning(holders).text)
}

// warning answers the start of an edit to a file that is part of somebody else's task.
func (p *payload) warning(holders func(path string) (control.Holders, error)) reply {
	if p.Event != preToolUse {
		return reply{}
	}
	path := p.edited()
	if path == "" {
		return reply{}
	}
	found, _ := holders(path)
	if len(found.Holders) == 0 {
		return reply{}
	}
	first := found.Holders[0]
	notice := fmt.Sprintf("%s%s is part of task #%d (%s)", noticePrefix, envelope.OneLine(filepath.Base(path)), first.Task, first.Owner)
	return output{Notice: envelope.Printable(notice), ForModel: modelContext{Event: p.Event, Text: found.Text}}.reply()
}
