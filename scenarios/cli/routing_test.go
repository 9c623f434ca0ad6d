package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

const routingFile = ".agenthub/routing.toml"

func TestRoutingFollowsTheFile(t *testing.T) {
	p := running(t)
	p.Connect("ann")
	p.Connect("bob")
	p.Connect("cyd")
	routed := func() string {
		explained := hubtest.JSON[control.Explanation](p, "route", "explain", "--class", "test", "Cover", "it")
		return string(explained.Owner + " " + explained.Reviewer)
	}
	equal(t, "without a file", routed(), "ann bob")
	p.Write(routingFile, "classes.test.peers = ['gone', 'bob']\nclasses.review.peers = ['cyd']")
	equal(t, "with lists", routed(), "bob cyd")
	p.Write(routingFile, "classes.test.peers = ['gone', 'cyd']\nclasses.review.peers = ['bob']")
	contains(t, p.Run("task", "propose", "test", "Cover it"), "owner cyd, reviewer bob")
	p.Run("pause", "cyd")
	contains(t, p.Run("route", "explain", "1"), "owner cyd: skipped, since it is paused\n", "owner: ann")
	contains(t, p.Refused("route", "explain", "Cover it"), "--class")
	p.Run("resume", "cyd")

	p.Write(routingFile, "\n[classes.test\n")
	equal(t, "with a broken file", routed(), "cyd bob")
	contains(t, p.Run("status"), "last good routing policy", "routing.toml, line 2")
	p.Run("task", "propose", "still possible")
	equal(t, "log lines", strings.Count(p.Run("logs"), "routing.toml, line 2"), 1)
	p.Write(routingFile, "classes.test.peers = ['bob']")
	hubtest.Eventually(t, "the hub looks by itself", func() bool { return strings.Count(p.Run("logs"), "is in force") == 3 })
	equal(t, "fault", p.Status().RoutingError, "")
}

func TestBrokenPatternNeverMeansNoPattern(t *testing.T) {
	t.Parallel()
	const broken = "[signals]\npii_patterns = ['K-\\d+',\n'(patient']"
	p := hubtest.New(t, "")
	p.Write(routingFile, broken)
	contains(t, p.Refused("up"), "routing.toml, line 3: PII pattern 2 does not compile")
	contains(t, p.Refused("init"), "routing.toml, line 3")

	p.Write(routingFile, `signals.pii_patterns = ['K-\d+']`)
	p.Up().Write(routingFile, broken)
	contains(t, p.Refused("task", "propose", "patient Ann"), "cannot be screened", "line 3")
	contains(t, p.Refused("remember", "patient Ann"), "cannot be screened")
	contains(t, p.Run("task", "propose", "K-1"), "holds PII")
	p.Write(routingFile, strings.Replace(broken, "(", "", 1))
	contains(t, p.Run("task", "propose", "patient Ann"), "holds PII")
	must(t, os.Remove(filepath.Join(p.Dir, routingFile)))
	contains(t, p.Run("task", "propose", "patient Bob"), "holds PII")
	p.Write(routingFile, "constraints.pii = 'off'")
	lacks(t, p.Run("task", "propose", "patient Cy 900101-1234567"), "holds PII")
}

func TestRolesAndCapabilities(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, `{"roles": {"ann": ["reviewer"], "bob": ["planner"], "cy": ["implementer"]},
		"capabilities": {"ann": "all", "bob": ["propose"]}}`)
	contains(t, p.Try("up").Stderr, "capabilities.ann", "grants none")
	ann, bob, cy := p.Connect("ann"), p.Connect("bob"), p.Connect("cy")
	contains(t, bob.Call(tool.TaskPropose, args{"title": "build"}), "owner cy, reviewer ann")
	contains(t, cy.Call(tool.TaskPropose, args{"title": "think", "class": "plan"}), "owner bob, reviewer ann")
	contains(t, mail(cy), "Your roles: implementer")
	contains(t, claim(bob, "bob"), "in_progress")
	contains(t, bob.Refused(tool.TaskPropose, args{"title": "x", "owner": "cy"}), "assign")
	contains(t, ann.Refused(tool.TaskPropose, args{"title": "x"}), "propose")
	contains(t, ann.Refused(tool.Remember, args{"text": "x"}), "remember")
	contains(t, ann.Refused(tool.Send, args{"text": "[IMPORTANT] x"}), "important")
	contains(t, ann.Call(tool.Send, args{"text": "x"}), "sent to")
}

func TestChecksCountOnlyFromAnUntrackedFile(t *testing.T) {
	const checks, shared, local = `{"checks": {"implement": "true"}}`, ".agenthub/config.json", ".agenthub/config.local.json"
	for _, c := range []struct{ name, file, script, fix string }{
		{"untracked", shared, "true", ""},
		{"local beside a tracked file", local, "echo {} >" + shared + " && git add " + shared, ""},
		{"tracked", shared, "git add .", "move the block to " + local},
		{"tracked local file", local, "git add -f .", "git rm --cached"},
		{"link to a tracked file", "team.json", "git add . && mkdir .agenthub && ln -s ../team.json " + local, "symbolic link"},
		{"linked directory", "team/config.local.json", "ln -s team .agenthub && git add .", "symbolic link"},
		{"submodule", local, "git update-index --add --cacheinfo 160000,$(git hash-object " + local + "),.agenthub", "git tracks the file"},
		{"repository of its own", local, "cd .agenthub && git init -q && git add .", "git tracks the file"},
		{"no repository", local, "rm -rf .git", "git init"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := hubtest.New(t, "")
			p.Write(c.file, checks)
			equal(t, "set-up", p.Wait(p.Program("sh", "-c", c.script)), hubtest.Result{})
			warnings := p.Try("up").Stderr
			p.Run("task", "propose", "x")
			if done := p.Run("task", "done", "1", "finished"); c.fix == "" {
				equal(t, "warnings", warnings, "")
				contains(t, done, "Its check is running")
			} else {
				contains(t, warnings, "checks is ignored", c.fix)
				contains(t, p.Run("logs"), c.fix)
				contains(t, done, "approved")
			}
		})
	}
}
