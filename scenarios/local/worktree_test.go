package local_test

import (
	"path/filepath"
	"testing"

	"ahub/scenarios/hubtest"
)

// The repository is bare, since then the hub's state lies in the git directory, which the sandbox shows.
func TestAWorkerIsConfinedToItsWorktree(t *testing.T) {
	r := newRig(t, "")
	r.Write("a.txt", "old\n")
	r.sh(`git config --global user.name Ann; git config --global user.email ann@example.com
		git add a.txt; git commit -qm first; git clone -q --bare . r.git; mv .agenthub r.git
		git -C r.git worktree add -q ../mine; git -C r.git worktree add -q ../other`)
	top := r.Dir
	r.Dir = filepath.Join(top, "r.git")
	contains(t, r.Refused("local"), "is a bare repository")
	r.Run("--project", top+"/mine", "local", "--unattended")
	r.Crash()
	r.Up()
	hubtest.Eventually(t, "the worker is back in its worktree", func() bool { return r.Peer("local").WorkTree == top+"/mine" })
	r.try(
		attempt{bash("echo new >a.txt; pwd"), top + `/mine\n` + succeeded},
		attempt{git("commit", "-am", "second"), "1 file changed"},
		attempt{bash("cat ../other/a.txt"), "No such file"},
		attempt{bash("cat ../r.git/HEAD ../r.git/.agenthub/state/hub.lock"), "hub.lock: No such file"},
		attempt{bash("mkdir -p .agenthub/state/store"), "Read-only file system"},
	)
	r.wantOutput("git show mine:a.txt; cat ../other/a.txt", "new\nold\n")
}
