package demo

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"ahub/protocol/codec"
	"ahub/protocol/tool"
)

// fileInput is the input of Claude Code's Read, Edit and Write.
type fileInput struct {
	Path    string `json:"file_path"`
	Old     string `json:"old_string,omitzero"`
	New     string `json:"new_string,omitzero"`
	Content string `json:"content,omitzero"`
}

type readResult struct {
	Type string   `json:"type"`
	File readFile `json:"file"`
}

type readFile struct {
	Content    string `json:"content"`
	Lines      int    `json:"numLines"`
	TotalLines int    `json:"totalLines"`
}

// use runs work between the hooks of a tool. The hub's own tools need them too: a call that no
// hook announced would cost the agent its context path.
func (a *agent) use(ctx context.Context, call *hookInput, work func() error) error {
	a.tools++
	call.Event, call.ToolUse = "PreToolUse", fmt.Sprint("toolu_", a.tools)
	if _, err := a.hook(ctx, *call); err != nil {
		return err
	}
	if err := work(); err != nil {
		return fmt.Errorf("%s of %s: %w", call.Tool, a.name, err)
	}
	call.Event = "PostToolUse"
	_, err := a.hook(ctx, *call)
	return err
}

// calls is a call of one of the hub's tools. Its result is shown if something is wanted of it.
func (a *agent) calls(name, args, want string) step {
	return func(ctx context.Context) error {
		a.stage.action(a.name, strings.TrimSuffix(name+" "+args, " {}"))
		return a.use(ctx, &hookInput{Tool: "mcp__" + tool.Server + "__" + name}, func() error {
			result, err := a.session.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: codec.Raw(args)})
			if err != nil {
				return err
			}
			var text string
			for _, content := range result.Content {
				if part, ok := content.(*sdk.TextContent); ok {
					text += part.Text
				}
			}
			if a.heard = append(a.heard, text); want != "" {
				a.stage.result(text)
			} else if result.IsError {
				return fmt.Errorf("%w: it was refused with %q", errAstray, text)
			}
			return expect("it", text, want)
		})
	}
}

func (a *agent) reads(ctx context.Context) error {
	a.stage.action(a.name, "Read "+script)
	call := &hookInput{Tool: "Read", ToolInput: fileInput{Path: a.stage.scriptPath()}}
	return a.use(ctx, call, func() error {
		content, err := os.ReadFile(call.ToolInput.Path)
		lines := strings.Count(string(content), "\n")
		call.ToolResult = readResult{Type: "text", File: readFile{Content: string(content), Lines: lines, TotalLines: lines}}
		return err
	})
}

func (a *agent) edits(what, old, replacement string) step {
	return func(ctx context.Context) error {
		a.stage.action(a.name, "Edit "+script+", "+what)
		input := fileInput{Path: a.stage.scriptPath(), Old: old, New: replacement}
		return a.use(ctx, &hookInput{Tool: "Edit", ToolInput: input}, func() error {
			content, err := os.ReadFile(input.Path)
			if err != nil {
				return err
			}
			return os.WriteFile(input.Path, []byte(strings.Replace(string(content), old, replacement, 1)), 0o600)
		})
	}
}

func (a *agent) writes(what, content string) step {
	return func(ctx context.Context) error {
		a.stage.action(a.name, "Write "+script+", "+what)
		input := fileInput{Path: a.stage.scriptPath(), Content: content}
		return a.use(ctx, &hookInput{Tool: "Write", ToolInput: input}, func() error { return os.WriteFile(input.Path, []byte(content), 0o600) })
	}
}

// runs is a shell command whose output must have want in it.
func (a *agent) runs(command, want string) step {
	return func(ctx context.Context) error {
		a.stage.action(a.name, command)
		return a.use(ctx, &hookInput{Tool: "Bash"}, func() error { return a.stage.show(a.stage.command(ctx, "sh", "-c", command), want) })
	}
}

func (a *agent) outwaitsRetries(ctx context.Context) error {
	a.stage.action(a.name, "takes two seconds over that, so its next done is no retry")
	rest(ctx, 2100*time.Millisecond)
	return ctx.Err()
}

func (a *agent) beginsTurn(ctx context.Context) error {
	_, err := a.hook(ctx, hookInput{Event: "UserPromptSubmit", Prompt: "Go on."})
	return err
}

// endsTurn goes on for as long as its Stop hook brings mail.
func (a *agent) endsTurn(ctx context.Context) error {
	for {
		if mail, err := a.hook(ctx, hookInput{Event: "Stop"}); err != nil || mail == "" {
			return err
		}
	}
}

func (a *agent) told(words string) int {
	return slices.IndexFunc(a.heard, func(text string) bool { return strings.Contains(text, words) })
}

// knows requires that the agent has been told words.
func (a *agent) knows(words string) step {
	return func(context.Context) error {
		return expect("what "+string(a.name)+" was told", strings.Join(a.heard, "\n"), words)
	}
}

// neverHeard requires the opposite.
func (a *agent) neverHeard(words string) step {
	return func(context.Context) error {
		if a.told(words) >= 0 {
			return fmt.Errorf("%w: %s was told %q", errAstray, a.name, words)
		}
		return nil
	}
}

// quotes shows the part of the agent's context that has words in it, up to the hub's next header.
func (a *agent) quotes(how, words string) step {
	return func(ctx context.Context) error {
		if err := a.knows(words)(ctx); err != nil {
			return err
		}
		for part := range strings.SplitSeq("\n"+a.heard[a.told(words)], "\n[agent-hub ") {
			if _, body, _ := strings.Cut(part, "\n"); strings.Contains(body, words) {
				a.stage.heading(a.name, "<", how)
				a.stage.result(body)
			}
		}
		return nil
	}
}
