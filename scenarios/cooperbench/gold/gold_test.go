package gold_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ahub/scenarios/cooperbench/git"
	"ahub/scenarios/cooperbench/gold"
)

type tree map[string]string

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// load commits base, and loads the patch that turns it into changed.
func load(t *testing.T, base, changed tree) []gold.Change {
	t.Helper()
	repo, patch := git.Repo{Dir: t.TempDir()}, filepath.Join(t.TempDir(), "feature.patch")
	stage := func(files tree) {
		for name, text := range files {
			check(t, os.WriteFile(filepath.Join(repo.Dir, name), []byte(text), 0o644))
		}
		check(t, repo.Run(t.Context(), []string{"add", "--all"}))
	}
	check(t, repo.Run(t.Context(), []string{"init", "--quiet"}))
	stage(base)
	check(t, repo.Run(t.Context(), []string{"commit", "--quiet", "--message", "base"}, []string{"rm", "--quiet", "-r", "."}))
	stage(changed)
	check(t, repo.Run(t.Context(), []string{"diff", "--cached", "--output", patch}, []string{"reset", "--quiet", "--hard"}))
	changes, err := gold.Load(t.Context(), repo, "HEAD", patch)
	check(t, err)
	if status, err := repo.Output(t.Context(), "status", "--porcelain"); err != nil || status != "" {
		t.Fatalf("Load left the repository with %q, %v", status, err)
	}
	return changes
}

const ten = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n"

func TestEachHunkIsAStep(t *testing.T) {
	for name, versions := range map[string][]string{
		"insertions at both ends": {ten, "0\n" + ten, "0\n" + ten + "11\n"},
		"removals at both ends":   {ten, ten[2:], ten[2:18]},
		"near changes are one":    {ten, "one\n2\nthree\n" + ten[6:]},
		"no final line feed":      {ten + "end", "0\n" + ten + "end", "0\n" + ten + "end\nmore"},
		"a line like a header":    {ten, "@@ -1 +1 @@\n" + ten, "@@ -1 +1 @@\n" + ten + "11\n"},
	} {
		changes := load(t, tree{"a [b].txt": versions[0]}, tree{"a [b].txt": versions[len(versions)-1]})
		if len(changes) != 1 || changes[0].Path != "a [b].txt" || !slices.Equal(changes[0].Versions, versions) {
			t.Errorf("%s: got %+v, want the versions %q", name, changes, versions)
		}
	}
}

func TestCreatedAndDeletedFilesAreOneStep(t *testing.T) {
	changes := load(t, tree{"old": ten, "same": "x\n"}, tree{"empty": "", "new": ten, "same": "x\n"})
	want := []gold.Change{
		{Path: "empty", Created: true, Versions: []string{"", ""}},
		{Path: "new", Created: true, Versions: []string{"", ten}},
		{Path: "old", Deleted: true, Versions: []string{ten, ""}},
	}
	if !slices.EqualFunc(changes, want, func(a, b gold.Change) bool {
		return a.Path == b.Path && a.Created == b.Created && a.Deleted == b.Deleted && slices.Equal(a.Versions, b.Versions)
	}) {
		t.Errorf("got %+v, want %+v", changes, want)
	}
}

func TestAPatchThatDoesNotApplyIsNamed(t *testing.T) {
	repo, patch := git.Repo{Dir: t.TempDir()}, filepath.Join(t.TempDir(), "feature.patch")
	check(t, repo.Run(t.Context(), []string{"init", "--quiet"}, []string{"commit", "--quiet", "--allow-empty", "--message", "base"}))
	check(t, os.WriteFile(patch, []byte("--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n"), 0o600))
	if _, err := gold.Load(t.Context(), repo, "HEAD", patch); err == nil || !strings.Contains(err.Error(), patch+" does not apply") {
		t.Errorf("got %v", err)
	}
}

func TestAStepKeepsTheChangesOfOthers(t *testing.T) {
	ours := gold.Change{Path: "f", Versions: []string{ten, "ours\n" + ten[2:]}}
	for _, c := range []struct {
		theirs, merged string
		conflicts      []string
	}{
		{ten, ours.Final(), nil},
		{ten + "theirs\n", ours.Final() + "theirs\n", nil},
		{ours.Final(), ours.Final(), nil},
		{"theirs\n" + ten[2:], "theirs\n" + ours.Final(), []string{"f"}},
	} {
		if merged, err := ours.Apply(t.Context(), 0, c.theirs); err != nil || merged != c.merged {
			t.Errorf("the step made %q of %q, %v", merged, c.theirs, err)
		}
		theirs := []gold.Change{{Path: "other", Versions: []string{"", "x\n"}}, {Path: "f", Versions: []string{ten, c.theirs}}}
		if paths, err := gold.Conflicts(t.Context(), []gold.Change{ours}, theirs); err != nil || !slices.Equal(paths, c.conflicts) {
			t.Errorf("with %q the conflicts are %q, %v", c.theirs, paths, err)
		}
	}
}

func TestAnEditQuotesOnePlaceAndGivesTheNextText(t *testing.T) {
	texts := rapid.StringMatching(`((a|b|ab|)\n){0,8}a?`)
	rapid.Check(t, func(t *rapid.T) {
		current, next := texts.Draw(t, "current"), texts.Draw(t, "next")
		edit := gold.Between(current, next)
		if strings.Count(current, edit.Old()) != 1 || strings.Replace(current, edit.Old(), edit.New(), 1) != next {
			t.Fatalf("the edit replaces %q with %q", edit.Old(), edit.New())
		}
	})
}
