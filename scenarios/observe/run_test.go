package observe_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ahub/protocol/observation/run"
	"ahub/scenarios/hubtest"
)

func (s *site) git(args ...string) {
	s.t.Helper()
	if result := s.Wait(s.Program("git", append([]string{"-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...)); result.Status != 0 {
		s.t.Fatal(result.Stderr)
	}
}

func (s *site) withheld(reason run.Reason, args ...string) {
	s.t.Helper()
	s.observe(3, append([]string{"run"}, args...)...).has("coverage.reason", quoted(reason), "run", "null")
}

func TestARunFollowsItsRollout(t *testing.T) {
	s := newSite(t, "")
	s.Write("src/a.txt", "")
	file := s.rollout(1, s.oneTurn(1, s.Dir))
	s.observe(0, "run", "--rollout", file, "--repo", "acme/kiln").has(
		"binding.repo", `{"owner":"acme","name":"kiln"}`, "run.nativeId", quoted(thread(1)),
		"run.firstObservedAt", quoted(s.at(0)), "run.lastObservedAt", quoted(s.at(4)), "run.identity.@values.#.value", `["mock","gpt-5.5","high"]`,
		"run.usage", fmt.Sprintf(`{"observedAt":%q,"inputTokens":200,"outputTokens":7,"reasoningTokens":2,"cacheReadTokens":30}`, s.at(3)),
		"run.execution.@values", fmt.Sprintf(`["source-reported-complete",%q]`, s.at(4)))

	s.rollout(1, s.prompted(5, s.Dir+"/src", s.homes+"/model.gguf"))
	s.observe(0, "run", "--rollout", file).has("run.execution.@values", `["unknown",null]`, "run.identity.model", "null")

	s.rollout(1, s.codexRow(600, "event_msg", `"type":"task_complete","error":{"message":%q,"codex_error_info":"other"}`, planted))
	s.observe(0, "run", "--rollout", file).has("run.execution.@values", fmt.Sprintf(`["source-reported-error",%q]`, s.at(600)))

	s.observe(0, "run", "--rollout", s.rollout(2, s.meta(2, s.Dir))).has("run.usage", "null", "run.identity.effort", "null")
}

func TestIdentifiersAreKeptAndNoRevisionComesBack(t *testing.T) {
	s := newSite(t, "")
	first, second := s.rollout(1, s.oneTurn(1, s.Dir)), s.rollout(2, s.oneTurn(2, s.Dir))
	var bindings []printed
	changes := func(want string, args ...string) {
		t.Helper()
		binding, news := s.observe(0, append([]string{"run"}, args...)...), ""
		for _, key := range []string{"namespace", "id", "revision", "sourceScopeId"} {
			isNew := true
			for _, earlier := range bindings {
				isNew = isNew && earlier.Get("binding."+key).Raw != binding.Get("binding."+key).Raw
			}
			if isNew {
				news += " " + key
			}
		}
		if bindings = append(bindings, binding); strings.TrimSpace(news) != want {
			t.Errorf("%v has new%s, want %s", args, news, want)
		}
	}
	s.launched("codex", "codex", first)
	changes("namespace id revision sourceScopeId")
	s.rollout(1, s.prompted(5, s.Dir, "gpt-5.5"))
	changes("", "codex")
	s.launched("codex", "codex", first, second)
	changes("revision")
	bindings[2].has("run.nativeId", quoted(thread(2)))
	s.launched("codex", "codex", first, second, first)
	changes("revision")
	changes("revision", "--repo", "acme/kiln")
	changes("id revision", "--rollout", first)
	changes("id revision sourceScopeId", "--rollout", s.appendTo(s.homes+"/copy.jsonl", s.oneTurn(1, s.Dir)), "--thread", thread(1))

	s.Write(".agenthub/state/enrolments.json", "{")
	hubtest.Contains(t, s.observe(1, "run").Raw, "enrolments.json", "delete it")
	s.check(os.Remove(s.Dir + "/.agenthub/state/enrolments.json"))
	changes("namespace id revision sourceScopeId")
}

func TestADoubtfulRolloutIsWithheldWhole(t *testing.T) {
	s := newSite(t, "")
	for n, doubt := range []struct {
		reason run.Reason
		tail   string
	}{
		{run.MalformedRecord, planted + "\n"},
		{run.MalformedRecord, `{"timestamp":`},
		{run.UnknownEnvelope, s.codexRow(5, planted, "")},
		{run.InvalidTimestamp, `{"timestamp":"2027-02-30T00:00:00.000Z","type":"response_item","payload":{}}` + "\n"},
		{run.InvalidEvidence, s.counted(5, -1, 50)},
		{run.InvalidEvidence, s.prompted(5, s.Dir, "a "+planted)},
		{run.IdentityMismatch, s.meta(99, s.Dir)},
		{run.ScopeMismatch, s.prompted(5, s.homes, "gpt-5.5")},
		{run.ScopeUnverified, s.prompted(5, s.Dir+"/gone", "gpt-5.5")},
		{run.ScopeUnverified, s.prompted(5, ".", "gpt-5.5")},
	} {
		s.withheld(doubt.reason, "--rollout", s.rollout(n, s.oneTurn(n, s.Dir), doubt.tail))
	}
	s.withheld(run.IdentityMissing, "--rollout", s.rollout(20, s.completed(1)))
	s.withheld(run.IdentityMismatch, "--rollout", s.rollout(21, s.oneTurn(22, s.Dir)))
	s.withheld(run.ScopeUnverified, "--rollout", s.rollout(23, s.meta(23, "")))

	file := s.rollout(30)
	s.check(os.Truncate(file, 256<<20+1))
	s.withheld(run.SourceTooLarge, "--rollout", file)
	s.check(os.Remove(file))
	s.withheld(run.SourceMissing, "--rollout", file)
	s.check(os.Mkdir(file, 0o700))
	s.withheld(run.SourceUnreadable, "--rollout", file)
}

func TestARunIsCheckedAgainstItsOwnWorkTree(t *testing.T) {
	s := newSite(t, "")
	s.git("commit", "--allow-empty", "-m", "first")
	s.git("worktree", "add", "linked")
	s.git("init", "nested")
	linked, nested := s.rollout(1, s.oneTurn(1, s.Dir+"/linked")), s.rollout(2, s.oneTurn(2, s.Dir+"/nested"))
	s.observe(0, "run", "--rollout", linked, "--worktree", "linked")
	s.withheld(run.ScopeMismatch, "--rollout", linked)
	s.withheld(run.ScopeMismatch, "--rollout", nested)
	s.withheld(run.ScopeMismatch, "--rollout", nested, "--worktree", "nested")
	s.withheld(run.ScopeUnverified, "--rollout", linked, "--worktree", s.homes)

	s.check(os.Symlink(s.Dir, s.homes+"/link"))
	s.observe(0, "run", "--rollout", s.rollout(3, s.oneTurn(3, s.homes+"/link")))
}

// beforeEachGit has a shell command run at the points where the reader waits for git.
func (s *site) beforeEachGit(command string) {
	s.t.Helper()
	git, err := exec.LookPath("git")
	s.check(err)
	dir, path := s.t.TempDir(), filepath.Dir(hubtest.Binary())+":"+os.Getenv("PATH")
	// Written by a shell, since a file that this process has had open may be busy in a parallel test's fork.
	script := fmt.Sprintf("#!/bin/sh\nPATH=%q\n(cd %q; %s) >/dev/null\nexec %q \"$@\"\n", path, s.Dir, command, git)
	s.check(s.Program("sh", "-c", `printf %s "$1" >"$0" && chmod +x "$0"`, dir+"/git", script).Run())
	s.Env = append(s.Env, "PATH="+dir+":"+path)
}

func TestAChangeDuringTheReadingWithholdsTheRun(t *testing.T) {
	s := newSite(t, "")
	file := s.rollout(1, s.oneTurn(1, s.Dir))
	s.beforeEachGit(fmt.Sprintf("echo >>%q", file))
	s.withheld(run.SourceChanged, "--rollout", file)
	s.beforeEachGit(fmt.Sprintf("ahub observe run --rollout %q --repo acme/other", file))
	s.withheld(run.BindingChanged, "--rollout", file)
}
