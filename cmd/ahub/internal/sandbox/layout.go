package sandbox

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"ahub/cmd/ahub/internal/locate"
)

// maxHidden keeps a command line within what bubblewrap takes.
const maxHidden = 1500

// homeToolchains are readable. HOME is another directory inside, so a variable points some tools back.
var homeToolchains = []struct{ dir, variable string }{
	{".cargo/bin", ""},
	{".rustup", "RUSTUP_HOME"},
	{".nvm/versions", ""},
	{".bun/bin", ""},
	{".pyenv", "PYENV_ROOT"},
	{"go/bin", ""},
	{"go/pkg/mod", "GOMODCACHE"},
}

// credentialStores, below the home directory, stay hidden whatever is made readable.
var credentialStores = []string{
	".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".config/gh", ".config/gcloud", ".config/git/credentials",
	".git-credentials", ".netrc", ".npmrc", ".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".password-store",
	".local/share/keyrings", "Library/Keychains", ".claude", ".claude.json", ".codex", ".kimi", ".pi", ".qwen", ".maru/secrets",
}

// layout is what one command sees, by real paths. Each list overrides those before it.
type layout struct {
	root, home string
	readable   []string
	writable   []string
	pinned     []string // writable directories that keep their names
	frozen     []string // read-only again
	hidden     []string
	network    bool
	env        []string
	// standIn, if any, is shown in the place of git's index. Seatbelt cannot do that.
	standIn, index string
}

func (s *Sandbox) plan(access Access) layout {
	l := layout{root: s.Root, home: s.home, network: s.Network, writable: []string{s.temp}}
	l.readable = existing(append([]string{s.Root, s.gitDir}, s.Readable...))
	if access >= Files {
		l.writable = append(l.writable, s.Root)
	}
	l.frozen = []string{filepath.Join(s.Root, locate.ConfigDir), s.gitHooks}
	l.hidden = slices.Clone(s.Secret)
	for _, store := range credentialStores {
		l.hidden = append(l.hidden, filepath.Join(s.home, store))
	}
	if s.Hub != s.Root { // it lies in the git directory if the repository is bare
		l.hidden = append(l.hidden, filepath.Join(s.Hub, locate.ConfigDir))
	}
	if socket, err := locate.Socket(s.Hub); err == nil {
		l.hidden = append(l.hidden, filepath.Dir(socket))
	}
	s.survey(&l)
	if access >= Git && s.gitDir != "" {
		l.writable = append(l.writable, s.gitDir)
		l.frozen = slices.DeleteFunc(l.frozen, func(path string) bool { return path == s.gitDir })
		l.frozen = append(l.frozen, filepath.Join(s.gitDir, "hooks"), filepath.Join(s.gitDir, "config"))
	}

	l.frozen = slices.DeleteFunc(existing(l.frozen), func(path string) bool { return !within(path, l.writable...) })
	l.hidden = outermost(existing(l.hidden))
	return l
}

// survey adds the project's denied files and git directories.
func (s *Sandbox) survey(l *layout) {
	_ = filepath.WalkDir(s.Root, func(path string, entry fs.DirEntry, err error) error {
		switch name := strings.TrimPrefix(path[len(s.Root):], "/"); {
		case name == "":
			return nil
		case err != nil || s.Deny.DeniesIn(s.Root, name): // a command could make an unreadable directory readable
			l.hidden = append(l.hidden, path)
		case strings.EqualFold(entry.Name(), ".git"):
			l.frozen = append(l.frozen, path)
		default:
			return nil
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

// parents returns the directories whose renaming would free one of paths for the next command.
func (s *Sandbox) parents(paths []string) (dirs []string) {
	for _, path := range paths {
		if name := filepath.Base(path); name == ".git" || s.Deny.Denies(name+"/") {
			continue // it is found again by its own name
		}
		for dir := filepath.Dir(path); dir != s.Root && within(dir, s.Root); dir = filepath.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func existing(paths []string) (found []string) {
	for _, path := range paths {
		if path = realPath(path); path != "" {
			found = append(found, path)
		}
	}
	return found
}

func outermost(paths []string) (outer []string) {
	slices.Sort(paths)
	for _, path := range paths {
		if !within(path, outer...) {
			outer = append(outer, path)
		}
	}
	return outer
}

func within(path string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		rest, below := strings.CutPrefix(path, dir)
		return below && (rest == "" || rest[0] == '/' || dir == "/")
	})
}
