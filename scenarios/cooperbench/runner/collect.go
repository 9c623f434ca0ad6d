package runner

import (
	"context"
	"errors"
	"os"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"ahub/protocol/envelope"
	"ahub/scenarios/cooperbench/attempt"
	"ahub/scenarios/cooperbench/native"
	"ahub/scenarios/cooperbench/study"
)

const (
	patchFile  = "patch.diff"
	eventsFile = treeFolder + "/.agenthub/state/events.jsonl"
)

// collect binds what a stopped attempt left. A transcript or event file that cannot be read stays
// unbound, which the validity gates then report.
func (r *runner) collect(ctx context.Context, record *study.Record) error {
	bindLines := func(name string) study.Bound {
		lines, err := r.study.ReadAttempt(record.Key, name)
		if err != nil {
			return study.Bound{}
		}
		return study.Bind(name, native.Whole(lines))
	}
	record.Events, record.Transcripts = bindLines(eventsFile), map[envelope.PeerID]study.Bound{}
	for agent, name := range record.Sessions {
		record.Transcripts[agent] = bindLines(path.Join(string(agent), name))
	}
	settings, _ := r.study.ReadAttempt(record.Key, treeFolder+"/.claude/settings.json") // few repositories have any
	for _, hook := range gjson.GetBytes(settings, "hooks|@values|@flatten|#.hooks|@flatten").Array() {
		record.Conditions.ProjectHooks = append(record.Conditions.ProjectHooks, study.HookLabel(hook.Get("command").Str+" "+hook.Get("type").Str))
	}
	patch, err := r.submission(ctx, record.Key)
	record.Patch = study.Bind(patchFile, []byte(patch))
	return errors.Join(err, os.WriteFile(r.study.AttemptPath(record.Key, patchFile), []byte(patch), 0o600))
}

// submission compares the tree with the baseline through the baseline's own repository, since an agent could write to the tree's.
func (r *runner) submission(ctx context.Context, key study.Key) (string, error) {
	base, commit := r.study.Base(r.study.Manifest.Cases[key.Case].Task)
	tree := r.study.AttemptPath(key, treeFolder)
	base.Dir, base.Env = tree, []string{"GIT_DIR=" + base.Dir + "/.git", "GIT_WORK_TREE=" + tree}
	repo, done, err := base.WithIndex(ctx, commit)
	defer done()
	if err != nil {
		return "", err
	}
	add := []string{"add", "--all", "--", "."}
	untracked, err := repo.Output(ctx, "ls-files", "--others", "--exclude-standard", "-z")
	for name := range strings.SplitSeq(untracked, "\x00") {
		if strings.HasSuffix(name, "/") { // a repository of the agent's own, which no patch can hold
			add = append(add, ":(exclude,literal)"+name)
		}
	}
	if err := errors.Join(err, repo.Run(ctx, add)); err != nil {
		return "", err
	}
	return repo.Output(ctx, "diff", "--cached", "--binary", "--no-renames", commit, "--", ".", ":!.agenthub", ":!"+attempt.InstructionsFile)
}
