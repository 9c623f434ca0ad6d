package locate

import (
	"os"
	"syscall"
)

const (
	storeDir = StateDir + "/store"
	// bareProjects, in a bare repository, has the projects that lie in its subdirectories.
	bareProjects = "/agenthub"
)

// Place is where a process works.
type Place struct {
	// Root has the project's settings and its hub. It is a real path unless Linked is set.
	Root string
	// Linked is the project's directory in a linked worktree, and empty in the main one.
	Linked string
	// Stranded is the git directory of a linked worktree, if it cannot be reached. Then neither can the hub.
	Stranded string
}

// Around returns the place of the real path dir. A project is the nearest directory with a ConfigDir
// inside the git work tree around dir, else the root of that tree, else dir. In a linked worktree
// it is part of the same project in the main one, unless it has a store of its own.
func Around(dir string) Place {
	var dotGit syscall.Stat_t
	top := dir
	for top != "" && syscall.Lstat(top+"/.git", &dotGit) != nil {
		top = parent(top)
	}
	if top == "" {
		return Place{Root: dir}
	}
	own := Place{Root: nearest(dir, top, isMarked)}
	if dotGit.Mode&syscall.S_IFMT == syscall.S_IFDIR || exists(own.Root+"/"+storeDir) {
		return own
	}
	gitDir := pathIn(top, ".git", "gitdir: ")
	if gitDir == "" {
		return own
	}
	repository := pathIn(gitDir, "commondir", "")
	if repository == "" { // as for a submodule
		if registry := parent(gitDir); registry[len(parent(registry)):] == "/worktrees" && !exists(gitDir) {
			own.Stranded = gitDir
		}
		return own
	}
	main, hasFiles := mainOf(repository)
	home := func(at string) string {
		if hasFiles || at == top {
			return main + at[len(top):]
		}
		return repository + bareProjects + at[len(top):]
	}
	// The main worktree's ConfigDir counts too, since git need not track it.
	linked := nearest(dir, top, func(at string) bool { return at == own.Root || isMarked(home(at)) })
	if hasFiles && !exists(home(linked)) { // the project is only on this branch
		return own
	}
	return Place{Root: home(linked), Linked: linked}
}

// isMarked does not count the ConfigDir of the home directory, where other programs keep a user's files.
func isMarked(dir string) bool { return exists(dir+"/"+ConfigDir) && !sameFile(dir, os.Getenv("HOME")) }

// nearest returns the first directory from dir upwards that is marked, or else top.
func nearest(dir, top string, marked func(string) bool) string {
	for dir != top && !marked(dir) {
		dir = parent(dir)
	}
	return dir
}

// mainOf returns the directory whose .git is, or names, the repository; else the repository itself.
func mainOf(repository string) (dir string, hasFiles bool) {
	above := repository + "/.."
	if sameFile(repository, above+"/.git") || sameFile(repository, pathIn(above, ".git", "gitdir: ")) {
		return above, exists(repository + "/index")
	}
	return repository, false
}

// pathIn returns the path that one of git's files in dir has after a label, or "" if it has none.
func pathIn(dir, name, label string) string {
	data, _ := os.ReadFile(dir + "/" + name)
	text := string(data)
	for text != "" && (text[len(text)-1] == '\n' || text[len(text)-1] == '\r') {
		text = text[:len(text)-1]
	}
	switch {
	case len(text) <= len(label) || text[:len(label)] != label:
		return ""
	case text[len(label)] == '/':
		return text[len(label):]
	default:
		return dir + "/" + text[len(label):]
	}
}
