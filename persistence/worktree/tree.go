// Package worktree records, compares and restores the files of a git work tree. It adds blobs to
// the repository and changes nothing else there. Paths are relative to the project's root.
package worktree

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"hash"
	"strings"
	"sync/atomic"
)

// Tree is a project's directory in a git work tree. Its methods may be called concurrently.
type Tree struct {
	dir        string
	prefix     string // of dir in its repository: empty, or ending in a slash
	repository string
	index      string
	newHash    func() hash.Hash
	deny       Denylist

	memory   atomic.Pointer[memory]
	survey   atomic.Pointer[survey]
	verdicts atomic.Pointer[verdicts]
}

// Open fails unless dir lies in a git work tree.
func Open(ctx context.Context, dir string, deny Denylist) (*Tree, error) {
	t := &Tree{dir: dir, deny: deny, newHash: sha1.New}
	out, err := t.git(ctx, "rev-parse", "--is-inside-work-tree", "--show-object-format", "--show-prefix",
		"--path-format=absolute", "--git-common-dir", "--git-path", "index")
	if err != nil {
		return nil, err
	}
	facts := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	if len(facts) != 5 || facts[0] != "true" {
		return nil, fmt.Errorf("%s is not in a work tree of git 2.31 or later", dir)
	}
	if facts[1] == "sha256" {
		t.newHash = sha256.New
	}
	t.prefix, t.repository, t.index = facts[2], facts[3], facts[4]
	t.memory.Store(&memory{})
	t.survey.Store(&survey{})
	t.verdicts.Store(&verdicts{})
	return t, nil
}

// IsBare reports whether dir belongs to a repository, and to none of its work trees.
func IsBare(ctx context.Context, dir string) bool {
	out, err := (&Tree{dir: dir}).git(ctx, "rev-parse", "--is-inside-work-tree")
	return err == nil && strings.TrimSpace(out) == "false"
}

// SharesRepository reports whether both are work trees of one repository.
func (t *Tree) SharesRepository(other *Tree) bool { return t.repository == other.repository }

// status is what `git status` says, without the denied paths.
type status struct {
	head   string // a commit, or the empty tree before the first one
	dirty  []string
	hidden []string // ignored files and directories, and nested repositories
	// committed holds the blobs that HEAD has for the dirty files.
	committed map[string]string
}

// fieldsBeforePath is the layout of each kind of record of porcelain v2.
var fieldsBeforePath = map[byte]int{'1': 8, 'u': 10, '?': 1, '!': 1}

// headBlobField is where a record has HEAD's blob, if it does.
var headBlobField = map[byte]int{'1': 6, 'u': 8}

func (t *Tree) status(ctx context.Context, c call) (status, error) {
	c.args = append([]string{
		"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all", "--ignore-submodules=all",
	}, c.args...)
	out, err := t.output(ctx, c)
	found := status{head: t.objectID("tree", nil), committed: map[string]string{}}
	for record := range records(out) {
		if head, named := strings.CutPrefix(record, "# branch.oid "); named && head != "(initial)" {
			found.head = head
		}
		skip, listed := fieldsBeforePath[record[0]]
		fields := strings.SplitN(record, " ", skip+1)
		path, inside := strings.CutPrefix(fields[len(fields)-1], t.prefix)
		path, isDir := strings.CutSuffix(path, "/")
		switch {
		case !listed || !inside || path == "" || t.deny.Denies(path):
		case isDir || record[0] == '!':
			found.hidden = append(found.hidden, path)
		default:
			found.dirty = append(found.dirty, path)
			if at, has := headBlobField[record[0]]; has && strings.Trim(fields[at], "0") != "" {
				found.committed[path] = fields[at]
			}
		}
	}
	return found, err
}
