package cli_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestUninstallLeavesAProjectAsItWas(t *testing.T) {
	p := projectsOfOneUser(t, 1)[0]
	contains(t, p.Run("uninstall"), "nothing to remove")
	p.Run("init")
	p.Up().Run("remember", "the port is 80")
	contains(t, p.Run("uninstall"), "The hub has stopped", "kept       .agenthub/state")
	equal(t, "what git sees", p.Wait(p.Program("git", "status", "--short")).Stdout, "")
	contains(t, p.Run("projects"), "No projects yet")
	contains(t, p.Up().Run("recall"), "the port is 80")
	p.Run("uninstall", "--purge")
	left, err := os.ReadDir(p.Dir)
	must(t, err)
	equal(t, "files, with .git", len(left), 1)
}

func TestUninstallKeepsAPersonsContent(t *testing.T) {
	p := projectsOfOneUser(t, 1)[0]
	own := map[string]string{"AGENTS.md": "\ufeff# Rules\r\nmine\r\n", ".agenthub/config.json": `{"batch_ms": 5}`, ".agenthub/config.local.json": "{}"}
	for name, content := range own {
		p.Write(name, content)
	}
	p.Write(".gitignore", "bin\n")
	p.Run("init")
	p.Run("uninstall", "--purge")
	for name, content := range own {
		equal(t, name, p.Read(name), content)
	}
	equal(t, ".gitignore", p.Read(".gitignore"), "bin\n.agenthub/config.local.json\n")

	const unmatched = "<!-- AGENT_HUB:BEGIN -->\nmine\n"
	p.Write("AGENTS.md", unmatched)
	contains(t, p.Refused("uninstall"), "AGENTS.md was left alone")
	equal(t, "a malformed file", p.Read("AGENTS.md"), unmatched)
}

func TestPurgeFollowsNoLinkOutOfTheProject(t *testing.T) {
	projects := projectsOfOneUser(t, 2)
	p, elsewhere := projects[0], projects[1]
	elsewhere.Write("state/precious", "kept")
	must(t, os.Symlink(elsewhere.Dir, filepath.Join(p.Dir, ".agenthub")))
	contains(t, p.Refused("uninstall", "--purge"), "left alone")
	equal(t, "the file behind the link", elsewhere.Read("state/precious"), "kept")
}
