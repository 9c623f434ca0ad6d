package claude

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/protocol/codec"
	"ahub/protocol/config"
)

func TestNoListSwallowsThePrompt(t *testing.T) {
	user, value := userArgs{"--settings=first", "--allowedTools", "Edit", "--settings", "last", "a prompt", "--", "--settings", "text"}.swapSettings("ours")
	want := userArgs{"--settings=ours", "--allowedTools", "Edit", "--settings", "ours", "a prompt", "--", "--settings", "text"}
	if value != "last" || !slices.Equal(user, want) {
		t.Errorf("got %q and %q", value, user)
	}
	line, err := commandLine("/bin/ahub", "ours", mode{channel: true}, userArgs{"a prompt"})
	if err != nil || !slices.Equal(line[len(line)-3:], []string{"--settings", "ours", "a prompt"}) {
		t.Errorf("got %q, %v", line, err)
	}
	if text := strings.Join(line, " "); !strings.Contains(text, "server:agent-hub --mcp-config") || !strings.Contains(text, `["mcp","--channel"]`) {
		t.Errorf("no channel in %s", text)
	}
}

func TestTheUsersSettingsSurvive(t *testing.T) {
	path := filepath.Join(t.TempDir(), "settings.json")
	saved := "\ufeff" + `{"model":"opus",` + "\r\n" + `"permissions":{"allow":["Edit"],"deny":["Bash"]},"hooks":{"Stop":[{"matcher":"mine"}],"Other":[{}]}}`
	if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
		t.Fatal(err)
	}
	merged, err := readSettings(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := merged.addHub("/bin/ahub", mode{wakes: true}, "hooks"); err != nil {
		t.Fatal(err)
	}
	data, _ := codec.Marshal(merged)
	for _, want := range []string{`"model":"opus"`, `"allow":["Edit","mcp__agent-hub"],"deny":["Bash"]`, `"Stop":[{"matcher":"mine"},{"hooks"`, `"Other":[{}]`, "hook --wait"} {
		if !strings.Contains(string(data), want) {
			t.Errorf("no %s in %s", want, data)
		}
	}
}

func TestArgumentsThatWouldCutClaudeOffAreRefused(t *testing.T) {
	for want, args := range map[string][]string{
		"turns off the hooks":   {"--bare"},
		"--headless":            {"--bg"},
		"sets --output-format":  {"--output-format=json"},
		"ignore the prompt":     {"--model", "opus", "fix the tests"},
		"not valid":             {"--allowedTools", "Edit", "Read", "--settings", "{broken"},
		"takes JSON or a file":  {"--settings", filepath.Join(t.TempDir(), "missing.json")},
		"sets disableAllHooks,": {"--", `--settings={"disableAllHooks":true}`},
	} {
		if _, err := Agent(launch.Flags{Headless: true, Args: args}, config.Claude{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", args, err, want)
		}
	}
}
