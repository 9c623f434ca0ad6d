package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"slices"
)

// linuxSystem names /etc piece by piece, since it also holds the machine's secrets.
var linuxSystem = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/opt", "/nix/store",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/localtime", "/etc/os-release",
	"/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/hosts", "/etc/resolv.conf", "/etc/services", "/etc/protocols",
	"/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/ca-certificates", "/etc/pki/ca-trust", "/etc/pki/tls/certs",
}

func bubblewrap(l layout) ([]string, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("bwrap is not on PATH; install the package bubblewrap")
	}
	line := []string{program, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--tmpfs", "/tmp"}
	if l.network {
		line = append(line, "--share-net")
	}
	bind := func(how string, paths []string) {
		for _, path := range paths {
			line = append(line, how, path, path)
		}
	}
	bind("--ro-bind-try", linuxSystem)
	if within(l.home, linuxSystem...) && !slices.Contains(linuxSystem, l.home) {
		line = append(line, "--tmpfs", l.home)
	}
	bind("--ro-bind", l.readable)
	line = append(line, "--proc", "/proc", "--dev", "/dev")
	bind("--bind", l.writable)
	bind("--bind", l.pinned)
	bind("--ro-bind", l.frozen)
	if l.standIn != "" {
		line = append(line, "--ro-bind", l.standIn, l.index)
	}
	for _, path := range l.hidden {
		if !within(path, l.readable...) && (within(path, l.home) || !within(path, linuxSystem...)) {
			continue // it is not there anyway
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			line = append(line, "--tmpfs", path, "--remount-ro", path)
		} else {
			line = append(line, "--ro-bind", os.DevNull, path) // a device cannot be opened on such a mount
		}
	}
	return append(line, "--remount-ro", "/", "--chdir", l.root, "--"), nil
}
