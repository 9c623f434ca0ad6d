package worktree

import (
	"testing"
	"time"
)

func TestGitIsAskedAgainOnlyAboutWhatMayHaveChanged(t *testing.T) {
	p := newProject(t, "", "mkdir d gone; for f in a b d/a gone/a; do echo 0 >$f; done;"+commit+"echo 1 >a; rm -r gone")
	files := []string{"a", "b", "gone", "new"}
	remember := func() {
		for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); {
			if must(p.Dirty(t.Context(), files...)); len(p.verdicts.Load().byPath) == len(files) {
				return
			}
		}
		t.Fatal("the files' times never settled")
	}
	remember()
	p.sh("mv .git/objects .git/away")
	wantList(t, "dirty without git", must(p.Dirty(t.Context(), files...)), "a,gone/a")
	if _, err := p.Dirty(t.Context(), "d"); err == nil {
		t.Error("a directory was judged although git fails")
	}
	p.sh("mv .git/away .git/objects")

	for _, step := range []struct{ script, dirty string }{
		{"echo 0 >a; echo 1 >b; touch new", "b,gone/a,new"},
		{commit + "true", ""},
		{"git reset -q --soft HEAD^", "b,gone/a,new"},
	} {
		p.sh(step.script)
		wantList(t, "dirty after "+step.script, must(p.Dirty(t.Context(), files...)), step.dirty)
		remember()
	}
}
