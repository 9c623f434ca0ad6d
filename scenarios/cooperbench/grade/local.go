package grade

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"ahub/scenarios/cooperbench/dataset"
	"ahub/scenarios/cooperbench/digest"
	"ahub/scenarios/cooperbench/jail"
	"ahub/scenarios/cooperbench/manifest"
	"ahub/scenarios/cooperbench/study"
)

const maxOutputBytes = 1 << 20

// Local runs a task's own run_tests.sh with this machine's toolchain. The code is an agent's, so it runs in a jail.
type Local struct{ Study *study.Study }

// Backend implements Evaluator, as does Evaluate.
func (Local) Backend() study.Backend { return study.Local }

// Evaluate tests each feature in a fresh checkout.
func (l Local) Evaluate(ctx context.Context, task dataset.Task, c manifest.Case, patch string) (e study.Evaluation, err error) {
	if err := jail.Check(ctx); err != nil {
		return e, err
	}
	e.Evaluator, err = digest.File(task.TestScript())
	for i := 0; i < len(c.Features) && err == nil; i++ {
		e.Passed[i], e.Output[i], err = l.test(ctx, task, c.Features[i], withoutTests(patch))
	}
	return e, err
}

func (l Local) test(ctx context.Context, task dataset.Task, feature int, patch string) (passed bool, output string, err error) {
	dir, err := os.MkdirTemp(l.Study.Dir, "grading-")
	if err != nil {
		return false, "", err
	}
	defer os.RemoveAll(dir)
	cache := filepath.Join(l.Study.Dir, "cache") // or Go would compile its library for each test
	err = errors.Join(l.Study.Checkout(ctx, task.Name, filepath.Join(dir, "repo")), os.MkdirAll(cache, 0o700),
		os.WriteFile(filepath.Join(dir, "submission.patch"), []byte(patch), 0o600))
	if err != nil {
		return false, "", err
	}
	j := jail.Jail{Dir: "/tmp/agent_workspace"} // some scripts refuse any other name
	j.Write(dir, j.Dir)
	j.Write(cache, jail.Temp+"/cache")
	j.Read(task.TestScript(), "/tmp/run_tests.sh")
	j.Read(task.Tests(feature), "/tmp/tests.patch")
	program := []string{"bash", "/tmp/run_tests.sh", j.Dir + "/repo", "/tmp/tests.patch"}
	if patch != "" {
		program = append(program, j.Dir+"/submission.patch")
	}
	limited, cancel := context.WithTimeout(ctx, testLimit)
	defer cancel()
	var printed tail
	cmd := j.Command(limited, os.Environ(), program...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &printed, &printed, time.Second
	err = cmd.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		return false, fmt.Sprintf("%s\n(%v)", printed, errors.Join(err, limited.Err())), nil
	}
	return err == nil, string(printed), err
}

// tail keeps the end of what a test prints.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	*t = (*t)[max(0, len(*t)-maxOutputBytes):]
	return len(data), nil
}

var testFile = regexp.MustCompile(`^diff --git .*(/(tests?|__tests__)/|/test_|_test\.(py|go)\b|tests\.py\b)`)

// withoutTests drops the agents' own tests, which the hidden ones would collide with.
func withoutTests(patch string) string {
	var kept strings.Builder
	dropping := false
	for line := range strings.Lines(patch) {
		if strings.HasPrefix(line, "diff --git ") {
			dropping = testFile.MatchString(line)
		}
		if !dropping {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
