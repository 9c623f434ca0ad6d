package worktree

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

type observed struct {
	*project
	*Observer
}

func newObserved(t *testing.T, subdir, setUp string) observed {
	t.Helper()
	p := newProject(t, subdir, setUp)
	return observed{p, NewObserver(must(filepath.EvalSymlinks(p.dir)), p.deny, p.Tree)}
}

// sees checks an observation, written as the files with their texts and then the listings.
func (o observed) sees(paths, want string) {
	o.t.Helper()
	found, listings, err := o.Observe(o.t.Context(), strings.Fields(paths), 3)
	var got []string
	for _, file := range found {
		switch {
		case file.Readable:
			got = append(got, file.Path+"="+strings.ReplaceAll(file.Text, "\n", "|"))
		case file.Hash == 0:
			got = append(got, file.Path+":absent")
		default:
			got = append(got, file.Path+":opaque"+file.Text)
		}
	}
	for _, listing := range listings {
		got = append(got, fmt.Sprint(listing.Path, listing.Files, map[bool]string{true: "+"}[listing.Rest != 0]))
	}
	if strings.Join(got, " ") != want || err != nil {
		o.t.Errorf("of %s:\n got %s (%v)\nwant %s", paths, strings.Join(got, " "), err, want)
	}
}

func TestOnlySmallRegularTextFilesAreRead(t *testing.T) {
	o := newObserved(t, "", `printf 'a\r\nb\r\n' >crlf; printf 'a\0' >nul; printf '\377' >latin; yes | head -c 262145 >large
		ln -s crlf link; mkfifo pipe; : >empty`)
	o.sees("crlf nul latin large link pipe empty gone crlf/below crlf",
		"crlf=a|b| nul:opaque latin:opaque large:opaque link:opaque pipe:opaque empty= gone:absent crlf/below:absent")
	o.sh("yes | head -c 262144 >large")
	if found, _, _ := o.Observe(t.Context(), []string{"large"}, 1); len(found[0].Text) != 262144 {
		t.Errorf("a file at the limit has %d bytes", len(found[0].Text))
	}
}

func TestWhatIsOffLimitsIsLeftOutUnderAnyName(t *testing.T) {
	o := newObserved(t, "sub", `mkdir -p src private deep/.GIT; for f in ../outer src/a .env private/a deep/.GIT/a; do echo x >$f; done
		ln -s src alias; ln -s .. up; ln -s private side; ln -s deep/.GIT own`)
	o.sees("../outer up/outer .env private/a side/a deep/.GIT/a own/a /a alias/a", "alias/a=x|")
	o.sees("deep private", "deep[]")
	o.sh("rm alias; ln -s private alias")
	o.sees("alias/a", "")
}

func TestADirectoryStandsForWhatDiffersFromHead(t *testing.T) {
	o := newObserved(t, "sub", "mkdir d d2; for f in same staged gone back mode untracked; do echo 0 >d/$f; done; echo '*.o' >.gitignore;"+commit)
	o.sh(`echo 1 >d/staged; echo 1 >d/back; echo 1 >d/brief; git add d; echo 0 >d/back; rm d/gone d/brief; touch d/same; chmod +x d/mode
		git rm -q --cached d/untracked; echo 1 >d/new; echo 1 >d/a.o; echo 1 >d2/other`)
	o.sees("d", "d/gone:absent d/new=1| d/staged=1| d[d/gone d/new d/staged]")
}

func TestACutListingChangesWithTheFilesThatWereCut(t *testing.T) {
	o := newObserved(t, "", "touch a b c d")
	o.sees(".", "a= b= c= .[a b c]+")
	rest := func() uint64 {
		_, listings, _ := o.Observe(t.Context(), []string{"."}, 3)
		return listings[0].Rest
	}
	first, second := rest(), rest()
	if o.sh("echo 1 >d"); first != second || rest() == first {
		t.Errorf("the rest was %d, then %d, and is %d after a change", first, second, rest())
	}
}

func TestADirectoryThatWasMovedAwayListsItsFiles(t *testing.T) {
	o := newObserved(t, "", "touch first;"+commit)
	o.sees("d", "d:absent")
	o.sh("mkdir d; echo 0 >d/a;" + commit + "mv d e")
	o.sees("d", "d:absent d/a:absent d[d/a]")
}

func TestAPathThatExistsIsNoGlob(t *testing.T) {
	o := newObserved(t, "", "mkdir -p 'app/[id]' app/i/deep; for f in 'app/[id]/a.ts' app/i/a.ts app/i/deep/b.go; do echo 1 >$f; done")
	o.sees("app/[id]", "app/[id]/a.ts=1| app/[id][app/[id]/a.ts]")
	o.sees("app/[id]/*.ts", "app/[id]/*.ts:absent app/[id]/a.ts=1| app/[id]/*.ts[app/[id]/a.ts]")
	o.sees("app/[id]/b.ts", "app/[id]/b.ts:absent")
	o.sees("**/*.go", "**/*.go:absent app/i/deep/b.go=1| **/*.go[app/i/deep/b.go]")
	o.sees("app/?", "app/?:absent app/i/a.ts=1| app/i/deep/b.go=1| app/?[app/i/a.ts app/i/deep/b.go]")
}

func TestAnOddPathDoesNotFailTheOthers(t *testing.T) {
	o := newObserved(t, "", "echo 0 >a; git init -q module; git -C module -c user.name=n -c user.email=n@example.com commit -qm c --allow-empty;"+commit)
	long := strings.Repeat("x", 5000)
	o.sees("a nul\x00 module/gone :(bad) -x [ "+long, "a=0| module/gone:absent :(bad):absent -x:absent [:absent "+long+":absent [[]")
}

func TestOutsideGitADirectoryStandsForAllItsFiles(t *testing.T) {
	o := newObserved(t, "", "mkdir d; echo 0 >d/a; echo 0 >d/.env;"+commit)
	o.tree = nil
	o.sees(". gone", "gone:absent d/a=0| .[d/a]")
}

func TestOnlyDirectoriesAndNewlyAbsentPathsNeedGit(t *testing.T) {
	o := newObserved(t, "", "mkdir d; echo 0 >a;"+commit)
	o.sees("a gone", "a=0| gone:absent")
	o.sh("mv .git/objects .git/away")
	o.sees("a gone", "a=0| gone:absent")
	for _, name := range []string{"d", "other"} {
		if _, _, err := o.Observe(t.Context(), []string{name}, 3); err == nil {
			t.Errorf("%s was observed although git fails", name)
		}
	}
}

func TestAFileIsCachedOnlyOnceItsTimesHaveSettled(t *testing.T) {
	o := newObserved(t, "", "")
	file := filepath.Join(o.project.dir, "a")
	for i := range 300 { // many of these fall within one tick of the kernel's clock
		_ = os.WriteFile(file, fmt.Appendf(nil, "%03d", i), 0o600)
		o.sees("a", fmt.Sprintf("a=%03d", i))
	}
	for deadline := time.Now().Add(10 * time.Second); o.cache["a"].content.Text != "299" && time.Now().Before(deadline); {
		o.sees("a", "a=299")
	}
	marked := o.cache["a"]
	marked.content.Text = "cached"
	o.cache["a"] = marked
	o.sees("a", "a=cached")
	o.sh("cp -p a b; printf new >a; touch -r b a")
	o.sees("a", "a=new")
}

func TestTheCacheIsBounded(t *testing.T) {
	o, large := NewObserver("", nil, nil), strings.Repeat("x", 1<<20)
	for i := range 100 {
		o.remember(fmt.Sprint("large", i), cached{content: Content{Text: large}})
	}
	held := len(o.cache)
	for i := range 2 * maxCachedFiles {
		o.remember(fmt.Sprint(i), cached{})
	}
	if held != maxCachedBytes>>20 || len(o.cache) != maxCachedFiles {
		t.Errorf("it held %d MiB, and then %d files", held, len(o.cache))
	}
}

func appendLine(text string) (string, error) { return text + "new\n", nil }

func TestARewriteKeepsLineEndingsAndPermissions(t *testing.T) {
	o := newObserved(t, "", `printf 'a\r\nb\nc\r\n' >a; chmod 750 a`)
	if err := errors.Join(o.Rewrite("a", appendLine), o.Rewrite("d/b", appendLine)); err != nil {
		t.Fatal(err)
	}
	if got := o.sh("cat a d/b; ls -l a | cut -c1-10; ls -A . d | grep -c ."); got != "a\r\nb\nc\r\nnew\r\nnew\n-rwxr-x---\n6\n" {
		t.Errorf("got %q", got)
	}
}

func TestARewriteLeavesAloneWhatItMayNotOrCannotRead(t *testing.T) {
	o := newObserved(t, "sub", `echo 0 >.env; echo 0 >a; ln -s a link; ln -s .. up; printf '\0' >nul; mkdir d`)
	before := files(filepath.Dir(o.project.dir))
	for _, name := range []string{".env", "link", "up/new", "../new", "nul", "d", ".git/config"} {
		if o.Rewrite(name, appendLine) == nil {
			t.Errorf("%s was rewritten", name)
		}
	}
	if after := files(filepath.Dir(o.project.dir)); fmt.Sprint(after) != fmt.Sprint(before) {
		t.Errorf("the files are %v, not %v", after, before)
	}
}

func TestARewriteYieldsToAnotherWriter(t *testing.T) {
	o := newObserved(t, "", "echo 0 >a")
	for _, name := range []string{"a", "b"} {
		err := o.Rewrite(name, func(text string) (string, error) {
			o.sh("echo 1 >" + name)
			return appendLine(text)
		})
		if !errors.Is(err, errOvertaken) {
			t.Errorf("rewriting %s: %v", name, err)
		}
	}
	if got := strings.Fields(o.sh("cat a b; ls -A | grep -c .")); !slices.Equal(got, []string{"1", "1", "3"}) {
		t.Errorf("got %q", got)
	}
}
