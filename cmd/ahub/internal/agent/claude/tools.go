package claude

import (
	"cmp"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/codec"
	"ahub/protocol/control"
)

// Beyond these, a Read may have shown the model less than its result holds.
const (
	maxReadLines     = 2000
	maxReadLineChars = 2000
)

// toolInput is the union of the inputs of the tools that read or edit one file.
type toolInput struct {
	replacement
	File     string        `json:"file_path"`
	Notebook string        `json:"notebook_path"`
	Content  *string       `json:"content"`
	Edits    []replacement `json:"edits"`
	Offset   codec.Raw     `json:"offset"`
	Limit    codec.Raw     `json:"limit"`
}

type replacement struct {
	Old string `json:"old_string"`
	New string `json:"new_string"`
	All bool   `json:"replace_all"`
}

func (p *payload) edits() bool {
	return p.Tool == "Edit" || p.Tool == "MultiEdit" || p.Tool == "Write" || p.Tool == "NotebookEdit"
}

// input returns a tool's input, and the real path of its file or "".
func (p *payload) input() (input toolInput, path string) {
	if codec.Unmarshal(p.ToolInput, &input) != nil || input.File+input.Notebook == "" {
		return input, ""
	}
	if path = cmp.Or(input.File, input.Notebook); !filepath.IsAbs(path) {
		path = filepath.Join(p.Cwd, path)
	}
	return input, project.RealPath(path)
}

// edited returns the real path of the file that an edit tool is called on, or "" for another tool.
func (p *payload) edited() (path string) {
	if p.edits() {
		_, path = p.input()
	}
	return path
}

func (p *payload) toEdit() []string {
	if path := p.edited(); path != "" {
		return []string{path}
	}
	return nil
}

// wrote returns the files that the event says were changed.
func (p *payload) wrote() []string {
	if p.Event != postToolUse {
		return nil
	}
	return p.toEdit()
}

// effect returns the boundary after a tool. A file whose text cannot go with it is only named.
func (p *payload) effect() control.Boundary {
	b := control.Boundary{Phase: control.AfterTool, Tool: p.ToolUse, Subagent: p.Subagent != ""}
	if p.Event != postToolUse || !p.edits() && p.Tool != "Read" {
		return b
	}
	input, path := p.input()
	switch {
	case path == "":
		return b
	case p.Tool == "Read":
		b.Read = input.read(path, p.ToolResult)
	case p.Tool != "NotebookEdit":
		b.Edits = input.edit(path)
	}
	if b.Read == nil && b.Edits == nil {
		b.Paths = []string{path}
	}
	return b
}

func (in toolInput) edit(path string) []control.Edit {
	edit, size := control.Edit{Path: path, Content: in.Content}, 0
	switch {
	case in.Content != nil:
	case in.Edits != nil:
		for _, r := range in.Edits {
			edit.Replace = append(edit.Replace, control.Replacement(r))
		}
	case in.Old == "": // that is how Edit creates a file
		edit.Content = &in.New
	default:
		edit.Replace = []control.Replacement{control.Replacement(in.replacement)}
	}
	if edit.Content != nil {
		size = len(*edit.Content)
	}
	for _, r := range edit.Replace {
		size += max(len(r.Old), len(r.New))
	}
	if size > control.MaxFileBytes {
		return nil
	}
	return []control.Edit{edit}
}

func (in toolInput) read(path string, result codec.Raw) *control.Read {
	var shown struct {
		Type string `json:"type"`
		File struct {
			Content    string `json:"content"`
			Lines      int    `json:"numLines"`
			TotalLines int    `json:"totalLines"`
		} `json:"file"`
	}
	if codec.Unmarshal(result, &shown) != nil || shown.Type != "text" || len(shown.File.Content) > control.MaxFileBytes {
		return nil
	}
	whole, lines := in.Offset == nil && in.Limit == nil && shown.File.Lines == shown.File.TotalLines, 0
	for line := range strings.Lines(shown.File.Content) {
		lines++
		whole = whole && lines <= maxReadLines && utf8.RuneCountInString(strings.TrimRight(line, "\r\n")) <= maxReadLineChars
	}
	return &control.Read{Path: path, Content: shown.File.Content, Whole: whole}
}
