package worktree

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	stateDir = ".agenthub/state"
	// deniedFile is no directory's name, since many a source package is called so.
	deniedFile = "credentials"
)

var (
	deniedDirs     = []string{"/" + stateDir + "/", "/.maru/secrets/"}
	deniedNames    = []string{"auth.json", ".netrc", ".npmrc", ".pypirc"}
	deniedPrefixes = []string{".env", "id_rsa", "id_ed25519", "credentials."}
	deniedSuffixes = []string{".pem", ".key"}
)

// Denylist is the built-in list of files that hold secrets, plus these substrings of paths.
type Denylist []string

// Denies reports whether the hub must leave a path alone. The path is clean and relative to the
// project's root; a directory's may end in a slash. Case does not matter, and a denied directory
// denies all below it.
func (d Denylist) Denies(path string) bool {
	path = "/" + strings.ToLower(path) + "/"
	holds := func(part string) bool { return part != "" && strings.Contains(path, strings.ToLower(part)) }
	if strings.HasSuffix(path, "/"+deniedFile+"/") || slices.ContainsFunc(deniedDirs, holds) || slices.ContainsFunc(d, holds) {
		return true
	}
	for name := range strings.SplitSeq(path, "/") {
		if slices.Contains(deniedNames, name) ||
			slices.ContainsFunc(deniedPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) ||
			slices.ContainsFunc(deniedSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) }) {
			return true
		}
	}
	return false
}

// DeniesIn is Denies for a path below root that may be a directory's.
func (d Denylist) DeniesIn(root, path string) bool {
	if !d.Denies(path) {
		return false
	}
	info, err := os.Stat(filepath.Join(root, path))
	return err != nil || !info.IsDir() || d.Denies(path+"/")
}
