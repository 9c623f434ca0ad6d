package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

// in returns the team as it is seen from another directory, whose hub is stopped with the test.
func (tm *team) in(dir string) *team {
	moved := *tm.Project
	moved.Dir = dir
	tm.t.Cleanup(func() { moved.Try("kill") })
	return &team{Project: &moved, t: tm.t}
}

// outside returns a directory that is in no repository.
func outside(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

// linked adds a worktree, with spaces in its path.
func (tm *team) linked() *team {
	tm.t.Helper()
	dir := filepath.Join(outside(tm.t), "a feature")
	runGit(tm.t, tm.Project, "worktree", "add", "--detach", dir)
	return tm.in(dir)
}

func (tm *team) owner(name string, task int) *coder {
	tm.t.Helper()
	c := tm.join(name, task)
	c.hub(tool.TaskPropose, args{"title": "the work of " + name, "owner": name, "plan": args{"paths": []string{tm.Dir + "/shared.txt"}}})
	return c
}

func TestEveryLayoutOfWorktreesFindsItsHub(t *testing.T) {
	t.Parallel()
	const (
		sub       = "mkdir -p app/src; touch app/src/f; git add app; git commit -qm app; "
		submodule = "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add $PWD/../lib lib; "
	)
	// The script runs in main. The paths are below the directory that holds it, and linked is what status shows.
	for name, layout := range map[string]struct{ script, from, root, linked string }{
		"beside":            {"git worktree add -q ../w; mkdir ../w/deep", "w/deep", "main", "w"},
		"nested":            {"git worktree add -q .trees/w", "main/.trees/w", "main", "main/.trees/w"},
		"relative":          {"git worktree add -q ../w; echo 'gitdir: ../main/.git/worktrees/w' >../w/.git", "w", "main", "w"},
		"through a link":    {`git worktree add -q ../w; ln -s main ../link; echo "gitdir: $PWD/../link/.git/worktrees/w" >../w/.git`, "w", "main", "w"},
		"subdirectory":      {sub + "mkdir app/.agenthub; git worktree add -q ../w", "w/app/src", "main/app", "w/app"},
		"only on a branch":  {"git worktree add -q ../w; mkdir -p ../w/new/.agenthub", "w/new", "w/new", ""},
		"bare":              {"git clone -q --bare . ../r.git; git -C ../r.git worktree add -q ../w", "w", "r.git", "w"},
		"bare as .bare":     {"git clone -q --bare . ../r/.bare; cd ../r; echo 'gitdir: ./.bare' >.git; git worktree add -q w", "r/w", "r", "r/w"},
		"bare subdirectory": {sub + "git clone -q --bare . ../r.git; git -C ../r.git worktree add -q ../w; mkdir ../w/app/.agenthub", "w/app", "r.git/agenthub/app", "w/app"},
		"submodule":         {submodule, "main/lib", "main/lib", ""},
		"linked submodule": {
			submodule + "git commit -qm lib; git worktree add -q ../w; git -C ../w -c protocol.file.allow=always submodule -q update --init", "w/lib", "w/lib", "",
		},
		"its own store": {"git worktree add -q ../w; mkdir -p ../w/.agenthub/state/store", "w", "w", ""},
	} {
		t.Run(name, func(t *testing.T) {
			top, tm := outside(t), committed(t, "", "git config --global user.name n; git config --global user.email n@example.com")
			runGit(t, tm.Project, "clone", ".", top+"/main")
			tm.in(top + "/main").sh(layout.script)
			tm.in(filepath.Join(top, layout.root))
			here := tm.in(filepath.Join(top, layout.from))
			ann := hookedOwner(t, here.Up(), "ann")
			equal(t, "the root", here.Status().Root, filepath.Join(top, layout.root))
			equal(t, "the root by --project", hubtest.JSON[control.Status](tm.Project, "--project", here.Dir, "status").Root, here.Status().Root)
			equal(t, "the work tree", strings.TrimPrefix(here.Peer("ann").WorkTree, top+"/"), layout.linked)
			ann.begin()
			ann.edit("new.txt", "by ann\n")
			turn := ann.end()
			contains(t, here.Run("task", "diff", "1"), "+by ann")
			contains(t, here.Run("undo", turn.ID, "--yes"), "restored 1 file")
		})
	}
}

func TestAgentsInTwoWorktreesAreOneTeamWithFilesOfTheirOwn(t *testing.T) {
	tm := committed(t, `"coordination": "turn-free",`, "echo '*.local.json' >.gitignore")
	tm.Write(".agenthub/config.local.json", `{"checks": {"implement": "grep bob shared.txt"}}`)
	feature := tm.linked()
	feature.Up()
	ann, bob := tm.owner("ann", 1), feature.owner("bob", 2)
	equal(t, "the cohort is silent", tm.cohort().Silent, false)
	contains(t, tm.Run("logs"), "task #2 (bob) overlaps task #1 (ann) on shared.txt")
	contains(t, feature.Run("check-path", "shared.txt"), "#1", "#2")
	matches(t, tm.Run("status"), `^bob .* in `+feature.Dir)

	ann.replace("shared.txt", "second", annsLine)
	bob.write("shared.txt", sharedText+"by bob\n")
	lacks(t, bob.catchUp(), annsLine)
	lacks(t, ann.catchUp(), "by bob")
	equal(t, "lost edits", len(tm.lost()), 0)
	contains(t, tm.Run("status"), "ann, task #1: shared.txt", "bob, task #2: shared.txt")

	ann.hook("Stop", args{"stop_hook_active": true})
	bob.finish()
	awaitShown(t, tm.Project, "2", "in_review")
	var heard string
	hubtest.Eventually(t, "ann is asked for a review", func() bool {
		heard += ann.Call(tool.Inbox, nil)
		return strings.Contains(heard, "Review task #2")
	})
	contains(t, heard, "not in your files, but in the work tree \""+feature.Dir, "only by a merge")
	lacks(t, tm.Run("logs"), "CONFLICT")
	contains(t, tm.Run("task", "diff", "2"), "+by bob")
	lacks(t, tm.Run("task", "diff", "2"), annsLine)
}

func TestALostEditIsReportedAndRestoredInItsWorktree(t *testing.T) {
	tm := committed(t, "", "")
	feature := tm.linked().start("shared.txt")
	feature.bob.read("shared.txt")
	feature.ann.replace("shared.txt", "second", annsLine)
	contains(t, feature.bob.write("shared.txt", sharedText), alarm)
	contains(t, tm.Run("status"), "vanished from "+feature.Dir+"/shared.txt")
	contains(t, tm.Run("lost", "restore", "1"), "back in "+feature.Dir+"/shared.txt")
	contains(t, feature.Read("shared.txt"), annsLine)
	equal(t, "the main tree's file", tm.Read("shared.txt"), sharedText)
}

func TestARemovedWorktreeLeavesTheHubWorking(t *testing.T) {
	tm := committed(t, "", "echo '*.local.json' >.gitignore")
	tm.Write(".agenthub/config.local.json", `{"checks": {"implement": "true"}}`)
	feature := tm.linked()
	feature.Up()
	ann, bob := feature.owner("ann", 1), tm.owner("bob", 2)
	ann.replace("shared.txt", "second", annsLine)
	turn := ann.end()
	runGit(t, tm.Project, "worktree", "remove", "--force", feature.Dir)

	ann.p = tm.Project // a launcher's hooks know the root
	ann.idle()
	bob.replace("shared.txt", "third", "by bob")
	equal(t, "lost edits", len(tm.lost()), 0)
	contains(t, tm.Refused("undo", turn.ID, "--yes"), feature.Dir+" is gone")
	ann.done()
	awaitShown(t, tm.Project, "1", feature.Dir+" is gone")
	contains(t, tm.Run("status"), "bob, task #2: shared.txt")

	tm.Crash()
	tm.Up()
	runGit(t, tm.Project, "worktree", "add", "--detach", feature.Dir)
	hubtest.Eventually(t, "ann is back", func() bool { return tm.Peer("ann").State != record.Offline })
	ann.Call(tool.TaskDone, args{"id": 1, "summary": "again"})
	awaitShown(t, tm.Project, "1", "in_review")
}

func TestAWorktreeKeepsTheHubThatItHad(t *testing.T) {
	tm := committed(t, "", "")
	feature, earlier := tm.linked(), hubtest.New(t, "").Up()
	earlier.Connect("a").Kill()
	earlier.Run("say", "@a", "kept")
	earlier.Stop()
	must(t, os.Rename(earlier.Dir+"/.agenthub/state", feature.Dir+"/.agenthub/state"))
	tm.Up()
	contains(t, feature.Up().Connect("a").Call(tool.Inbox, nil), "kept")
	equal(t, "the peers of the main hub", len(tm.Status().Peers), 0)
}

func TestAWorktreeHasTheSettingsOfTheMainOne(t *testing.T) {
	tm := committed(t, "", "")
	feature := tm.linked()
	lacks(t, feature.Try("up").Stderr, "is not used")
	feature.Write(".agenthub/routing.toml", "# mine\n")
	contains(t, feature.Try("up").Stderr, feature.Dir+"/.agenthub/routing.toml is not used")
	contains(t, feature.Run("init"), tm.Dir+"/.agenthub/routing.toml")
	equal(t, "the main tree", runGit(t, tm.Project, "status", "--short"), "?? .agenthub/routing.toml\n")
	contains(t, feature.Read("AGENTS.md"), "hub_")

	named := tm.in(outside(t))
	named.Env = append(named.Env, "AGENTHUB_PROJECT_DIR="+feature.Dir)
	equal(t, "the root", named.Status().Root, tm.Dir)
}

func TestAWorktreeWithoutItsRepositoryStartsNoSecondHub(t *testing.T) {
	tm := committed(t, "", "")
	feature := tm.linked()
	feature.Write(".git", "gitdir: "+tm.Dir+"/unmounted/.git/worktrees/feature\n")
	contains(t, feature.Refused("up"), "cannot be reached from here", "mkdir -p .agenthub/state/store")
	feature.sh("mkdir -p .agenthub/state/store")
	equal(t, "the root", feature.Up().Status().Root, feature.Dir)
}

func TestUninstallInALinkedWorktreeLeavesTheSharedHub(t *testing.T) {
	p := running(t)
	runGit(t, p, "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "--allow-empty", "-m", "first")
	linked := filepath.Join(t.TempDir(), "linked")
	runGit(t, p, "worktree", "add", linked)
	contains(t, p.Refused("uninstall", "--purge", "--project", linked), p.Dir)
	contains(t, p.Run("uninstall", "--project", linked), "stays")
	equal(t, "the run", p.Status().Run, 1)
}
