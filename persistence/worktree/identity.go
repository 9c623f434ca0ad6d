package worktree

// CommonDir returns the git directory that all work trees of the repository share.
func (t *Tree) CommonDir() string { return t.repository }

// SharesWorkTree reports whether both are directories of one checkout.
func (t *Tree) SharesWorkTree(other *Tree) bool { return t.index == other.index }
