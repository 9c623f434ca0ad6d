// Package tinytask writes a dataset of one small task in CooperBench's layout, for tests.
package tinytask

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ahub/scenarios/cooperbench/git"
)

// Name is the task's. Its features 1 and 2 merge cleanly, and 1 and 3 conflict.
const Name = "tiny_calc_task/task1"

const calc = `#!/bin/sh
# A calculator.

add() {
	echo $(($1 + $2))
}

# Each operation is a case.
usage="usage: calc.sh OPERATION A B"

case $1 in
add) add "$2" "$3" ;;
sub) echo $(($2 - $3)) ;;
neg) echo $((0 - $2)) ;;
inc) echo $(($2 + 1)) ;;
dec) echo $(($2 - 1)) ;;
*) echo "$usage" && exit 2 ;;
esac
`

const testScript = `#!/bin/bash
set -e
cd "$1"
[ -z "$3" ] || git apply "$3"
git apply "$2"
sh check.sh
echo "1 passed"
`

type feature struct {
	prompt, test string
	edits        []string // of calc.sh, as pairs of old and new text
	created      string   // the content of VERSION
}

var features = []feature{
	{
		prompt: "Add `mul`, which multiplies.", test: `[ "$(sh calc.sh mul 6 7)" = 42 ]`,
		edits: []string{"# A calculator.\n", "# A calculator.\n\nmul() {\n\techo $(($1 * $2))\n}\n", "case $1 in\n", "case $1 in\nmul) mul \"$2\" \"$3\" ;;\n"},
	},
	{
		prompt: "Add `version`, which prints the new file VERSION: 1.0.", test: `[ "$(sh calc.sh version)" = 1.0 ]`,
		edits: []string{"*) echo", "version) cat VERSION ;;\n*) echo"}, created: "1.0\n",
	},
	{
		prompt: "Take the operation in any letter case.", test: `[ "$(sh calc.sh ADD 1 2)" = 3 ]`,
		edits: []string{"case $1 in\n", "case $(echo \"$1\" | tr A-Z a-z) in\n"},
	},
}

// Write returns the dataset's folder, and the one that holds the clone of its repository.
func Write(tb testing.TB) (dataset, repos string) {
	tb.Helper()
	dataset, repos = tb.TempDir(), tb.TempDir()
	w := writer{tb: tb, repo: git.Repo{Dir: filepath.Join(repos, "calc")}, task: filepath.Join(dataset, Name)}
	w.write(w.repo.Dir, "calc.sh", calc)
	w.git("init", "--quiet")
	w.git("add", ".")
	w.git("commit", "--quiet", "--message", "A calculator")
	w.write(w.task, "Dockerfile", "RUN git clone https://example.com/calc.git repo && cd repo && git checkout "+w.git("rev-parse", "HEAD"))
	w.write(w.task, "run_tests.sh", testScript)
	for i, f := range features {
		folder := fmt.Sprint("feature", i+1)
		w.write(w.task, folder+"/feature.md", f.prompt+"\n")
		w.implement(f)
		w.save(folder + "/feature.patch")
		w.write(w.repo.Dir, "check.sh", f.test+"\n")
		w.save(folder + "/tests.patch")
	}
	w.implement(features...)
	w.save("combined.patch")
	return dataset, repos
}

type writer struct {
	tb   testing.TB
	repo git.Repo
	task string
}

func (w writer) implement(features ...feature) {
	content := calc
	for _, f := range features {
		content = strings.NewReplacer(f.edits...).Replace(content)
		if f.created != "" {
			w.write(w.repo.Dir, "VERSION", f.created)
		}
	}
	w.write(w.repo.Dir, "calc.sh", content)
}

// save turns the changes of the work tree into a patch of the task.
func (w writer) save(name string) {
	w.git("add", ".")
	w.write(w.task, name, w.git("diff", "--cached"))
	w.git("reset", "--quiet", "--hard")
}

func (w writer) write(dir, name, content string) {
	w.tb.Helper()
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		w.tb.Fatal(err)
	}
}

func (w writer) git(args ...string) string {
	w.tb.Helper()
	output, err := w.repo.Output(w.tb.Context(), args...)
	if err != nil {
		w.tb.Fatal(err)
	}
	return output
}
