package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"ahub/protocol/envelope"
	"ahub/scenarios/cooperbench/attempt"
	"ahub/scenarios/cooperbench/jail"
	"ahub/scenarios/cooperbench/manifest"
	"ahub/scenarios/cooperbench/study"
)

// DriveCommand is the hidden command of cooperbench that runs in the sandbox.
const DriveCommand = "drive"

const (
	replayHome = "/tmp/home"
	treeFolder = "tree"
)

// sandbox gives an attempt a view of the machine without the protected paths. No file of the person's is changed for that.
type sandbox struct {
	programs  map[string]string // real paths, by their names in attempt.Bin
	protected []string
	isolated  bool                       // it has no network, and nothing of the person's environment
	homes     map[envelope.PeerID]string // each client's own folder
	logins    []string                   // where the clients renew their logins
}

func newSandbox(s *study.Study, options Options) (*sandbox, error) {
	b := &sandbox{isolated: options.Models == study.Replay, programs: map[string]string{}}
	wanted := map[string]string{"ahub": options.Hub, "cooperbench": options.Self}
	for _, arm := range s.Manifest.Arms {
		for _, agent := range arm.Agents() {
			wanted[string(agent)] = cmp.Or(options.Clients[agent], string(agent))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		found, err := exec.LookPath(wanted[name])
		if err != nil {
			return nil, fmt.Errorf("%w; install it, or name it with --%s-bin", err, name)
		}
		if b.programs[name], err = realPath(found); err != nil {
			return nil, err
		}
	}
	b.homes = map[envelope.PeerID]string{manifest.Claude: replayHome + "/.claude", manifest.Codex: replayHome + "/.codex"}
	if !b.isolated {
		if err := b.findAccounts(wanted); err != nil {
			return nil, err
		}
	}
	return b, b.protect(s, options.Protect)
}

func (b *sandbox) findAccounts(programs map[string]string) error {
	home := os.Getenv("HOME")
	b.homes[manifest.Claude] = cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
	b.homes[manifest.Codex] = cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex"))
	for agent, dir := range b.homes {
		if resolved, err := realPath(dir); err == nil {
			b.homes[agent], b.logins = resolved, append(b.logins, resolved)
		} else if programs[string(agent)] != "" {
			return fmt.Errorf("%s has no settings (%w); run it once and log in, or use --model replay", agent, err)
		}
	}
	if state, err := realPath(filepath.Join(home, ".claude.json")); err == nil {
		b.logins = append(b.logins, state)
	}
	return nil
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// protect adds to the named paths all that is known to hold tests, solutions or earlier attempts.
func (b *sandbox) protect(s *study.Study, named []string) error {
	for _, path := range named {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("--protect: %w", err)
		}
	}
	paths := slices.Concat(named, s.Prepared.Sources, []string{
		s.Dir, filepath.Join(b.homes[manifest.Claude], "file-history"), filepath.Join(b.homes[manifest.Codex], "archived_sessions"),
	})
	siblings, _ := os.ReadDir(filepath.Dir(s.Dir)) // what cannot be listed, an agent cannot list either
	for _, sibling := range siblings {
		dir := filepath.Join(filepath.Dir(s.Dir), sibling.Name())
		if _, err := os.Stat(filepath.Join(dir, study.PreparedFile)); err == nil {
			paths = append(paths, dir)
		}
	}
	for _, path := range paths {
		if resolved, err := realPath(path); err == nil { // what is gone needs no hiding
			b.protected = append(b.protected, resolved)
		}
	}
	slices.Sort(b.protected)
	b.protected = slices.Compact(b.protected)
	return nil
}

// checkVersions asks each client, offline.
func (b *sandbox) checkVersions(ctx context.Context, m *manifest.Manifest) error {
	for _, agent := range manifest.Advisory.Agents() {
		path, needed := b.programs[string(agent)]
		if !needed {
			continue
		}
		j := jail.Jail{Offline: true, Dir: jail.Temp}
		j.Read(path, path)
		printed, err := j.Command(ctx, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + jail.Temp}, path, "--version").Output()
		if err != nil {
			return fmt.Errorf("%s --version: %w", path, err)
		}
		if err := m.CheckVersion(agent, string(printed)); err != nil {
			return err
		}
	}
	return nil
}

// sessions returns where the clients keep their transcripts. An attempt's own folders are mounted there.
func (b *sandbox) sessions() map[envelope.PeerID]string {
	return map[envelope.PeerID]string{
		manifest.Claude: filepath.Join(b.homes[manifest.Claude], "projects"),
		manifest.Codex:  filepath.Join(b.homes[manifest.Codex], "sessions"),
	}
}

// command returns the driver of the attempt whose folder is dir.
func (b *sandbox) command(ctx context.Context, dir string, agents []envelope.PeerID) *exec.Cmd {
	j := jail.Jail{Offline: b.isolated, Dir: attempt.Tree}
	for _, path := range b.logins {
		j.Write(path, path)
	}
	for _, path := range b.protected {
		j.Hide(path)
	}
	for agent, sessions := range b.sessions() {
		if slices.Contains(agents, agent) {
			j.Write(filepath.Join(dir, string(agent)), sessions)
		} else {
			j.Hide(sessions)
		}
	}
	for name, path := range b.programs {
		j.Read(path, path) // it may be below /tmp, or a protected folder
		j.Link(path, filepath.Join(attempt.Bin, name))
	}
	j.Write(filepath.Join(dir, treeFolder), attempt.Tree)
	return j.Command(ctx, b.environment(), filepath.Join(attempt.Bin, "cooperbench"), DriveCommand)
}

func (b *sandbox) environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return b.isolated || strings.HasPrefix(entry, "AGENTHUB_") || strings.HasPrefix(entry, "GIT_") || strings.HasPrefix(entry, "OLDPWD=")
	})
	if b.isolated {
		env = append(env, "HOME="+replayHome, "LANG=C.UTF-8", "SHELL=/bin/bash", "GIT_CONFIG_NOSYSTEM=1")
	}
	return append(env, "PATH="+attempt.Bin+":"+os.Getenv("PATH"), "DISABLE_AUTOUPDATER=1", "CODEX_SQLITE_HOME="+jail.Temp)
}
