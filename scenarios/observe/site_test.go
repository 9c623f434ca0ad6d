package observe_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"ahub/protocol/observation/governance"
	"ahub/protocol/observation/run"
	"ahub/protocol/observation/usage"
	"ahub/protocol/shape"
	"ahub/scenarios/hubtest"
)

// planted is in every prompt, path and tool output, and must be in nothing that is printed.
const planted = "CANARY"

// site is a project, beside a home of each client.
type site struct {
	*hubtest.Project
	t     *testing.T
	homes string
	began time.Time // an hour ago, from which the files' minutes count
}

func newSite(t *testing.T, config string) *site {
	t.Helper()
	t.Parallel()
	return &site{Project: hubtest.New(t, config), t: t, homes: filepath.Join(t.TempDir(), planted), began: time.Now().Add(-time.Hour).Truncate(time.Second)}
}

func (s *site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) minute(n int) time.Time { return s.began.Add(time.Duration(n) * time.Minute) }

func (s *site) at(minute int) shape.Instant { return shape.InstantOf(s.minute(minute)) }

func (s *site) appendTo(path string, lines ...string) string {
	s.t.Helper()
	s.check(os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	s.check(err)
	defer file.Close()
	_, err = file.WriteString(strings.Join(lines, ""))
	s.check(err)
	return path
}

// launched leaves the record that a launcher does, of a peer that has been in these files' sessions.
func (s *site) launched(peer, kind string, files ...string) {
	s.t.Helper()
	var visits []string
	for i, file := range files {
		visits = append(visits, fmt.Sprintf(`{"path":%q,"since":%d}`, file, s.minute(i).UnixMilli()))
	}
	s.Write(".agenthub/state/seats/"+peer+".json", fmt.Sprintf(`{"peer":%q,"kind":%q,"startedAt":%d,"visits":[%s]}`,
		peer, kind, s.began.UnixMilli(), strings.Join(visits, ",")))
}

// printed is a document that its reader has accepted.
type printed struct {
	gjson.Result
	t *testing.T
}

// observe requires an exit status, and that nothing private is printed.
func (s *site) observe(status int, args ...string) printed {
	s.t.Helper()
	result := s.Try(append([]string{"observe"}, args...)...)
	if all := result.Stdout + result.Stderr; result.Status != status || strings.Contains(all, planted) || strings.Contains(all, s.Dir) {
		s.t.Fatalf("%v: want status %d and nothing private, got %d\n%s", args, status, result.Status, all)
	}
	var err error
	switch data := []byte(result.Stdout); {
	case status == 1 || status == 2:
		if len(data) > 0 {
			s.t.Fatalf("%v printed %s", args, data)
		}
		return printed{gjson.Result{Raw: result.Stderr}, s.t}
	case args[0] == "governance":
		_, err = governance.Read(data)
	case args[0] == "run":
		_, err = run.Read(data)
	default:
		_, err = usage.Read(data)
	}
	s.check(err)
	return printed{gjson.Parse(result.Stdout), s.t}
}

// has requires JSON text at each gjson path.
func (p printed) has(pathsAndTexts ...string) printed {
	p.t.Helper()
	for i := 0; i < len(pathsAndTexts); i += 2 {
		if got := p.Get(pathsAndTexts[i]).Raw; got != pathsAndTexts[i+1] {
			p.t.Errorf("%s is %s, want %s, in\n%.3000s", pathsAndTexts[i], got, pathsAndTexts[i+1], p.Raw)
		}
	}
	return p
}

func quoted[Text ~string](text Text) string { return `"` + string(text) + `"` }

func TestWrongUsageHasItsOwnStatusAndSaysWhatToDo(t *testing.T) {
	s := newSite(t, "")
	for _, misuse := range [][]string{
		{"ahub help observe"},
		{"unknown flag", "governance", "--watch"},
		{"--host must", "governance", "--host", ""},
		{"or a file with --rollout", "run"},
		{"not both", "run", "codex", "--rollout", "x"},
		{"use --rollout", "run", s.homes + "/rollout.jsonl"},
		{"with --thread", "run", "--rollout", s.homes + "/rollout.jsonl"},
		{"--thread must", "run", "--thread", "a b"},
		{"OWNER/NAME", "run", "--repo", "acme/.."},
		{"such as 7d", "usage", "--since", "lately"},
		{"in the future", "usage", "--since", "2999-01-01"},
		{"such as ~/.codex", "usage", "--codex-home", s.homes},
		{"such as ~/.claude", "usage", "--claude-home", s.Dir},
		{"WHO=NAME", "usage", "--account", "codx=work"},
		{"--label must", "usage", "--label", s.homes},
		{"name another with --key", "usage", "--key", s.homes + "/missing/key"},
	} {
		hubtest.Contains(t, s.observe(2, misuse[1:]...).Raw, misuse[0])
	}
}

func TestAnAgentsShellObservesNothing(t *testing.T) {
	s := newSite(t, "")
	s.Env = append(s.Env, "AGENTHUB_PEER_ID=claude")
	for _, kind := range []string{"governance", "run", "usage"} {
		hubtest.Contains(t, s.observe(2, kind).Raw, "ask your user")
	}
}
