package launcher

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ahub/scenarios/hubtest"
)

// drawStatusLine runs the status line of the fake's --settings on its own input, as Claude Code would.
func drawStatusLine() int {
	var settings struct{ StatusLine struct{ Command string } }
	data, _ := os.ReadFile(os.Args[slices.Index(os.Args, "--settings")+1])
	if err := json.Unmarshal(data, &settings); err != nil {
		panic(err)
	}
	cmd := exec.Command("/bin/sh", "-c", settings.StatusLine.Command) //nolint:noctx // it ends with its input
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	_ = cmd.Run()
	return cmd.ProcessState.ExitCode()
}

func TestTheStatusLineReportsTheQuotaAndDrawsTheUsersOwn(t *testing.T) {
	t.Parallel()
	p := withFake(t, "status line")
	p.Write(`it's $HOME/.agenthub/config.json`, "{}")
	p.Dir = filepath.Join(p.Dir, `it's $HOME`)
	p.Env = append(p.Env, "CLAUDE_CONFIG_DIR="+filepath.Join(p.Dir, "config"))
	input := fmt.Sprintf(`{"rate_limits": {"five_hour": {"used_percentage": 41.6, "resets_at": %d}, "seven_day": {"used_percentage": 7}}}`, time.Now().Unix()+3600)
	draws := func(want string, args ...string) {
		t.Helper()
		cmd := p.Command(append([]string{"claude", "--"}, args...)...)
		cmd.Stdin = strings.NewReader(input + "\n")
		if result := p.Wait(cmd); result != (hubtest.Result{Stdout: want}) {
			t.Errorf("got %+v, want %q", result, want)
		}
	}
	theirs := func(name string) string {
		return fmt.Sprintf(`{"statusLine": {"type": "command", "command": %q}}`, `read -r line; printf '\033[1m%s %s' `+name+` "$line" # it's mine`)
	}
	draws("ahub claude · 5h 42% · week 7%\n")
	hubtest.Eventually(t, "the reading is an event", func() bool { return strings.Contains(p.Run("export"), `{"id":"week","used":0.07`) })
	for _, file := range []string{"config/settings.json", ".claude/settings.json", ".claude/settings.local.json"} {
		p.Write(file, theirs(file))
		draws("\033[1m" + file + " " + input)
	}
	draws("\033[1mconfig/settings.json "+input, "--setting-sources", "user")
	draws("\033[1mflag "+input, "--settings", theirs("flag"))
}

func TestTheStatusLineNeedsNoHubAndNoSenseInItsInput(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	for _, input := range []string{`{"rate_limits":{"five_hour":{"used_percentage":1}}}`, `{"rate_limits":`, ""} {
		cmd := p.Command("statusline", "no/such/directory", "--pass")
		cmd.Stdin = strings.NewReader(input)
		if result := p.Wait(cmd); result != (hubtest.Result{Stdout: input}) {
			t.Errorf("%q gave %+v", input, result)
		}
	}
}
