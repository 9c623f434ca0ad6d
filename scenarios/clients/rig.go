//go:build clients

package clients

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

// Rig is a git project in which `ahub claude` and `ahub codex` start the real clients.
type Rig struct {
	*hubtest.Project
	Home string
	// Each client has its own model, so a marker means something only to the one that it is for.
	Claude, Codex Model
	t             *testing.T
}

// New makes a rig, with config as the hub's config.json unless that is empty. It starts no hub.
// A failed test prints the logs, the screens and what the models were told.
func New(t *testing.T, config string) *Rig {
	t.Helper()
	if err := checkIsolation(); err != nil {
		t.Fatalf("refusing to start a client: %v", err)
	}
	r := &Rig{Home: t.TempDir(), Claude: newModel(t, "Claude"), Codex: newModel(t, "Codex"), t: t}
	temp := shortTempDir(t)
	r.Project = hubtest.New(t, config)
	r.Env = []string{
		"PATH=" + os.Getenv(envBin) + ":" + systemPath,
		"HOME=" + r.Home, "TMPDIR=" + temp, "XDG_RUNTIME_DIR=" + temp,
		"LANG=C.UTF-8", "TERM=xterm-256color", "SHELL=/bin/bash", "GIT_CONFIG_NOSYSTEM=1",
	}
	r.configureClaude()
	r.configureCodex()
	t.Cleanup(r.printLogs)
	return r
}

// shortTempDir is for sockets, whose paths are limited to about 100 bytes. It goes with the run.
func shortTempDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "") //nolint:usetesting // t.TempDir puts the test's name in the path
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// WriteHome creates or replaces a file below the throwaway home directory.
func (r *Rig) WriteHome(name, content string) {
	r.t.Helper()
	path := filepath.Join(r.Home, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		r.t.Fatal(err)
	}
}

// Exists reports whether there is such a file below the project's root.
func (r *Rig) Exists(name string) bool {
	_, err := os.Stat(filepath.Join(r.Dir, name))
	return err == nil
}

// AwaitState waits until the hub runs and shows a peer in the given state.
func (r *Rig) AwaitState(peer envelope.PeerID, state record.PeerState) {
	r.t.Helper()
	hubtest.Eventually(r.t, string(peer)+" is "+string(state), func() bool {
		return r.Try("status").Status == 0 && r.Peer(peer).State == state
	})
}

// AwaitSettled waits until every delivery is settled and no peer is in a turn.
func (r *Rig) AwaitSettled() {
	r.t.Helper()
	hubtest.Eventually(r.t, "every delivery is settled and no peer is busy", func() bool {
		for _, row := range r.Queue() {
			if !row.State.Settled() {
				return false
			}
		}
		for _, peer := range r.Status().Peers {
			if peer.State == record.Busy {
				return false
			}
		}
		return true
	})
}

func (r *Rig) printLogs() {
	if !r.t.Failed() {
		return
	}
	for _, listing := range [][]string{{"status"}, {"queue", "list"}} {
		result := r.Try(listing...)
		r.t.Logf("ahub %s:\n%s%s", listing[0], result.Stdout, result.Stderr)
	}
	for _, pattern := range []string{"*.log", "*/*.log"} {
		logs, _ := filepath.Glob(filepath.Join(r.Dir, ".agenthub/state", pattern))
		for _, log := range logs {
			content, _ := os.ReadFile(log)
			r.t.Logf("%s:\n%s", filepath.Base(log), tail(string(content), 8000))
		}
	}
}

func tail(text string, bytes int) string { return text[max(0, len(text)-bytes):] }

// Model is a scripted model whose waits fail the test.
type Model struct {
	*mockmodel.Model
	t *testing.T
}

func newModel(t *testing.T, client string) Model {
	t.Helper()
	model := mockmodel.Start()
	t.Cleanup(func() {
		model.Close()
		for i, request := range model.Requests() {
			if t.Failed() && !request.Side {
				t.Logf("request %d of %s adds:\n%s", i+1, client, tail(request.News(), 2000))
			}
		}
	})
	return Model{Model: model, t: t}
}

// Sees waits for the first request that holds all of texts.
func (m Model) Sees(texts ...string) mockmodel.Request {
	m.t.Helper()
	ctx, cancel := context.WithTimeout(m.t.Context(), hubtest.Patience)
	defer cancel()
	request, err := m.Await(ctx, func(request mockmodel.Request) bool {
		for _, text := range texts {
			if !request.Contains(text) {
				return false
			}
		}
		return true
	})
	if err != nil {
		m.t.Fatalf("the model never saw %q", texts)
	}
	return request
}
