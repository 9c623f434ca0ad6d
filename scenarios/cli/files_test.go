package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ahub/protocol/event"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestInitIsIdempotent(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	equal(t, "first run", p.Run("init"), "created    .agenthub/config.json\ncreated    .agenthub/routing.toml\ncreated    AGENTS.md\ncreated    .gitignore\n")
	equal(t, "config is plain JSON", json.Valid([]byte(p.Read(".agenthub/config.json"))), true)
	contains(t, p.Read("AGENTS.md"), tool.Instructions)
	equal(t, ".gitignore", p.Read(".gitignore"), ".agenthub/state/\n.agenthub/config.local.json\n")
	equal(t, "second run", p.Try("init"), hubtest.Result{
		Stdout: "unchanged  .agenthub/config.json\nunchanged  .agenthub/routing.toml\nunchanged  AGENTS.md\nunchanged  .gitignore\n",
	})
}

func TestInitKeepsWhatAPersonWrote(t *testing.T) {
	t.Parallel()
	const (
		config = `{"batch_ms": 1} // mine`
		old    = "<!-- AGENT_HUB:BEGIN (managed) -->\r\nold words\r\n<!-- AGENT_HUB:END -->\r\n"
		above  = "\ufeff# Rules\r\nMind the `<!-- AGENT_HUB:BEGIN -->` block.\r\n"
	)
	p := hubtest.New(t, config)
	p.Write("docs/rules.md", above+old+"caf\xe9")
	must(t, os.Chmod(filepath.Join(p.Dir, "docs/rules.md"), 0o600))
	must(t, os.Symlink("docs/rules.md", filepath.Join(p.Dir, "AGENTS.md")))
	p.Write("CLAUDE.md", "mine\r\n"+old+"also mine")
	p.Write(".gitignore", "/.agenthub/state\r\nbin")
	p.Run("init")

	rules := p.Read("docs/rules.md")
	contains(t, rules, above+"<!-- AGENT_HUB:BEGIN -->\r\n", strings.ReplaceAll(tool.Instructions, "\n", "\r\n"), "END -->\r\ncaf\xe9")
	lacks(t, rules, "old words")
	_, err := os.Readlink(filepath.Join(p.Dir, "AGENTS.md"))
	must(t, err)
	info, err := os.Stat(filepath.Join(p.Dir, "AGENTS.md"))
	must(t, err)
	equal(t, "mode", info.Mode(), 0o600)
	equal(t, "CLAUDE.md", p.Read("CLAUDE.md"), "mine\r\nalso mine")
	equal(t, ".gitignore", p.Read(".gitignore"), "/.agenthub/state\r\nbin\r\n.agenthub/config.local.json\r\n")
	equal(t, "config", p.Read(".agenthub/config.json"), config)
}

func TestInitKeepsTheBlockWhenClaudeMdLinksToIt(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	p.Write("AGENTS.md", "mine")
	must(t, os.Symlink("AGENTS.md", filepath.Join(p.Dir, "CLAUDE.md")))
	p.Run("init")
	contains(t, p.Read("CLAUDE.md"), "mine\n\n<!-- AGENT_HUB:BEGIN -->\n", tool.Instructions)
}

func TestInitNamesWhatItLeavesAlone(t *testing.T) {
	t.Parallel()
	const unclosed = "<!-- AGENT_HUB:BEGIN -->\nmy notes\n"
	p, outside := hubtest.New(t, "{oops"), hubtest.New(t, "")
	p.Write("AGENTS.md", unclosed)
	outside.Write("ignore", "theirs\n")
	must(t, os.Symlink(filepath.Join(outside.Dir, "ignore"), filepath.Join(p.Dir, ".gitignore")))
	contains(t, p.Refused("init"), "AGENTS.md was left alone", "AGENT_HUB:END", ".gitignore was left alone", "outside the project", "config.json, line 1")
	equal(t, "files", p.Read("AGENTS.md")+outside.Read("ignore")+p.Read(".agenthub/config.json"), unclosed+"theirs\n{oops")
}

func TestExportReadsAcrossRotationsWithoutAHub(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	equal(t, "before any event", p.Run("export"), "")
	line := func(at time.Time) string {
		return fmt.Sprintf(`{"v":1,"at":%q,"type":"state"}`+"\n", at.UTC().Format(event.TimeLayout))
	}
	ancient, old, recent := line(time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)), line(time.Now().AddDate(0, 0, -3)), line(time.Now())
	p.Write(".agenthub/state/events-2021-01-01T00-00-00.000.jsonl", old)
	p.Write(".agenthub/state/events-2020-01-02T00-00-00.000.jsonl", ancient)
	p.Write(".agenthub/state/events.jsonl", "{\"v\":1,\"a\n"+recent+`{"v":1,"at":"20`)

	all := p.Try("export")
	equal(t, "everything", all.Stdout, ancient+old+recent)
	contains(t, all.Stderr, "damaged lines skipped")
	for since, want := range map[string]string{
		"7d": old + recent, "24h": recent, "90m": recent, "2020-01-02": old + recent,
		"2020-01-01T14:00:00+02:00": ancient + old + recent, "2020-01-01 12:01": old + recent,
	} {
		equal(t, "since "+since, p.Run("export", "--since", since), want)
	}
}

func TestLogsReadAndFollowAcrossRotations(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	contains(t, p.Try("logs").Stderr, "no log yet")
	early := strings.Repeat("an early line\n", 1000)
	p.Write(".agenthub/state/hub.log", early+"one\n")
	follower := p.Start(p.Command("logs", "-f"))
	follower.Await("one\n")
	state := filepath.Join(p.Dir, ".agenthub/state")
	must(t, os.Rename(filepath.Join(state, "hub.log"), filepath.Join(state, "hub-2020-01-01T00-00-00.000.log")))
	p.Write(".agenthub/state/hub.log", "two\n")
	follower.Await("one\ntwo\n")
	matches(t, follower.Output(), `\A(an early line\n){1,500}one`)
	equal(t, "logs", p.Run("logs"), early+"one\ntwo\n")
}
