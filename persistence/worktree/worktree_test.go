package worktree

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// project is a directory in a new repository.
type project struct {
	*Tree
	t   *testing.T
	dir string
}

const commit = "git add -A; git commit -qm c; "

func newProject(t *testing.T, subdir, setUp string) *project {
	t.Helper()
	t.Parallel()
	p := &project{t: t, dir: t.TempDir()}
	p.sh("git init -q; git config user.name n; git config user.email n@example.com; mkdir -p ./" + subdir)
	p.dir = filepath.Join(p.dir, subdir)
	p.sh(setUp)
	p.Tree = must(Open(t.Context(), p.dir, Denylist{"Private/"}))
	return p
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (p *project) sh(script string) string {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = p.dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (p *project) turn(script string) []Change {
	p.t.Helper()
	before := must(p.Snapshot(p.t.Context(), ""))
	p.sh(script)
	return must(p.Changes(p.t.Context(), before, must(p.Snapshot(p.t.Context(), before))))
}

// files describes everything below dir but git's directories and what an undo set aside,
// without the help of the code under test.
func files(dir string) map[string]string {
	found := map[string]string{}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, _ error) error {
		switch relative := must(filepath.Rel(dir, name)); {
		case entry.IsDir() && name != dir && (entry.Name() == ".git" || entry.Name() == "objects" || entry.Name() == "later"):
			return filepath.SkipDir
		case entry.Type() == fs.ModeSymlink:
			found[relative] = "-> " + must(os.Readlink(name))
		case entry.Type().IsRegular():
			found[relative] = fmt.Sprintf("%v %q", must(entry.Info()).Mode(), must(os.ReadFile(name)))
		}
		return nil
	})
	return found
}

func wantList(t *testing.T, what string, got []string, want string) {
	t.Helper()
	if strings.Join(got, ",") != want {
		t.Fatalf("%s: got %q, want %q", what, got, want)
	}
}

func wantFiles(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	if got := files(dir); !maps.Equal(got, want) {
		t.Fatalf("in %s:\ngot  %q\nwant %q", dir, got, want)
	}
}

func TestATurnIsListedAndRestoredExactly(t *testing.T) {
	const two = "echo a >a; echo b >b; " + commit
	const settled = "touch -t 202001010000 a; " + commit
	for _, c := range []struct{ name, setUp, turn, changed string }{
		{"no commit yet", "echo a >a; echo b >b; git add b", "echo 2 >a; rm b; echo c >c", "a,b,c"},
		{"the first commit", "echo a >a; echo b >b", "echo 2 >a; " + commit, "a"},
		{"new, deleted and renamed", two, "mkdir -p d/e; echo n >d/e/n; rm a; git mv b c", "a,b,c,d/e/n"},
		{"uncommitted work from before", two + "echo mine >a; git add a; echo more >>a; echo u >u; chmod 600 u", "echo x >a; rm u", "a,u"},
		{"modes", two + "chmod 600 b; git config core.fileMode false", "chmod +x a; echo 2 >b", "a,b"},
		{"links", "echo a >a; ln -s a l; ln -s /nowhere m; " + commit, "rm a l m; ln -s x a; echo l >l; ln -s ../.. m", "a,l,m"},
		{"file and directory trade places", "echo a >a; mkdir d; echo f >d/f; " + commit, "rm -r a d; mkdir -p a/b; echo f >a/b/f; echo d >d", "a,a/b/f,d,d/f"},
		{"a directory becomes a link", "mkdir d e; echo 1 >d/f; echo 2 >e/f; " + commit, "rm -r d; ln -s e d", "d,d/f"},
		{"odd names", `for n in '*' ' a b' ':(top)x' '-n' 'é"' "$(printf 'l\nf')"; do echo 1 >"./$n"; done; ` + commit, `for n in ./*; do echo 2 >"$n"; done`, " a b,*,-n,:(top)x,l\nf,é\""},
		{"autocrlf input", `git config core.autocrlf input; printf 'a\r\nb\n' >a; printf 'b\r\n' >b; ` + settled, "echo x >a", "a"},
		{"eol attribute", `echo '* text eol=crlf' >.gitattributes; printf 'a\r\n' >a; echo b >b; ` + settled, "rm a b", "a,b"},
		{"a lossy filter", "git config filter.up.clean 'tr a-z A-Z'; echo 'a filter=up' >.gitattributes; echo Mixed >a; " + settled, "echo mIXED >a", "a"},
		{"assume-unchanged", two + "git update-index --assume-unchanged a; git update-index --skip-worktree b; echo mine >a", "echo x >a; echo x >b", "a,b"},
		{"a commit", two + "echo mine >b", "echo 2 >a; " + commit, "a"},
		{"a stash", two + "echo mine >b; echo u >u", "git stash -qu", "b,u"},
		{"a branch switch", two + "git branch old; echo 2 >a; echo c >c; " + commit, "git checkout -q old", "a,c"},
		{"a merge conflict", two + "git checkout -qb x; echo 1 >a; " + commit + "git checkout -q -; echo 2 >a; " + commit, "! git merge x", "a"},
		{"the same bytes", two + "echo u >u", "echo a >a; rm u; echo u >u; git rm -q --cached b", ""},
		{"the same size and time", two + "echo 1 >u; touch -r a t u", "echo z >a; echo 2 >u; touch -r t a u", "a,u"},
		{"a file becomes ignored", two + "echo u >u; echo v >v", `printf 'u\nv\n' >.gitignore; echo 2 >v`, ".gitignore,v"},
		{"a file stops being ignored", `printf 'u\nout/\n' >.gitignore; mkdir out; echo o >out/o; echo u >u; ` + commit, "rm .gitignore", ".gitignore"},
		{"tracked in an ignored directory", "mkdir out; echo t >out/t; " + commit + "echo out/ >.gitignore; echo o >out/o", "echo 2 >out/t", "out/t"},
		{"a nested repository", two + "git init -q n; echo f >n/f", "rm -rf n/.git; echo 2 >a", "a"},
		{"a submodule", "git init -q s; echo f >s/f; git -C s add f; git -C s -c user.name=n -c user.email=e commit -qm c; " + two, "git rm -qf --cached s; rm -rf s/.git; echo 2 >a", "a"},
		{"a pipe", two, "mkfifo p; echo 2 >a", "a"},
		{"many files", "for n in $(seq 150); do echo $n >$n; done; echo a >a; " + commit + "for n in $(seq 150); do echo >>$n; done", commit + "echo 2 >a", "a"},
	} {
		for _, subdir := range []string{"", "sub/dir"} {
			t.Run(c.name+"/"+subdir, func(t *testing.T) {
				p := newProject(t, subdir, c.setUp)
				before := files(p.dir)
				changes := p.turn(c.turn)
				wantList(t, "changed", Paths(changes), c.changed)
				repository, after := files(p.repository), files(p.dir)
				must(p.Snapshot(t.Context(), ""))
				must(p.Dirty(t.Context()))
				wantList(t, "obstacles", must(p.Obstacles(t.Context(), changes)), "")
				wantFiles(t, p.dir, after)
				wantList(t, "obstacles", must(p.Restore(t.Context(), changes)), "")
				wantFiles(t, p.dir, before)
				wantFiles(t, p.repository, repository)
			})
		}
	}
}

func TestChangesOutsideTheProjectAreNotItsOwn(t *testing.T) {
	p := newProject(t, "sub", "echo a >a; echo o >../o; mkdir ../sub2; "+commit)
	wantList(t, "changed", Paths(p.turn("echo 2 >../o; echo 2 >../sub2/a; "+commit+"echo 3 >../o; echo b >b")), "b")
	wantList(t, "dirty", must(p.Dirty(t.Context())), "b")
	wantList(t, "dirty below a", must(p.Dirty(t.Context(), "a", "../o")), "")
}

func TestASHA256RepositoryWorks(t *testing.T) {
	p := newProject(t, "", "rm -rf .git; git init -q --object-format=sha256; echo a >a")
	wantList(t, "obstacles", must(p.Restore(t.Context(), p.turn("echo 2 >a"))), "")
	wantList(t, "content", []string{p.sh("cat a")}, "a\n")
}

func TestRestoreOverwritesNoLaterWork(t *testing.T) {
	for later, obstacle := range map[string]string{
		"echo later >a": "a", "chmod +x a": "a", "rm new": "new", "echo later >d/gone": "d/gone",
		"mkdir d/gone; echo x >d/gone/x": "d/gone", "rmdir d; echo x >d": "d/gone", "rmdir d; mkdir e; ln -s e d": "d/gone",
	} {
		t.Run(later, func(t *testing.T) {
			p := newProject(t, "", "mkdir d; echo a >a; echo g >d/gone; "+commit)
			changes := p.turn("echo 2 >a; echo n >new; rm d/gone")
			p.sh(later)
			want := files(p.dir)
			wantList(t, "obstacles", must(p.Restore(t.Context(), changes)), obstacle)
			wantFiles(t, p.dir, want)
		})
	}
}

func TestASwapThatMeetsALateWriteIsRolledBack(t *testing.T) {
	p := newProject(t, "", "echo a >a; echo b >b; "+commit)
	r := &restoration{tree: p.Tree, disk: must(p.openDisk()), changes: p.turn("echo 2 >a; echo 2 >b"), scratch: "scratch"}
	defer r.disk.Close()
	p.sh("echo late >b")
	want := files(p.dir)
	wantList(t, "obstacles", must(r.swap()), "b")
	if err := r.rollBack(); err != nil {
		t.Fatal(err)
	}
	wantFiles(t, p.dir, want)
}

func TestAHugeFileIsListedAndBlocksRestore(t *testing.T) {
	p := newProject(t, "", fmt.Sprintf("head -c %d /dev/zero >huge; echo a >a", MaxFileBytes+1))
	wantList(t, "changed", Paths(p.turn("echo 2 >a")), "a")
	changes := p.turn("echo 3 >a; echo >>huge")
	wantList(t, "changed", Paths(changes), "a,huge")
	if _, err := p.Restore(t.Context(), changes); err == nil || !strings.Contains(err.Error(), "huge") || p.sh("cat a") != "3\n" {
		t.Fatalf("restore gave %v", err)
	}
}

func TestAPrunedSnapshotIsNamedAndLaterOnesAreWhole(t *testing.T) {
	p := newProject(t, "", "echo a >a; "+commit+"echo u >u")
	first := must(p.Snapshot(t.Context(), ""))
	changes := p.turn("echo 2 >u")
	p.memory.Load().takenAt = p.memory.Load().takenAt.Add(2 * clockTick) // so that u is not read again
	p.sh("git prune --expire=now")
	_, restoreErr := p.Restore(t.Context(), changes)
	_, compareErr := p.Changes(t.Context(), first, must(p.Snapshot(t.Context(), "")))
	if !errors.Is(restoreErr, ErrPruned) || !errors.Is(compareErr, ErrPruned) {
		t.Fatalf("got %v and %v", restoreErr, compareErr)
	}
	must(p.Restore(t.Context(), p.turn("rm u")))
	wantList(t, "content", []string{p.sh("cat u")}, "2\n")
}

func TestFilesMayVanishDuringASnapshot(t *testing.T) {
	p := newProject(t, "", "echo a >a")
	d := must(p.openDisk())
	defer d.Close()
	seen := must(d.look("a"))
	p.sh("echo longer >a")
	if err := d.copyContent(new(strings.Builder), "a", seen); !errors.Is(err, errChanging) {
		t.Fatalf("reading a changed file gave %v", err)
	}
	blobs := &blobWriter{tree: p.Tree}
	got := record(t.Context(), d, []string{"gone", "gone/too", "a"}, &memory{}, blobs)
	if err := blobs.close(); err != nil || got["gone"].kind != absent || got["gone/too"].kind != absent || got["a"].blob == "" {
		t.Fatalf("recorded %v, %v", got, err)
	}
}

func TestDeniedFilesAreNeverStoredOrListed(t *testing.T) {
	denied := []string{
		".env", "a/.ENV.local", "tls.PEM", "a/b.key", "id_rsa.pub", "id_ed25519", "credentials", "a/credentials.json", "auth.json",
		".netrc", ".npmrc", ".pypirc", ".maru/secrets/x", ".agenthub/state/x", "b/.envs/prod", "my/private/x",
	}
	write := func(text string) string {
		return "for n in " + strings.Join(denied, " ") + " b/credentials/keys.go; do mkdir -p $(dirname $n); echo " + text + " $n >$n; done; "
	}
	for _, setUp := range []string{"", write("old") + commit} {
		t.Run(fmt.Sprint("tracked=", setUp != ""), func(t *testing.T) {
			p := newProject(t, "", setUp)
			wantList(t, "changed", Paths(p.turn(write("canary"))), "b/credentials/keys.go")
			wantList(t, "dirty", must(p.Dirty(t.Context())), "b/credentials/keys.go")
			stored := slices.DeleteFunc(strings.Split(p.sh("git cat-file --batch-all-objects --batch"), "\n"),
				func(line string) bool { return !strings.Contains(line, "canary") })
			wantList(t, "stored", stored, "canary b/credentials/keys.go")
			wantList(t, "changed by a commit", Paths(p.turn(write("again")+commit)), "b/credentials/keys.go")
		})
	}
}

func TestGitAppliesThePatch(t *testing.T) {
	p := newProject(t, "", `seq 50 >a; echo g >gone; printf 'x\r\ny\r\n' >crlf; echo m >mode; `+commit)
	changes := p.turn(`seq 2 51 >a; rm gone; printf 'x\r\nz\r\n' >crlf; chmod +x mode; printf n >'new "one"'`)
	want := files(p.dir)
	patch, cut, err := p.Patch(t.Context(), changes, 1<<20)
	if err != nil || cut || !strings.Contains(patch, " x\r\n-y\r\n+z\r\n") {
		t.Fatalf("got %v, cut %t:\n%s", err, cut, patch)
	}
	must(p.Restore(t.Context(), changes))
	p.sh("git apply <<'END'\n" + patch + "END")
	wantFiles(t, p.dir, want)
	if short, cut, _ := p.Patch(t.Context(), changes, 60); !cut || len(short) > 60 || !strings.HasSuffix(short, "\n") {
		t.Fatalf("cut %t: %q", cut, short)
	}
	if patch, _, _ := p.Patch(t.Context(), p.turn(`printf 'a\0b' >bin`), 1000); !strings.Contains(patch, "Binary files /dev/null and b/bin differ") {
		t.Fatal(patch)
	}
}

func TestTheRepositoryRunsNoProgramAndTheEnvironmentNamesNoOther(t *testing.T) {
	dir := t.TempDir()
	p := &project{t: t, dir: dir}
	p.sh(`git init -q; echo a >a; git add a; printf '#!/bin/sh\ntouch .git/ran\n' >.git/spy; chmod +x .git/spy; git config core.fsmonitor .git/spy`)
	t.Setenv("GIT_DIR", filepath.Join(dir, "nowhere"))
	p.Tree = must(Open(t.Context(), dir, nil))
	wantList(t, "changed", Paths(p.turn("echo 2 >a")), "a")
	p.sh("test ! -e .git/ran; git status; test -e .git/ran")
}
