package claude

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"ahub/protocol/codec"
	"ahub/protocol/spelling"
	"ahub/protocol/tool"
)

const (
	hookTimeoutS = 10
	// Claude Code kills a waiter at its timeout and starts no other. This is 23 days: the longest
	// round figure that fits a JavaScript timer.
	waiterTimeoutS = 2_000_000
)

var (
	reportedEvents = []eventName{
		sessionStart, userPromptSubmit, preToolUse, permissionRequest,
		postToolUse, postToolUseFailure, postToolBatch, stop, stopFailure,
	}
	// A waiter ends when it wakes the session. One starts with each prompt, since an interrupted
	// turn has no later hook, and with each Stop, in case Claude Code has lost that one.
	waiterEvents = []eventName{sessionStart, userPromptSubmit, stop}
)

type hookGroup struct {
	Matcher string        `json:"matcher,omitzero"`
	Hooks   []hookCommand `json:"hooks"`
}

type hookCommand struct {
	Type     string `json:"type"`
	Command  string `json:"command"`
	TimeoutS int    `json:"timeout"`
	Rewake   bool   `json:"asyncRewake,omitzero"`
	// Without these two, the model and the terminal are told of a "Stop hook blocking error".
	RewakeMessage string `json:"rewakeMessage,omitzero"`
	RewakeSummary string `json:"rewakeSummary,omitzero"`
}

// settings is a Claude Code settings file. What ahub does not add to is kept as it is.
type settings struct {
	Hooks       map[eventName][]codec.Raw `json:"hooks"`
	NoHooks     bool                      `json:"disableAllHooks,omitzero"`
	StatusLine  statusLineSetting         `json:"statusLine,omitzero"`
	Permissions struct {
		Allow []string  `json:"allow"`
		Rest  codec.Raw `json:",embed"`
	} `json:"permissions"`
	Rest codec.Raw `json:",embed"`
}

// readSettings reads the value of --settings, which is JSON or the path of a file.
func readSettings(value string) (settings, error) {
	var s settings
	data, source := []byte(value), "--settings"
	if !strings.HasPrefix(strings.TrimSpace(value), "{") {
		var err error
		if data, err = os.ReadFile(value); err != nil {
			return s, fmt.Errorf("--settings takes JSON or a file: %w", err)
		}
		source = value
	}
	data, err := spelling.Text(source, data)
	if err != nil || len(bytes.TrimSpace(data)) == 0 {
		return s, err
	}
	if err := codec.Unmarshal(data, &s); err != nil {
		return s, fmt.Errorf("%s is not valid Claude Code settings, so the hub's hooks cannot be added: %w", source, err)
	}
	if s.NoHooks {
		return s, errors.New(source + " sets disableAllHooks, and the hub reaches Claude through hooks; remove it")
	}
	return s, nil
}

// addHub adds the hub's hooks after the user's own, and allows its tools.
func (s *settings) addHub(binary string, how mode, hooksFile string) (err error) {
	// With exec the hook is Claude's own child, so a waiter sees when Claude is gone.
	command := "exec " + shellescape.Quote(binary) + " hook"
	report := hookCommand{Type: "command", Command: command, TimeoutS: hookTimeoutS}
	if how.headless {
		report.Command += " --headless"
	}
	waiter := hookCommand{
		Type: "command", Command: command + " --wait", TimeoutS: waiterTimeoutS,
		Rewake: true, RewakeMessage: "Mail from agent-hub:", RewakeSummary: "Mail from agent-hub",
	}
	for _, event := range reportedEvents {
		group := hookGroup{Hooks: []hookCommand{report}}
		if how.wakes && slices.Contains(waiterEvents, event) {
			group.Hooks = append(group.Hooks, waiter)
		}
		err = errors.Join(err, s.addHooks(event, group))
	}
	// The launcher needs each session's transcript and, to ask a person, each command's directory.
	drop := []hookCommand{{Type: "command", Command: "{ cat; echo; } >> " + shellescape.Quote(hooksFile), TimeoutS: hookTimeoutS}}
	if how.headless && !how.unattended {
		err = errors.Join(err, s.addHooks(preToolUse, hookGroup{Matcher: shellTool, Hooks: drop}))
	}
	s.Permissions.Allow = append(s.Permissions.Allow, "mcp__"+tool.Server)
	return errors.Join(err, s.addHooks(sessionStart, hookGroup{Hooks: drop}))
}

func (s *settings) addHooks(event eventName, group hookGroup) error {
	if s.Hooks == nil {
		s.Hooks = map[eventName][]codec.Raw{}
	}
	encoded, err := codec.Marshal(group)
	s.Hooks[event] = append(s.Hooks[event], encoded)
	return err
}
