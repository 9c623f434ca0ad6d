package codex

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// commandLine is the user's arguments for Codex, sorted by where they take effect. A terminal UI
// gets all of them as they are; this is for the app-server, which does not see those.
type commandLine struct {
	server    []string // arguments of app-server
	namesDir  bool
	overrides overrides // the rest is for a headless peer
	resume    string    // a thread's id, or lastThread
	prompt    string
}

const lastThread = "--last"

var (
	longNames = map[string]string{
		"-c": "--config", "-m": "--model", "-s": "--sandbox", "-a": "--ask-for-approval",
		"-C": "--cd", "-p": "--profile", "-i": "--image",
	}
	takesValue = []string{
		"--config", "--model", "--sandbox", "--ask-for-approval", "--cd", "--profile", "--image",
		"--enable", "--disable", "--add-dir", "--remote", "--remote-auth-token-env", "--local-provider", "--env",
	}
	// unusable holds the options that Codex would refuse or half ignore on an app-server.
	unusable = map[string]string{
		"--remote":   "ahub starts the app-server itself; leave it out",
		"--cloud":    "the agent must work in this checkout; leave it out",
		"--worktree": "make one with `git worktree add` and run `ahub codex` there",
		"--profile":  "Codex's app-server loads no profile; pass its settings with -c key=value",
		"--add-dir":  `use -c 'sandbox_workspace_write.writable_roots=["DIR"]'`,
	}
)

type option struct{ name, value string }

// split separates options from words, as Codex's own parser does.
func split(args []string) (options []option, words []string, err error) {
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		if arg == "--" {
			return options, append(words, args...), nil
		}
		if len(arg) < 2 || arg[0] != '-' {
			words = append(words, arg)
			continue
		}
		name, value, attached := strings.Cut(arg, "=")
		if long, short := longNames[arg[:2]]; short {
			name, value, attached = long, strings.TrimPrefix(arg[2:], "="), len(arg) > 2
		}
		if !attached && slices.Contains(takesValue, name) {
			if len(args) == 0 {
				return nil, nil, fmt.Errorf("%s needs a value; see `codex --help`", arg)
			}
			value, args = args[0], args[1:]
		}
		options = append(options, option{name, value})
	}
	return options, words, nil
}

func parseArgs(args []string, headless bool) (commandLine, error) {
	var line commandLine
	options, words, err := split(args)
	if err != nil {
		return line, err
	}
	for _, o := range options {
		if advice, found := unusable[o.name]; found {
			return line, fmt.Errorf("`ahub codex` cannot pass on %s: %s", o.name, advice)
		}
		line.namesDir = line.namesDir || o.name == "--cd"
		if !line.apply(o) && headless {
			return line, fmt.Errorf("a headless Codex cannot take %s; it takes -c, -m, -s, -a, --enable, --disable, --search, `resume` and a prompt", o.name)
		}
	}
	if headless {
		err = line.readWords(words)
	}
	return line, err
}

// apply reports whether o has an effect without a terminal UI.
func (l *commandLine) apply(o option) bool {
	switch o.name {
	case "--config", "--enable", "--disable":
		l.server = append(l.server, o.name+"="+o.value)
	case "--strict-config":
		l.server = append(l.server, o.name)
	case "--search":
		l.server = append(l.server, `--config=web_search="live"`)
	case "--model":
		l.overrides.Model = o.value
	case "--sandbox":
		l.overrides.Sandbox = o.value
	case "--ask-for-approval":
		l.overrides.ApprovalPolicy = o.value
	case "--approve-for-me":
		l.overrides.ApprovalsReviewer, l.overrides.ApprovalPolicy = "auto_review", "on-request"
		l.overrides.Sandbox = cmp.Or(l.overrides.Sandbox, workspaceWrite)
	case "--dangerously-bypass-approvals-and-sandbox", "--yolo":
		l.overrides.ApprovalPolicy, l.overrides.Sandbox = "never", "danger-full-access"
	case lastThread:
		l.resume = lastThread
	default:
		return false
	}
	return true
}

func (l *commandLine) readWords(words []string) error {
	switch resumes := len(words) > 0 && words[0] == "resume"; {
	case resumes && l.resume == lastThread:
		words = words[1:]
	case resumes && len(words) > 1:
		l.resume, words = words[1], words[2:]
	case resumes || l.resume != "":
		return errors.New("a headless Codex has no session picker; write `resume --last` or `resume ID`")
	}
	if len(words) > 1 {
		return fmt.Errorf("a headless Codex takes one prompt and no subcommand but `resume`; quote the prompt, which starts %q", words[0])
	}
	l.prompt = strings.Join(words, "")
	return nil
}
