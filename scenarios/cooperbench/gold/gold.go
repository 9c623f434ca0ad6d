// Package gold turns a feature's gold patch into the steps of an agent that shares its files with another.
package gold

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ahub/scenarios/cooperbench/git"
)

// Change is what a patch does to one file.
type Change struct {
	Path    string `json:"path"`
	Created bool   `json:"created,omitzero"`
	Deleted bool   `json:"deleted,omitzero"`
	// Versions has the file as it is in the base, and then after each hunk.
	Versions []string `json:"versions"`
}

// Steps returns the number of hunks.
func (c Change) Steps() int { return len(c.Versions) - 1 }

// Final returns the file as the patch leaves it.
func (c Change) Final() string { return c.Versions[c.Steps()] }

// Load returns the net changes of a patch to revision. It adds objects to repo, and changes nothing else there.
func Load(ctx context.Context, repo git.Repo, revision, patch string) (changes []Change, err error) {
	repo, done, err := repo.WithIndex(ctx, revision)
	defer done()
	if err == nil {
		err = repo.Run(ctx, []string{"apply", "--cached", "--ignore-whitespace", patch})
	}
	if err != nil {
		return nil, fmt.Errorf("%s does not apply to its base: %w", patch, err)
	}
	listing, err := repo.Output(ctx, "diff", "--cached", "--name-status", "--no-renames", "-z", revision)
	if err != nil {
		return nil, err
	}
	for entry := range slices.Chunk(strings.FieldsFunc(listing, func(r rune) bool { return r == 0 }), 2) {
		change := Change{Path: entry[1], Created: entry[0] == "A", Deleted: entry[0] == "D"}
		if err := change.fill(ctx, repo, revision); err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
	return changes, nil
}

var hunkHeader = regexp.MustCompile(`(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

func (c *Change) fill(ctx context.Context, repo git.Repo, revision string) (err error) {
	var before, after string
	if !c.Created {
		before, err = repo.Output(ctx, "cat-file", "blob", revision+":"+c.Path)
	}
	if !c.Deleted && err == nil {
		after, err = repo.Output(ctx, "cat-file", "blob", ":0:"+c.Path)
	}
	if err != nil {
		return err
	}
	diff, err := repo.Output(ctx, "--literal-pathspecs", "diff", "--cached", "--unified=0", "--inter-hunk-context=2", revision, "--", c.Path)
	old, changed := Lines(before), Lines(after)
	c.Versions = []string{before}
	hunks := hunkHeader.FindAllStringSubmatch(diff, -1)
	for _, hunk := range hunks[:max(0, len(hunks)-1)] {
		c.Versions = append(c.Versions, strings.Join(slices.Concat(changed[:end(hunk[3], hunk[4])], old[end(hunk[1], hunk[2]):]), ""))
	}
	c.Versions = append(c.Versions, after)
	return err
}

// end returns how many lines lie up to the end of a hunk's range. An empty range names the line before it.
func end(start, count string) int {
	first, _ := strconv.Atoi(start) // both matched as digits
	lines, _ := strconv.Atoi(count)
	return first + max(lines, 1) - 1
}

// Lines splits text after each line end.
func Lines(text string) []string { return slices.Collect(strings.Lines(text)) }

// Apply makes a step in current, which somebody else may have changed. Where both changed the
// same place it keeps both sides: a script cannot resolve a conflict.
func (c Change) Apply(ctx context.Context, step int, current string) (string, error) {
	if current == c.Versions[step] {
		return c.Versions[step+1], nil
	}
	return merge(ctx, current, c.Versions[step], c.Versions[step+1], "--union")
}

// Conflicts lists the files in which git cannot merge two features' changes.
func Conflicts(ctx context.Context, first, second []Change) (paths []string, err error) {
	for _, ours := range first {
		at := slices.IndexFunc(second, func(theirs Change) bool { return theirs.Path == ours.Path })
		if at < 0 {
			continue
		}
		_, err := merge(ctx, ours.Final(), ours.Versions[0], second[at].Final())
		// git merge-file exits with the number of conflicts, up to 127.
		if exit, ran := errors.AsType[*exec.ExitError](err); ran && exit.ExitCode() > 0 && exit.ExitCode() < 128 {
			paths = append(paths, ours.Path)
		} else if err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func merge(ctx context.Context, ours, base, theirs string, flags ...string) (string, error) {
	dir, err := os.MkdirTemp("", "cooperbench-merge-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	args := append([]string{"merge-file", "--stdout"}, flags...)
	for i, content := range []string{ours, base, theirs} {
		args = append(args, strconv.Itoa(i))
		if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), []byte(content), 0o600); err != nil {
			return "", err
		}
	}
	return git.Repo{Dir: dir}.Output(ctx, args...)
}
