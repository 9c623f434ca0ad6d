package codex

import (
	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/codec"
	"ahub/protocol/control"
)

// item is the union of the fields that the adapter reads of a turn's items.
type item struct {
	Type     string       `json:"type"`
	ID       string       `json:"id"`
	ClientID string       `json:"clientId"`
	Text     string       `json:"text"`
	Content  codec.Raw    `json:"content"` // its shape depends on the type
	Phase    string       `json:"phase"`
	Status   string       `json:"status"`
	Changes  []fileChange `json:"changes"`
	Actions  []struct {
		Type string `json:"type"`
		Path string `json:"path"`
	} `json:"commandActions"`
}

type fileChange struct {
	Path string `json:"path"`
	Diff string `json:"diff"` // of an added or a deleted file, its content
	Kind struct {
		Type    string `json:"type"`
		MovedTo string `json:"move_path"`
	} `json:"kind"`
}

// inputs returns the parts of a user message.
func (i item) inputs() (parts []input) {
	_ = codec.Unmarshal(i.Content, &parts) // an unknown shape is no evidence
	return parts
}

func (i item) applied() []fileChange {
	if i.Type != "fileChange" || i.Status != "completed" {
		return nil
	}
	return i.Changes
}

// wrote returns the files that a patch changed.
func (i item) wrote() (paths []string) {
	for _, change := range i.applied() {
		if paths = append(paths, project.RealPath(change.Path)); change.Kind.MovedTo != "" {
			paths = append(paths, project.RealPath(change.Kind.MovedTo))
		}
	}
	return paths
}

// effect returns the boundary after a tool. A command's read may be partial, so its file is only
// named, as are a move's destination and a file whose text does not fit into the request.
func (i item) effect() control.Boundary {
	b := control.Boundary{Phase: control.AfterTool, Tool: i.ID}
	for _, action := range i.Actions {
		if action.Type == "read" {
			b.Paths = append(b.Paths, project.RealPath(action.Path))
		}
	}
	room := control.MaxFileBytes
	for _, change := range i.applied() {
		edit := control.Edit{Path: project.RealPath(change.Path)}
		switch {
		case change.Kind.MovedTo != "":
			edit.Deleted, b.Paths = true, append(b.Paths, project.RealPath(change.Kind.MovedTo))
		case change.Kind.Type == "delete":
			edit.Deleted = true
		case len(change.Diff) > room:
			b.Paths = append(b.Paths, edit.Path)
			continue
		case change.Kind.Type == "add":
			edit.Content, room = &change.Diff, room-len(change.Diff)
		default:
			edit.Diff, room = change.Diff, room-len(change.Diff)
		}
		b.Edits = append(b.Edits, edit)
	}
	return b
}

func (i item) answers() bool { return i.Type == "agentMessage" && i.Phase != "commentary" }

func (i item) byModel() bool { return i.Type == "agentMessage" || i.Type == "reasoning" || i.isTool() }

func (i item) isTool() bool {
	switch i.Type {
	case "commandExecution", "fileChange", "mcpToolCall", "dynamicToolCall", "collabAgentToolCall",
		"webSearch", "imageView", "imageGeneration", "sleep":
		return true
	}
	return false
}
