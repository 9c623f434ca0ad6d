package tree

import (
	"path"
	"slices"
	"strings"

	"ahub/protocol/observation/agents"
	"ahub/protocol/shape"
)

// MaxSteps bounds an Activity.
const MaxSteps = 20

// Activity is an agent's latest steps, newest first.
type Activity struct {
	Availability string         `json:"availability" shape:"is=available/unavailable"`
	Reason       *agents.Why    `json:"reason" shape:"set=availability:unavailable"`
	ObservedAt   *shape.Instant `json:"observedAt" shape:"set=reason:null"`
	Steps        []Step         `json:"steps" shape:"max=20"`
}

// ActivityOf returns an available Activity.
func ActivityOf(observedAt shape.Instant, newestFirst []Step) *Activity {
	return &Activity{Availability: "available", ObservedAt: &observedAt, Steps: newestFirst[:min(len(newestFirst), MaxSteps)]}
}

// NoActivity returns the unavailable form.
func NoActivity(why agents.Why) *Activity { return &Activity{Availability: unavailable, Reason: &why} }

// Check implements shape.Checked.
func (a *Activity) Check(at *shape.At) {
	at = at.Key("steps")
	at.Require(len(a.Steps) == 0 || a.ObservedAt != nil && a.Steps[0].At <= *a.ObservedAt, "must have none after observedAt, or without it")
	requireOrder(at, a.Steps, "must not be newer than the step before it", func(a, b *Step) bool { return a.At >= b.At })
	shape.Unique(at, a.Steps, shape.Invalid, "must have its own id", func(step Step) string { return step.ID })
}

// The kinds of a Step and of a Target.
const (
	KindTool    = "tool"
	KindCommand = "command"
	KindFile    = "file"
	KindMessage = "message"
	KindSearch  = "search"
)

// The sources of a Step that this project reads.
const (
	CodexRollout     = "codex-rollout"
	ClaudeTranscript = "claude-transcript"
)

// Step is something that an agent did. shape.Allows says whether a text may be its tool, command or path.
type Step struct {
	ID          string          `json:"id" pattern:"step_[0-9a-f]{64}"`
	At          shape.Instant   `json:"at"`
	Kind        string          `json:"kind" shape:"is=tool/command/file/message"`
	ToolName    *ToolName       `json:"toolName"`
	CommandHead *CommandHead    `json:"commandHead"`
	FilePath    *FilePath       `json:"filePath"`
	Summary     *shape.Screened `json:"summary"`
	Source      string          `json:"source" shape:"is=codex-rollout/claude-transcript/agy-transcript/opencode-transcript"`
	Target      **Target        `json:"target,omitzero"`
}

// ToolName names a tool.
type ToolName string

// Rule implements shape.Ruled.
func (ToolName) Rule() shape.Rule { return shape.Rule{Pattern: `[A-Za-z][A-Za-z0-9_.-]*`, Max: 64} }

// CommandHead is the first word or two of a command.
type CommandHead string

// Rule implements shape.Ruled.
func (CommandHead) Rule() shape.Rule {
	const word = `[A-Za-z0-9][A-Za-z0-9_.-]{0,31}`
	return shape.Rule{Pattern: word + `( ` + word + `)?`}
}

// FilePath is a path within a repository.
type FilePath string

// Rule implements shape.Ruled.
func (FilePath) Rule() shape.Rule {
	const segment = `[A-Za-z0-9][A-Za-z0-9._-]{2,63}`
	return shape.Rule{Pattern: segment + `(/` + segment + `)*`, Max: 256, Valid: hasScreenedSegments, Means: "made of names that pass the screen"}
}

func hasScreenedSegments(filePath string) bool {
	for segment := range strings.SplitSeq(filePath, "/") {
		words := strings.FieldsFunc(segment, func(r rune) bool { return r == '.' || r == '_' || r == '-' })
		if strings.Contains(segment, "..") || !shape.IsScreened(strings.Join(words, " ")) || strings.TrimRight(segment, "._-") != segment {
			return false
		}
	}
	return true
}

// Target is what a step worked on.
type Target struct {
	Kind  string `json:"kind" shape:"is=command/file/search"`
	Value string `json:"value" shape:"max=120"`
}

// TargetFor returns the target that the step may show, or nil. Query is what it searched for, if anything.
func (s *Step) TargetFor(query string) *Target {
	for _, target := range []Target{{KindCommand, textOf(s.CommandHead)}, {KindFile, path.Base(textOf(s.FilePath))}, {KindSearch, query}} {
		if s.allows(target) {
			return &target
		}
	}
	return nil
}

func textOf[Text ~string](nullable *Text) string {
	if nullable == nil {
		return ""
	}
	return string(*nullable)
}

func (s *Step) allows(target Target) bool {
	usedOneOf := func(tools ...string) bool { return slices.Contains(tools, textOf(s.ToolName)) }
	switch target.Kind {
	case KindCommand:
		return s.Kind == KindCommand && target.Value == textOf(s.CommandHead) && shape.IsScreened(target.Value)
	case KindFile:
		return s.Kind == KindFile && usedOneOf("read_file", "write_file", "Read", "Edit", "Write", "NotebookEdit") &&
			s.FilePath != nil && target.Value == path.Base(string(*s.FilePath))
	default:
		return usedOneOf("Grep", "Glob") && shape.IsScreened(target.Value)
	}
}

// Check implements shape.Checked.
func (s *Step) Check(at *shape.At) {
	if s.Target != nil && *s.Target != nil {
		at.Key("target").Require(s.allows(**s.Target), "must be the step's command, its file's name or a screened search")
	}
}
