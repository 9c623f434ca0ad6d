package fleet

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"ahub/cmd/ahub/internal/project"
	"ahub/cmd/ahub/internal/transcript"
	"ahub/protocol/observation/agents"
	"ahub/protocol/observation/tree"
	"ahub/protocol/record"
	"ahub/protocol/shape"
	"ahub/protocol/tool"
)

func (m *member) activity() *tree.Activity {
	if why := m.unread(); why != "" {
		return tree.NoActivity(why)
	}
	var steps []tree.Step
	for _, s := range slices.Backward(m.stretches) {
		found, whole := s.StepsIn(s.Span)
		if !whole && len(found)+len(steps) == 0 {
			return tree.NoActivity(agents.SourceIncomplete)
		}
		for i := len(found) - 1; i >= 0 && len(steps) < tree.MaxSteps; i-- {
			steps = append(steps, m.step(found[i], s))
		}
	}
	if len(steps) > 0 {
		m.note(tree.RunActivityObserved, steps[0].At.Time())
	}
	return tree.ActivityOf(m.at, steps)
}

// step shows only names from the lists below, a path within the work tree, and text that passes the screens.
func (m *member) step(did transcript.Step, in stretch) tree.Step {
	step := tree.Step{
		ID: "step_" + string(m.digest("step", string(m.Observation.AgentID), in.Path, strconv.FormatInt(did.N, 10))),
		At: m.instant(did.At), Kind: tree.KindTool, Source: tree.CodexRollout,
	}
	if in.Kind == record.KindClaude {
		step.Source = tree.ClaudeTranscript
	}
	summary := shape.Screened("Used a tool")
	if name := knownTool(did.Tool); shown(&m.screen, name) {
		step.ToolName, summary = &name, shape.Screened("Used "+name)
	}
	switch {
	case did.Tool == "":
		step.Kind, summary = tree.KindMessage, "Agent message"
		if said := shape.Screened(firstSentence(did.Text)); m.screen.passes(did.Text) && shown(&m.screen, said) {
			summary = said
		}
	case did.Command != "":
		if head := commandHead(did.Command); shown(&m.screen, head) {
			step.CommandHead = &head
		}
		step.Kind = tree.KindCommand
	case did.File != "":
		if path := m.inWorkTree(did.File, cmp.Or(in.Cwd.AsOf(did.At).Text, in.seat.Dir)); m.screen.passes(did.File) && shown(&m.screen, path) {
			step.FilePath = &path
		}
		step.Kind = tree.KindFile
	}
	if step.Summary = &summary; !shown(&m.screen, shape.Screened(did.Search)) {
		did.Search = ""
	}
	step.Target = new(step.TargetFor(did.Search))
	return step
}

// inWorkTree returns "" for a file elsewhere, such as in the project's state.
func (m *member) inWorkTree(path, cwd string) tree.FilePath {
	if !filepath.IsAbs(path) {
		path = filepath.Join(cwd, path)
	}
	root := m.Project.Root
	if p, err := project.Find(cwd); cwd != "" && err == nil && p.Root == root {
		root = p.WorkTree()
	}
	for _, spelling := range []func(string) string{filepath.Clean, project.RealPath} {
		if relative, err := filepath.Rel(root, spelling(path)); err == nil && filepath.IsLocal(relative) {
			return tree.FilePath(filepath.ToSlash(relative))
		}
	}
	return ""
}

func firstSentence(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	for i := range len(line) - 1 {
		if strings.IndexByte(".!?", line[i]) >= 0 && line[i+1] == ' ' {
			return line[:i+1]
		}
	}
	return strings.TrimSpace(line)
}

// knownTool returns "" for a tool that a user has added, whose name may tell of their systems.
func knownTool(name string) tree.ToolName {
	name = strings.TrimPrefix(name, "mcp__"+tool.Server+"__")
	if !listed(name, "Agent Bash Edit Glob Grep NotebookEdit Read SendMessage Skill Task TodoWrite ToolSearch WebFetch WebSearch Write "+
		"apply_patch close_agent exec_command send_input spawn_agent wait wait_agent web_search") && !hubTools()[name] {
		return ""
	}
	return tree.ToolName(name)
}

var hubTools = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for _, t := range tool.All() {
		names[t.Name] = true
	}
	return names
})

// commandHead returns a well-known program, with its subcommand if that is well known too.
func commandHead(command string) tree.CommandHead {
	words := strings.Fields(command)
	switch {
	case len(words) == 0:
		return ""
	case listed(words[0], "ahub bun cargo deno docker dotnet gh git go gradle make mvn npm pip pnpm uv yarn"):
		if len(words) > 1 && listed(words[1], "add blame branch build check checkout ci clean commit diff fetch fmt generate grep install issue "+
			"lint log merge mod pr pull push rebase restore run show stash status switch test vet") {
			return tree.CommandHead(words[0] + " " + words[1])
		}
	case !listed(words[0], "awk bash cat cd cp curl diff echo find grep head jq ls mkdir mv node npx pytest python python3 rg rm sed sh sleep tail touch tsc wc"):
		return ""
	}
	return tree.CommandHead(words[0])
}

func listed(word, list string) bool { return slices.Contains(strings.Fields(list), word) }
