package acp

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	sdk "github.com/coder/acp-go-sdk"

	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/control"
)

// fileDiff is a change to a whole file or to a part of it. ACP does not say which.
type fileDiff struct{ path, old, fresh string }

func (d fileDiff) unified() string { return udiff.Unified(d.path, d.path, d.old, d.fresh) }

func (c *toolCall) diffs() (diffs []fileDiff) {
	for _, part := range c.content {
		if part.Diff == nil || part.Diff.Path == "" {
			continue
		}
		d := fileDiff{path: part.Diff.Path, fresh: part.Diff.NewText}
		if part.Diff.OldText != nil {
			d.old = *part.Diff.OldText
		}
		diffs = append(diffs, d)
	}
	return diffs
}

// targets returns the files that the call changes.
func (c *toolCall) targets(dir string) (paths []string) {
	for _, d := range c.diffs() {
		paths = append(paths, realPath(dir, d.path))
	}
	if len(paths) == 0 && (c.kind == sdk.ToolKindEdit || c.kind == sdk.ToolKindDelete || c.kind == sdk.ToolKindMove) {
		return c.places(dir)
	}
	return paths
}

func (c *toolCall) places(dir string) (paths []string) {
	for _, location := range c.locations {
		paths = append(paths, realPath(dir, location.Path))
	}
	return paths
}

// effect returns what a call that succeeded did. It only names a file that was read, since the model
// may have seen a part, and one whose text does not fit into a request.
func (c *toolCall) effect(dir string) (edits []control.Edit, named []string) {
	if c.kind == sdk.ToolKindRead {
		return nil, c.places(dir)
	}
	room := control.MaxFileBytes
	for _, d := range c.diffs() {
		edit, size := control.Edit{Path: realPath(dir, d.path)}, len(d.old)+len(d.fresh)
		switch {
		case max(len(d.old), len(d.fresh)) > control.MaxFileBytes:
		case d.old == "" || c.overwrites(d):
			edit.Content, size = &d.fresh, len(d.fresh)
		case strings.HasSuffix(d.old, "\n") && strings.HasSuffix(d.fresh, "\n"):
			edit.Diff = d.unified()
			size = len(edit.Diff)
		default:
			edit.Replace = []control.Replacement{{Old: d.old, New: d.fresh}}
		}
		if size > room {
			named = append(named, edit.Path)
			continue
		}
		edits, room = append(edits, edit), room-size
	}
	return edits, named
}

// overwrites reports whether the model gave the new text without the old. The agent then took the
// old one from the disk, and the model may never have seen the lines that it removed.
func (c *toolCall) overwrites(d fileDiff) bool {
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(c.input, &arguments) // another shape has no such arguments
	var texts []string
	for _, argument := range arguments {
		var text *string
		if json.Unmarshal(argument, &text) == nil && text != nil {
			texts = append(texts, *text)
		}
	}
	return slices.Contains(texts, d.fresh) && !slices.Contains(texts, d.old)
}

func realPath(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return project.RealPath(path)
}
