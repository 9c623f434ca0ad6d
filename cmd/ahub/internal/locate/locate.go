// Package locate finds a project and its hub's socket. The hook command runs before most
// packages are initialised, so this one imports nothing but os and syscall.
package locate

import (
	"os"
	"syscall"
)

// The environment that a launcher gives an agent, and so its hooks, MCP server and shell.
const (
	EnvProject = "AGENTHUB_PROJECT_DIR"
	EnvPeer    = "AGENTHUB_PEER_ID"
	EnvSession = "AGENTHUB_SESSION"
)

// Paths below a project's root.
const (
	ConfigDir = ".agenthub"
	StateDir  = ConfigDir + "/state"
	// SocketLink points at the socket, whose own path must stay short however deep the project is.
	SocketLink = StateDir + "/hub.sock"
)

// LockName is the file in StateDir that a running hub holds.
const LockName = "hub.lock"

// ProjectLink lies beside the socket, and points back at the root that its hub serves.
const ProjectLink = "project"

// Root returns the project that this process works in: the one that its launcher named,
// or else the one around the working directory.
func Root() (string, error) {
	if root := os.Getenv(EnvProject); root != "" {
		return root, nil
	}
	dir, err := syscall.Getwd() // unlike os.Getwd, always the real path
	if err != nil {
		return "", os.NewSyscallError("getwd", err)
	}
	return Around(dir).Root, nil
}

// Socket returns the path of the socket of root's hub. It fails if there is none, and if another
// user owns it: a link left by a crash must not lead to whoever took that path since.
// A copy of a project has the link of the original, and that counts as none.
func Socket(root string) (string, error) {
	path, err := os.Readlink(root + "/" + SocketLink)
	if err != nil {
		return "", err
	}
	var stat syscall.Stat_t
	if err := syscall.Lstat(path, &stat); err != nil {
		return "", &os.PathError{Op: "lstat", Path: path, Err: err}
	}
	if int(stat.Uid) != os.Getuid() {
		return "", &os.PathError{Op: "use another user's socket", Path: path, Err: os.ErrPermission}
	}
	if !sameFile(root, parent(path)+"/"+ProjectLink) {
		return "", &os.PathError{Op: "use another project's socket", Path: path, Err: os.ErrNotExist}
	}
	return path, nil
}

// Held reports whether some process holds the lock of root's hub.
func Held(root string) bool {
	file, err := os.Open(root + "/" + StateDir + "/" + LockName)
	if err != nil {
		return false
	}
	defer file.Close()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
}

func sameFile(a, b string) bool {
	var first, second syscall.Stat_t
	return syscall.Stat(a, &first) == nil && syscall.Stat(b, &second) == nil && first.Dev == second.Dev && first.Ino == second.Ino
}

func parent(dir string) string {
	end := len(dir) - 1
	for end > 0 && dir[end] != '/' {
		end--
	}
	return dir[:end]
}

func exists(path string) bool {
	var stat syscall.Stat_t
	return syscall.Lstat(path, &stat) == nil
}
