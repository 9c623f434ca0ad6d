package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// keepSkipped stops a sparse checkout from looking again at a skipped file that is present.
const keepSkipped = "sparse.expectFilesOutsideOfPatterns"

var asPattern = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")

// view keeps git from taking a mask for a change, for one command. Git is told to ignore the hidden
// files that it does not track, and gets a copy of the index in which it skips those that it does.
type view struct {
	*Sandbox
	dir    string          // holds the ignore file and the copy
	masks  map[string]bool // the hidden paths, relative to Root
	copy   index           // zero if git tracks no hidden file
	before []entry         // the hidden files in the repository's own index
	held   []entry         // those of them whose staged content is kept from the command
	lock   string          // of the repository's index, while the copy is to replace it
}

// open adds the view to l. It must be closed even if it fails.
func (v *view) open(ctx context.Context, access Access, l *layout) (err error) {
	if v.dir, err = os.MkdirTemp(v.temp, ".git-"); err != nil {
		return err
	}
	if err := v.ignore(l); err != nil {
		return err
	}
	if v.before, err = v.gitIndex.entries(ctx, v.hides); err != nil || len(v.before) == 0 {
		return err
	}
	if access >= Git {
		if err := v.takeLock(); err != nil {
			return err
		}
	}
	v.copy = index{root: v.Root, path: filepath.Join(v.dir, "index")}
	if err := v.gitIndex.copyTo(v.copy.path); err != nil {
		return err
	}
	if err := v.holdBack(ctx); err != nil {
		return err
	}
	skipped := slices.DeleteFunc(slices.Clone(v.before), entry.conflicted)
	if access == Checkout {
		if skipped, err = v.uncover(ctx, l); err != nil {
			return err
		}
	}
	if access == Files { // a variable would reach the other repositories that a command may use
		l.standIn, l.index = v.copy.path, v.gitIndex.path
	} else {
		l.env = append(l.env, "GIT_INDEX_FILE="+v.copy.path)
	}
	return v.mark(ctx, "--skip-worktree", skipped)
}

func (v *view) ignore(l *layout) error {
	var patterns strings.Builder
	v.masks = map[string]bool{}
	for _, path := range l.hidden {
		if name, inside := strings.CutPrefix(path, v.Root+"/"); inside {
			v.masks[name] = true
			patterns.WriteString("/" + asPattern.Replace(name) + "\n")
		}
	}
	file := filepath.Join(v.dir, "ignore")
	l.env = append(l.env, "GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=core.excludesFile", "GIT_CONFIG_VALUE_0="+file, "GIT_CONFIG_KEY_1="+keepSkipped, "GIT_CONFIG_VALUE_1=true")
	return os.WriteFile(file, []byte(patterns.String()), 0o600)
}

// maskOf returns the hidden path that name is or lies below, or "".
func (v *view) maskOf(name string) string {
	for ; name != "."; name = filepath.Dir(name) {
		if v.masks[name] {
			return name
		}
	}
	return ""
}

func (v *view) hides(name string) bool { return v.maskOf(name) != "" || v.Deny.Denies(name) }

func (v *view) takeLock() error {
	if at := slices.IndexFunc(v.before, entry.conflicted); at >= 0 {
		return fmt.Errorf("%s has a conflict and is on the denylist; ask a person to resolve it or to abort", v.before[at].name)
	}
	lock, err := os.OpenFile(v.gitIndex.path+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("cannot lock git's index: %w; try again, or ask a person to remove that file if no git is running", err)
	}
	v.lock = lock.Name()
	return lock.Close()
}

// holdBack puts HEAD's version in the place of new content that a person has staged. What a merge
// or a reset has staged stays, or the next commit would silently undo it.
func (v *view) holdBack(ctx context.Context) error {
	for _, sign := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"} {
		if realPath(filepath.Join(filepath.Dir(v.gitIndex.path), sign)) != "" {
			return nil
		}
	}
	staged, err := v.copy.staged(ctx)
	moved := map[string]bool{} // the blobs that HEAD has, maybe under another name
	for _, old := range staged {
		moved[old.blob] = true
	}
	var ofHead []entry
	for _, e := range v.before {
		if old, differs := staged[e.name]; differs && !e.conflicted() && !moved[e.blob] && !v.copy.committed(ctx, e) {
			v.held, ofHead = append(v.held, e), append(ofHead, old)
		}
	}
	return errors.Join(err, v.copy.put(ctx, ofHead))
}

// uncover narrows the masks to what is uncommitted, so that git can bring the rest to another
// commit's state. It returns the tracked files that stay hidden.
func (v *view) uncover(ctx context.Context, l *layout) (hidden []entry, err error) {
	var masks []string
	for _, e := range v.before {
		if mask := v.maskOf(e.name); mask != "" && !slices.Contains(masks, mask) {
			masks = append(masks, mask)
		}
	}
	if len(masks) == 0 {
		return v.before, nil
	}
	changed, err := v.copy.git(ctx, nil, append([]string{"ls-files", "-z", "--modified", "--others", "--directory", "--"}, masks...)...)
	for _, e := range v.before {
		// With any tag but H, git has been told not to look for changes.
		if e.tag != "H" || v.maskOf(e.name) == "" || slices.Contains(changed, e.name) || slices.Contains(v.held, e) {
			hidden, changed = append(hidden, e), append(changed, e.name)
		}
	}
	l.hidden = slices.DeleteFunc(l.hidden, func(path string) bool { return slices.Contains(masks, strings.TrimPrefix(path, v.Root+"/")) })
	for _, name := range changed {
		path := filepath.Join(v.Root, name)
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink == 0 && v.maskOf(filepath.Clean(name)) != "" {
			l.hidden = append(l.hidden, path)
		}
	}
	l.hidden = outermost(l.hidden)
	return hidden, err
}

// mark applies an option of update-index to those of entries that the copy has, which git insists on.
func (v *view) mark(ctx context.Context, option string, entries []entry) error {
	if len(entries) == 0 {
		return nil
	}
	wanted := map[string]bool{}
	for _, e := range entries {
		wanted[e.name] = true
	}
	present, err := v.copy.entries(ctx, func(name string) bool { return wanted[name] })
	var names []string
	for _, e := range slices.DeleteFunc(present, entry.conflicted) {
		names = append(names, e.name)
	}
	return errors.Join(err, v.copy.update(ctx, names, option, "--stdin"))
}

// keep makes the copy the repository's index, without what open did to it.
func (v *view) keep(ctx context.Context) error {
	if v.lock == "" {
		return nil
	}
	after, err := v.copy.entries(ctx, v.hides)
	after = slices.DeleteFunc(after, func(e entry) bool { // a sparse checkout has skipped it
		return !slices.ContainsFunc(v.before, func(old entry) bool { return old.name == e.name }) && realPath(filepath.Join(v.Root, e.name)) == ""
	})
	skippedBefore := slices.DeleteFunc(slices.Clone(v.before), func(e entry) bool { return !e.skipped() })
	err = errors.Join(err, v.mark(ctx, "--no-skip-worktree", after), v.copy.put(ctx, v.held), v.mark(ctx, "--skip-worktree", skippedBefore))
	if err == nil {
		err = v.copy.copyTo(v.lock)
	}
	if err == nil {
		err = os.Rename(v.lock, v.gitIndex.path)
	}
	if err != nil {
		return fmt.Errorf("git ran, but its index was not saved: %w; ask a person to check `git status`", err)
	}
	v.lock = ""
	return nil
}

func (v *view) close() {
	if v.lock != "" {
		_ = os.Remove(v.lock) // git names one that is left
	}
	_ = os.RemoveAll(v.dir) // at the latest it goes with the temporary directory
}
