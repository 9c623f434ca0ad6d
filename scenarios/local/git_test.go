package local_test

import (
	"testing"
)

const succeeded = "(exit status 0)"

func (r *rig) sh(script string) string {
	r.t.Helper()
	result := r.Wait(r.Program("sh", "-ec", script))
	if result.Status != 0 {
		r.t.Fatalf("%s: %s%s", script, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

func (r *rig) wantOutput(script, want string) {
	r.t.Helper()
	if got := r.sh(script); got != want {
		r.t.Errorf("%s: want\n%s\ngot\n%s", script, want, got)
	}
}

// newRepository tracks denied files. The branch other changes two of them and a.txt.
func newRepository(t *testing.T) *rig {
	t.Helper()
	r := newRig(t, `"local": {"deny": ["vault/"]},`)
	for _, name := range []string{"a.txt", ".env.example", ".npmrc", "pkg/tls.pem", "pkg/credentials/store.go", "vault/one", "vault/two"} {
		r.Write(name, "old\n")
	}
	r.sh(`git config --global user.name Ann; git config --global user.email ann@example.com
		echo .agenthub >.gitignore; git checkout -qb main; git add -A; git commit -qm first
		git checkout -qb other; echo other | tee a.txt .env.example vault/one; git commit -qam other; git checkout -q main`)
	r.Run("local", "--unattended")
	return r
}

func TestGitLeavesUncommittedDeniedFilesAlone(t *testing.T) {
	r := newRepository(t)
	const denied = ".env.example .npmrc pkg/tls.pem vault/two vault/new .env staged.key"
	r.sh("echo " + secret + " | tee " + denied + "; git add .npmrc staged.key; git update-index --skip-worktree pkg/tls.pem; echo new >a.txt")
	const state = "git status --short -- " + denied + "; git ls-files -v -s -- " + denied + "; cat " + denied
	before := r.sh(state)
	const onlyA = `" M a.txt\n` + succeeded
	r.try(
		attempt{git("status", "--short"), onlyA},
		attempt{bash("git status --short"), onlyA},
		attempt{git("diff", "HEAD"), `+new\n` + succeeded},
		attempt{bash("git diff HEAD && git show :.npmrc"), `+new\nold\n` + succeeded},
		attempt{git("stash", "-u"), succeeded},
		attempt{git("stash", "pop"), succeeded},
		attempt{git("commit", "-am", "second"), "1 file changed"},
		attempt{bash("echo b >b.txt"), succeeded},
		attempt{git("add", "-A"), succeeded},
		attempt{git("commit", "-m", "third", "."), "1 file changed"},
		attempt{git("checkout", "other"), "would be overwritten"},
		attempt{git("checkout", "."), succeeded},
		attempt{git("reset", "--hard", "HEAD~1"), succeeded},
		attempt{git("reset"), succeeded},
	)
	r.wantOutput(state, before)
	r.wantOutput("git diff --name-status other~1 HEAD; git status --short a.txt b.txt vault/one", "M\ta.txt\n")
	lacks(t, r.sh("git log -p --all --reflog"), secret)
}

func TestGitCarriesCommittedDeniedFilesAlong(t *testing.T) {
	r := newRepository(t)
	r.sh("echo mine >a.txt; git commit -qam mine; echo " + secret + " >vault/two")
	r.try(
		attempt{git("switch", "other"), succeeded},
		attempt{bash("cat .env.example vault/one"), "(exit status 1)"},
		attempt{git("switch", "main"), succeeded},
		attempt{git("merge", "other"), "CONFLICT"},
		attempt{git("merge", "--abort"), succeeded},
		attempt{git("merge", "other"), "CONFLICT"},
		attempt{bash("echo both >a.txt"), succeeded},
		attempt{git("commit", "-am", "merged"), succeeded},
		attempt{git("reset", "--soft", "HEAD~1"), succeeded},
		attempt{git("commit", "-m", "squashed"), "3 files changed"},
		attempt{git("mv", "pkg", "lib"), succeeded},
		attempt{git("commit", "-m", "moved"), "2 files changed"},
	)
	r.wantOutput("git status --short; git show HEAD:.env.example HEAD:vault/one; cat vault/two", " M vault/two\nother\nother\n"+secret+"\n")
	r.wantOutput("git ls-files -v | cut -c1 | uniq", "H\n")
}

func TestConflictInADeniedFileIsLeftToAPerson(t *testing.T) {
	r := newRepository(t)
	r.sh("echo mine >vault/one; git commit -qam mine")
	r.try(
		attempt{git("merge", "other"), "CONFLICT"},
		attempt{git("commit", "-am", "merged"), "vault/one has a conflict"},
	)
	r.wantOutput("git merge --abort; git status --short; cat vault/one", "mine\n")
}

func TestPackageNamedCredentialsIsOrdinaryCode(t *testing.T) {
	r := newRepository(t)
	r.Write("aws/credentials", secret)
	r.try(
		attempt{use("read", args{"path": "pkg"}), "credentials"},
		attempt{use("read", args{"path": "pkg/credentials"}), "store.go"},
		attempt{use("edit", args{"path": "pkg/credentials/store.go", "old": "old", "new": "new"}), "edited"},
		attempt{bash("cat pkg/credentials/store.go aws/credentials"), `"new\n`},
		attempt{use("read", args{"path": "aws/credentials"}), "denylist"},
		attempt{git("commit", "-m", "edited", "pkg/credentials"), "1 insertion"},
	)
	r.wantOutput("git show --format= --name-status", "M\tpkg/credentials/store.go\n")
}

func TestGitRunsNothingThatACommandConfigured(t *testing.T) {
	r := newRepository(t)
	r.try(
		attempt{bash(`git config --global diff.external 'echo planted'; echo new >a.txt; git diff`), "planted"},
		attempt{git("diff"), `+new\n` + succeeded},
	)
}
