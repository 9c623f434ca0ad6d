package claude

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"ahub/protocol/codec"
	"ahub/protocol/control"
)

func effectOf(event eventName, tool, input, result string) control.Boundary {
	hook := payload{Event: event, Tool: tool, Cwd: "/p", ToolInput: codec.Raw(`{"file_path":"a"` + input + `}`), ToolResult: codec.Raw(result)}
	return hook.effect()
}

func TestAnEditToolsInputIsItsEvidence(t *testing.T) {
	for _, c := range []struct {
		tool, input string
		want        control.Edit
	}{
		{"Edit", `,"old_string":"x","new_string":"y","replace_all":true`, control.Edit{Replace: []control.Replacement{{Old: "x", New: "y", All: true}}}},
		{"Edit", `,"old_string":"","new_string":"y"`, control.Edit{Content: new("y")}},
		{"MultiEdit", `,"edits":[{"old_string":"x","new_string":"y"},{"old_string":"y"}]`, control.Edit{Replace: []control.Replacement{{Old: "x", New: "y"}, {Old: "y"}}}},
		{"Write", `,"content":""`, control.Edit{Content: new("")}},
	} {
		c.want.Path = "/p/a"
		if got := effectOf(postToolUse, c.tool, c.input, ""); !reflect.DeepEqual(got, control.Boundary{Phase: control.AfterTool, Edits: []control.Edit{c.want}}) {
			t.Errorf("%s %s gives %+v", c.tool, c.input, got)
		}
		if got := effectOf(postToolUseFailure, c.tool, c.input, ""); got.Edits != nil {
			t.Errorf("a failed %s gives %+v", c.tool, got)
		}
	}
}

func readResult(content string, lines, total int) string {
	return fmt.Sprintf(`{"type":"text","file":{"content":%q,"numLines":%d,"totalLines":%d}}`, content, lines, total)
}

func TestAReadIsWholeOnlyIfNothingWasCut(t *testing.T) {
	for name, c := range map[string]struct {
		input, result string
		whole         bool
	}{
		"at both limits": {"", readResult(strings.Repeat("é", 2000)+strings.Repeat("\n", 2000), 2001, 2001), true},
		"offset":         {`,"offset":1`, readResult("x\n", 2, 2), false},
		"limit":          {`,"limit":50`, readResult("x\n", 2, 2), false},
		"cut by Claude":  {"", readResult("x\n", 2, 9), false},
		"too many lines": {"", readResult(strings.Repeat("\n", 2001), 2002, 2002), false},
		"a long line":    {"", readResult(strings.Repeat("x", 2001), 1, 1), false},
	} {
		if read := effectOf(postToolUse, "Read", c.input, c.result).Read; read == nil || read.Whole != c.whole {
			t.Errorf("%s: want a read with Whole = %t", name, c.whole)
		}
	}
}

func TestAFileWithoutUsableTextIsOnlyNamed(t *testing.T) {
	large := strings.Repeat("x", control.MaxFileBytes+1)
	for i, got := range []control.Boundary{
		effectOf(postToolUse, "Write", `,"content":"`+large+`"`, ""),
		effectOf(postToolUse, "Read", "", readResult(large, 1, 1)),
		effectOf(postToolUse, "Read", "", `{"type":"image"}`),
		effectOf(postToolUse, "NotebookEdit", "", ""),
	} {
		if !reflect.DeepEqual(got, control.Boundary{Phase: control.AfterTool, Paths: []string{"/p/a"}}) {
			t.Errorf("case %d carries more than the path, or less", i)
		}
	}
}
