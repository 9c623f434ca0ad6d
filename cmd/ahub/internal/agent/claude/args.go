package claude

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ahub/protocol/codec"
	"ahub/protocol/tool"
)

const settingsFlag = "--settings"

// listFlags take every word up to the next flag.
var listFlags = []string{
	"--add-dir", "--allowedTools", "--allowed-tools", "--betas", "--disallowedTools", "--disallowed-tools", "--file", "--mcp-config", "--tools",
}

// mode is how a session is run.
type mode struct {
	headless   bool
	channel    bool
	unattended bool
	wakes      bool // it has a waiter
}

// userArgs is the part of Claude's command line that a person wrote.
type userArgs []string

// flags returns those before a "--", after which everything is the prompt.
func (a userArgs) flags() []string {
	if end := slices.Index(a, "--"); end >= 0 {
		return a[:end]
	}
	return a
}

// find returns the first of names that is given, or "".
func (a userArgs) find(names ...string) string {
	for _, arg := range a.flags() {
		if name, _, _ := strings.Cut(arg, "="); slices.Contains(names, name) {
			return name
		}
	}
	return ""
}

// value returns the last value of a flag that takes one.
func (a userArgs) value(name string) (value string, given bool) {
	flags := a.flags()
	for i, arg := range flags {
		if joined, found := strings.CutPrefix(arg, name+"="); found {
			value, given = joined, true
		} else if arg == name && i+1 < len(flags) {
			value, given = flags[i+1], true
		}
	}
	return value, given
}

func (a userArgs) check(headless bool) error {
	if flag := a.find("--bare", "--safe-mode"); flag != "" {
		return fmt.Errorf("%s turns off the hooks through which the hub reaches Claude; leave it out", flag)
	}
	if flag := a.find("--bg", "--background"); flag != "" {
		return fmt.Errorf("%s would take Claude away from the hub; use `ahub claude --headless`", flag)
	}
	if flag := a.find("--input-format", "--output-format", "--permission-prompt-tool"); flag != "" && headless {
		return fmt.Errorf("--headless sets %s itself; leave it out", flag)
	}
	if headless && a.hasPrompt() {
		return errors.New("a headless Claude would ignore the prompt on its command line; start it without, then use `ahub say`")
	}
	return nil
}

// hasPrompt reports whether some word is no flag's value. It takes a lone word after a flag for one.
func (a userArgs) hasPrompt() bool {
	values := 0 // how many more the last flag may take
	for _, arg := range a.flags() {
		switch {
		case slices.Contains(listFlags, arg):
			values = len(a)
		case strings.HasPrefix(arg, "-") && strings.Contains(arg, "="):
			values = 0
		case strings.HasPrefix(arg, "-"):
			values = 1
		case values == 0:
			return true
		default:
			values--
		}
	}
	return len(a) > len(a.flags())+1
}

// swapSettings points each --settings at path, and returns the last value, which is the one that
// Claude obeys. Taking the flag out instead would let a list before it swallow a prompt after it.
func (a userArgs) swapSettings(path string) (swapped userArgs, value string) {
	swapped = slices.Clone(a)
	flags := swapped.flags()
	for i := 0; i < len(flags); i++ {
		if given, joined := strings.CutPrefix(flags[i], settingsFlag+"="); joined {
			value, flags[i] = given, settingsFlag+"="+path
		} else if flags[i] == settingsFlag && i+1 < len(flags) {
			i++
			value, flags[i] = flags[i], path
		}
	}
	return swapped, value
}

type mcpServer struct {
	Command    string   `json:"command"`
	Args       []string `json:"args"`
	AlwaysLoad bool     `json:"alwaysLoad"`
}

// commandLine puts the hub's flags before the user's. Claude adds up repeated --mcp-config flags.
func commandLine(binary, settingsPath string, how mode, user userArgs) ([]string, error) {
	line := []string{"claude"}
	server := mcpServer{Command: binary, Args: []string{"mcp"}, AlwaysLoad: true}
	if how.channel {
		server.Args = append(server.Args, "--channel")
		line = append(line, "--dangerously-load-development-channels", "server:"+tool.Server)
	}
	if how.headless {
		line = append(line, "--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json",
			"--replay-user-messages", "--permission-prompt-tool", "stdio")
	} else if how.unattended {
		line = append(line, "--dangerously-skip-permissions")
	}
	servers, err := codec.Marshal(map[string]map[string]mcpServer{"mcpServers": {tool.Server: server}})
	// --settings comes last because it takes one value, and so ends the list before it.
	line = append(line, "--mcp-config", string(servers), settingsFlag, settingsPath)
	return append(line, user...), err
}
