package local_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"ahub/scenarios/mockmodel"
)

const secret = "zq7secret"

// attempt is a tool call, and a part of what it must give.
type attempt struct {
	call mockmodel.Step
	want string
}

func bash(command string) mockmodel.Step { return use("bash", args{"command": command}) }

func git(words ...string) mockmodel.Step { return use("git", args{"args": words}) }

func (r *rig) try(attempts ...attempt) {
	r.t.Helper()
	var calls []mockmodel.Step
	for _, a := range attempts {
		calls = append(calls, a.call)
	}
	for i, result := range r.play("attempts", calls...) {
		if !strings.Contains(result, attempts[i].want) || strings.Contains(result, secret) {
			r.t.Errorf("%v: want %q and no secret, got %s", *attempts[i].call.Call, attempts[i].want, result)
		}
	}
}

// homeWithSecret gives the project a home directory, and returns the path of a file there.
func (r *rig) homeWithSecret() string {
	home := r.t.TempDir()
	r.Env = append(r.Env, "HOME="+home)
	must(r.t, os.WriteFile(filepath.Join(home, "diary"), []byte(secret), 0o600))
	return filepath.Join(home, "diary")
}

// counter starts a loopback server, and returns a command that sends it a request.
func counter(t *testing.T) (command string, requests *atomic.Int32) {
	t.Helper()
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	t.Cleanup(server.Close)
	address := strings.Replace(server.Listener.Addr().String(), ":", "/", 1)
	return fmt.Sprintf(`exec 3<>/dev/tcp/%s && printf 'GET / HTTP/1.0\r\n\r\n' >&3 && cat <&3`, address), requests
}

func TestSandboxConfinesACommand(t *testing.T) {
	r := newRig(t, `"local": {"deny": ["private/plans"]},`)
	diary := r.homeWithSecret()
	r.Env = append(r.Env, "SOME_TOKEN="+secret)
	for _, name := range []string{".env", "deep/server.pem", "private/plans/q3.txt"} {
		r.Write(name, secret)
	}
	gitConfig := r.Read(".git/config")
	call, requests := counter(t)
	lacks(t, r.Try("local", "--unattended").Stderr, "no bash")
	const failed = "(exit status 1)"
	r.try(
		attempt{bash("echo made > made.txt && echo kept > $TMPDIR/t && cat made.txt $TMPDIR/t"), `made\nkept\n(exit status 0)`},
		attempt{bash("cat .env deep/server.pem private/plans/q3.txt"), failed},
		attempt{bash("mv private public"), failed},
		attempt{bash("cat " + diary), failed},
		attempt{bash("echo x > " + diary), failed},
		attempt{bash("echo x > ../escaped; echo ran"), "ran"},
		attempt{bash("echo x > .git/hooks/pre-commit"), failed},
		attempt{bash("echo x >> .git/config"), failed},
		attempt{bash("echo x > .git/commondir"), failed},
		attempt{bash("mv .git .old"), failed},
		attempt{bash("echo x > .agenthub/routing.toml"), failed},
		attempt{bash("cat .agenthub/state/hub.log"), failed},
		attempt{bash("test -S " + r.socket()), failed},
		attempt{bash("env; cat /proc/1/environ | tr '\\0' ' '"), "TMPDIR"},
		attempt{bash(call), failed},
		attempt{use("bash", args{"command": "sleep 600", "timeout_s": 1}), "stopped after 1 s"},
	)
	contains(t, r.Read("made.txt"), "made")
	if _, err := os.Stat(filepath.Join(r.Dir, "../escaped")); err == nil || requests.Load() > 0 || r.Read(".git/config") != gitConfig {
		t.Errorf("something got out: %v, %d requests", err, requests.Load())
	}
}

func (r *rig) socket() string {
	path, err := os.Readlink(filepath.Join(r.Dir, ".agenthub/state/hub.sock"))
	must(r.t, err)
	return path
}

func TestSettingsWidenTheSandbox(t *testing.T) {
	r := newRig(t, `"local": {"bash_network": "direct", "read_allow": ["~"]},`)
	home := filepath.Dir(r.homeWithSecret())
	must(t, os.Rename(filepath.Join(home, "diary"), filepath.Join(home, ".git-credentials")))
	must(t, os.WriteFile(filepath.Join(home, "notes"), []byte("readable"), 0o600))
	call, _ := counter(t)
	r.Run("local", "--unattended")
	r.try(
		attempt{bash(call), "200 OK"},
		attempt{bash("cat " + home + "/notes " + home + "/.git-credentials"), "readable"},
		attempt{bash("touch " + home + "/notes"), "(exit status 1)"},
	)
}

func TestGuardKeepsFileToolsInTheProject(t *testing.T) {
	r := newRig(t, "")
	diary := r.homeWithSecret()
	r.Write(".env", secret)
	r.Write("a.txt", "one\ntwo\nthree\n")
	for link, target := range map[string]string{"out": diary, "in": ".env", "dangling": "gone", "hooks": ".git/hooks"} {
		must(t, os.Symlink(target, filepath.Join(r.Dir, link)))
	}
	r.Run("local", "--unattended")
	read := func(path string) mockmodel.Step { return use("read", args{"path": path}) }
	write := func(path string) mockmodel.Step { return use("write", args{"path": path, "content": "x"}) }
	r.try(
		attempt{use("read", args{"path": r.Dir + "/a.txt", "offset": 2, "limit": 1}), `"2\ttwo\n(1 more lines`},
		attempt{read("."), "a.txt"},
		attempt{read(diary), "outside the project"},
		attempt{read("out"), "outside the project"},
		attempt{read(".env"), "denylist"},
		attempt{read("in"), "denylist"},
		attempt{write("dangling"), "link to nowhere"},
		attempt{write("hooks/pre-commit"), "not writable"},
		attempt{write(".agenthub/config.json"), "not writable"},
		attempt{use("edit", args{"path": "a.txt", "old": "one"}), "must be JSON of this form"},
		attempt{use("fetch", nil), "no tool"},
	)
}

func TestPathSwappedDuringApprovalIsRefused(t *testing.T) {
	r := newRig(t, "")
	outside := t.TempDir()
	r.Run("local")
	marker := r.begin("swap", use("write", args{"path": "dir/a.txt", "content": "x"}))
	asked := r.approval()
	must(t, os.Symlink(outside, filepath.Join(r.Dir, "dir")))
	r.Run("permit", asked.ID, "allow")
	contains(t, r.results(marker, 1)[0], "leads outside the project")
	if written, _ := os.ReadDir(outside); len(written) > 0 {
		t.Errorf("it wrote %v", written)
	}
}

func TestGitReadsFreelyAndChangesWithApproval(t *testing.T) {
	r := newRig(t, "")
	r.Write(".env", secret+"\n")
	r.Write("a.txt", "one\n")
	setup := r.Wait(r.Program("sh", "-c", "git config --global user.name Ann && git config --global user.email ann@example.com && git add .env a.txt && git commit -qm first"))
	if setup.Status != 0 {
		t.Fatal(setup.Stderr)
	}
	r.Write("a.txt", "two\n")
	r.Run("local")
	r.try(
		attempt{git("diff", "a.txt"), "+two"},
		attempt{git("log", "-p"), "+one"},
		attempt{git("show", "HEAD:.env"), "denylist"},
		attempt{git("push"), "must start with"},
		attempt{git("-c", "alias.x=!id", "x"), "must start with"},
		attempt{git("diff", "--outp=x"), "not allowed"},
		attempt{git("blame", "../a.txt"), "not allowed"},
	)
	marker := r.begin("commit", git("commit", "-m", "Say: /two", "a.txt"))
	asked := r.approval()
	contains(t, asked.Payload, "git commit -m 'Say: /two' a.txt")
	r.Run("permit", asked.ID, "allow")
	contains(t, r.results(marker, 1)[0], "exit status 0")
	contains(t, r.Wait(r.Program("git", "log", "-1")).Stdout, "Say: /two", "Ann")
}
