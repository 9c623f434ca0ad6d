package player

import (
	"strings"

	"al.essio.dev/pkg/shellescape"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/cooperbench/gold"
	"ahub/scenarios/mockmodel"
)

// tools words an action as a call of one client's.
type tools interface {
	hub(name string, args hubArgs) mockmodel.Step
	shell(command string) mockmodel.Step
	read(path string) mockmodel.Step
	create(path, content string) mockmodel.Step
	replace(path string, edit gold.Edit) mockmodel.Step
	remove(path string) mockmodel.Step
	// failed tells from an edit's result that it changed nothing.
	failed(result string) bool
}

type hubArgs struct {
	ID      envelope.TaskID `json:"id,omitzero"`
	Plan    record.Plan     `json:"plan,omitzero"`
	Summary string          `json:"summary,omitzero"`
	To      envelope.PeerID `json:"to,omitzero"`
	Text    string          `json:"text,omitzero"`
}

type claudeTools struct{}

type claudeInput struct {
	Command string  `json:"command,omitzero"`
	Path    string  `json:"file_path,omitzero"`
	Content *string `json:"content,omitzero"`
	Old     *string `json:"old_string,omitzero"`
	New     *string `json:"new_string,omitzero"`
}

func (claudeTools) hub(name string, args hubArgs) mockmodel.Step {
	return mockmodel.Use("mcp__"+tool.Server+"__"+name, args)
}

func (claudeTools) shell(command string) mockmodel.Step {
	return mockmodel.Use("Bash", claudeInput{Command: command})
}

func (claudeTools) read(path string) mockmodel.Step {
	return mockmodel.Use("Read", claudeInput{Path: path})
}

func (claudeTools) create(path, content string) mockmodel.Step {
	return mockmodel.Use("Write", claudeInput{Path: path, Content: &content})
}

func (claudeTools) replace(path string, edit gold.Edit) mockmodel.Step {
	return mockmodel.Use("Edit", claudeInput{Path: path, Old: new(edit.Old()), New: new(edit.New())})
}

func (c claudeTools) remove(path string) mockmodel.Step {
	return c.shell("rm -f " + shellescape.Quote(path))
}

func (claudeTools) failed(result string) bool { return strings.Contains(result, `"is_error":true`) }

type codexTools struct{ codeMode bool }

type codexCommand struct {
	Command string `json:"cmd"`
}

func (c codexTools) hub(name string, args hubArgs) mockmodel.Step {
	return mockmodel.UseInCodex(c.codeMode, "mcp__"+strings.ReplaceAll(tool.Server, "-", "_"), name, args)
}

func (c codexTools) shell(command string) mockmodel.Step {
	return mockmodel.UseInCodex(c.codeMode, "", "exec_command", codexCommand{command})
}

func (c codexTools) read(path string) mockmodel.Step {
	return c.shell("cat " + shellescape.Quote(path))
}

func (c codexTools) create(path, content string) mockmodel.Step {
	return c.patch("*** Add File: " + path + "\n" + marked("+", gold.Lines(content)))
}

func (c codexTools) replace(path string, edit gold.Edit) mockmodel.Step {
	return c.patch("*** Update File: " + path + "\n@@\n" + marked(" ", edit.Above) + marked("-", edit.Removed) + marked("+", edit.Added) + marked(" ", edit.Below))
}

func (c codexTools) remove(path string) mockmodel.Step {
	return c.patch("*** Delete File: " + path + "\n")
}

func (codexTools) failed(result string) bool {
	return strings.Contains(result, "apply_patch verification failed")
}

func (c codexTools) patch(body string) mockmodel.Step {
	return mockmodel.UseInCodex(c.codeMode, "", "apply_patch", mockmodel.Freeform("*** Begin Patch\n"+body+"*** End Patch\n"))
}

func marked(mark string, lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(mark + strings.TrimSuffix(line, "\n") + "\n")
	}
	return text.String()
}
