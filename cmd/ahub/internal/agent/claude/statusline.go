package claude

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"ahub/cmd/ahub/internal/locate"
	"ahub/protocol/codec"
	"ahub/protocol/envelope"
)

// StatusLine is the command line of `ahub statusline`, which Claude Code runs. It never talks to the
// hub: the launcher reports what it leaves in File.
type StatusLine struct {
	Pass bool   `help:"Print the input, for the user's own status line."`
	File string `arg:"" help:"Where the plan's limits go."`
}

// Draw keeps the limits in a status line's input. It prints that input, or a line on the usage.
func (s StatusLine) Draw(in io.Reader, out io.Writer) error {
	input, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	var status struct {
		Limits  planLimits `json:"rate_limits"`
		Context struct {
			Percent *float64 `json:"used_percentage"`
		} `json:"context_window"`
	}
	// Whatever fails here, the line is still to be drawn.
	_ = codec.Unmarshal(input, &status)
	windows := status.Limits.windows()
	if limits, err := codec.Marshal(status.Limits); err == nil && len(windows) > 0 {
		_ = os.WriteFile(s.File, limits, 0o600)
	}
	if s.Pass {
		_, err = out.Write(input)
		return err
	}
	line := "ahub " + envelope.Printable(os.Getenv(locate.EnvPeer))
	if status.Context.Percent != nil {
		line += fmt.Sprintf(" · context %.0f%%", *status.Context.Percent)
	}
	for _, window := range windows {
		line += fmt.Sprintf(" · %s %.0f%%", window.ID, 100*window.Used)
	}
	_, err = fmt.Fprintln(out, line)
	return err
}

type statusLineSetting struct {
	Type    string    `json:"type"`
	Command string    `json:"command"`
	Rest    codec.Raw `json:",embed"`
}

// wrapStatusLine puts ahub before the user's status line: that of --settings, or else of the first
// of files that has one. With eval, their command still runs in the shell that Claude Code chooses.
func (s *settings) wrapStatusLine(binary, limitsFile string, files []string) {
	for _, file := range files {
		if s.StatusLine.Command == "" {
			theirs, _ := readSettings(file) // Claude Code itself complains of a broken one
			s.StatusLine = theirs.StatusLine
		}
	}
	command := shellescape.QuoteCommand([]string{binary, "statusline", limitsFile})
	if theirs := s.StatusLine.Command; theirs != "" {
		command += " --pass | eval " + shellescape.Quote(theirs)
	}
	s.StatusLine.Type, s.StatusLine.Command = "command", command
}

// settingsFiles returns those that a Claude in dir obeys, the strongest first.
func settingsFiles(ctx context.Context, dir string, user userArgs) (files []string) {
	sources, chosen := user.value("--setting-sources")
	add := func(source string, path ...string) {
		if !chosen || slices.Contains(strings.Split(strings.ReplaceAll(sources, " ", ""), ","), source) {
			files = append(files, filepath.Join(path...))
		}
	}
	// All the work trees of a repository share the local settings of its main one.
	if gitDir, err := exec.CommandContext(ctx, "git", "-C", dir, "rev-parse", "--path-format=absolute", "--git-common-dir").Output(); err == nil {
		add("local", filepath.Dir(string(gitDir)), ".claude/settings.local.json")
	}
	add("local", dir, ".claude/settings.local.json")
	add("project", dir, ".claude/settings.json")
	if config := os.Getenv("CLAUDE_CONFIG_DIR"); config != "" {
		add("user", config, "settings.json")
	} else {
		add("user", os.Getenv("HOME"), ".claude/settings.json")
	}
	return files
}
