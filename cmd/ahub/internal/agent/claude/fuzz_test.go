package claude

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ahub/protocol/control"
)

func FuzzTheHubsSettingsWinAndThePromptIsKept(f *testing.F) {
	f.Add("--settings=a --allowedTools Edit --settings b prompt -- --settings c")
	f.Fuzz(func(t *testing.T, line string) {
		user := userArgs(strings.Split(line, " "))
		_ = user.check(true)
		swapped, _ := user.swapSettings("ours")
		if value, given := swapped.value(settingsFlag); given && value != "ours" {
			t.Fatalf("Claude would obey %q of %q", value, swapped)
		}
		if prompt := len(user.flags()); !slices.Equal(swapped[prompt:], user[prompt:]) {
			t.Fatalf("the prompt changed: %q", swapped)
		}
	})
}

func FuzzAHooksRequestIsRefusedOrNamesAPeer(f *testing.F) {
	const payload = `{"hook_event_name":"PostToolUse","tool_name":"Edit","tool_input":{"file_path":"a"}}`
	f.Add(fmt.Sprintf("hook %d event ann s 7 1 %d\n%s", control.Version, len(payload), payload))
	f.Fuzz(func(t *testing.T, sent string) {
		if hook, err := readRequest(bufio.NewReader(strings.NewReader(sent))); err == nil && (hook.peer.Check() != nil || hook.startup < 0) {
			t.Fatalf("accepted %+v", hook)
		}
	})
}
