package worktree

import (
	"context"
	"strings"
)

// CommonDir returns the git directory that all work trees of the repository share.
func (t *Tree) CommonDir() string { return t.repository }

// SharesWorkTree reports whether both are directories of one checkout.
func (t *Tree) SharesWorkTree(other *Tree) bool { return t.index == other.index }

// Origin returns the address of the remote of that name, which may hold a credential, or "".
func (t *Tree) Origin(ctx context.Context) string {
	address, _ := t.git(ctx, "remote", "get-url", "origin")
	return strings.TrimSpace(address)
}
