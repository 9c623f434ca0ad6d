package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// index is a git index file, which git works on from outside the sandbox.
type index struct{ root, path string }

// entry is one file of an index.
type entry struct {
	name, mode, blob string
	tag              string // of `git ls-files -v`
}

func (e entry) skipped() bool    { return strings.EqualFold(e.tag, "S") }
func (e entry) conflicted() bool { return strings.EqualFold(e.tag, "M") }

// git takes and returns records that end in NUL.
func (x index) git(ctx context.Context, input []string, args ...string) ([]string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"--literal-pathspecs", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", keepSkipped + "=true",
	}, args...)...)
	var complaint bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr = x.root, append(os.Environ(), "GIT_INDEX_FILE="+x.path, "GIT_OPTIONAL_LOCKS=0"), &complaint
	if len(input) > 0 {
		cmd.Stdin = strings.NewReader(strings.Join(input, "\x00") + "\x00")
	}
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(complaint.Bytes()))
	}
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == 0 }), nil
}

func (x index) entries(ctx context.Context, wanted func(name string) bool) (found []entry, err error) {
	records, err := x.git(ctx, nil, "ls-files", "-z", "--stage", "-v")
	for _, record := range records {
		if about, name, _ := strings.Cut(record, "\t"); wanted(name) {
			fields := strings.Fields(about)
			found = append(found, entry{name: name, tag: fields[0], mode: fields[1], blob: fields[2]})
		}
	}
	return found, err
}

// staged returns HEAD's entry for each file that the index has otherwise. A new file's has the mode 0.
func (x index) staged(ctx context.Context) (map[string]entry, error) {
	records, err := x.git(ctx, nil, "diff", "--cached", "--raw", "-z", "--no-abbrev", "--no-renames")
	ofHead := map[string]entry{}
	for ; len(records) >= 2; records = records[2:] {
		fields := strings.Fields(records[0][1:])
		ofHead[records[1]] = entry{name: records[1], mode: fields[0], blob: fields[2]}
	}
	return ofHead, err
}

// committed reports whether the file has had this content in some commit other than a stash.
func (x index) committed(ctx context.Context, e entry) bool {
	commits, _ := x.git(ctx, nil, "log", "-1", "--format=%H", "--no-show-signature", "--full-history", "--ignore-missing",
		"--find-object="+e.blob, "HEAD@{1}", "--exclude=refs/stash", "--all", "--", e.name)
	return len(commits) > 0
}

// put sets entries, and removes those of the mode 0.
func (x index) put(ctx context.Context, entries []entry) error {
	var records []string
	for _, e := range entries {
		records = append(records, e.mode+" "+e.blob+"\t"+e.name)
	}
	return x.update(ctx, records, "--index-info")
}

func (x index) update(ctx context.Context, records []string, how ...string) (err error) {
	if len(records) > 0 {
		_, err = x.git(ctx, records, append([]string{"update-index", "-z"}, how...)...)
	}
	return err
}

// copyTo keeps the file's time, by which git knows the entries whose own times prove nothing.
func (x index) copyTo(path string) error {
	info, statErr := os.Stat(x.path)
	content, err := os.ReadFile(x.path)
	if err = errors.Join(statErr, err); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(path, content, 0o600), os.Chtimes(path, info.ModTime(), info.ModTime()))
}
