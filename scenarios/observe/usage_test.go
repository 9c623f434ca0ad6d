package observe_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"os"
	"strings"
	"testing"

	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/observation/usage"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
)

const keyFile = ".agenthub/state/usage.key"

// ref works out a reference as another seat with the project's key would.
func (s *site) ref(prefix, identity string) string {
	s.t.Helper()
	key, err := hex.DecodeString(strings.TrimSpace(s.Read(keyFile)))
	s.check(err)
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(prefix + identity))
	return quoted(prefix + base64.RawURLEncoding.EncodeToString(mac.Sum(nil)))
}

func (s *site) happened(minute int, e event.Event) {
	s.t.Helper()
	line, err := event.AppendLine(nil, envelope.At(s.minute(minute)), e)
	s.check(err)
	s.appendTo(s.Dir+"/.agenthub/state/events.jsonl", string(line))
}

func (s *site) measured(minute int, peer envelope.PeerID, used float64, resetMinute int) {
	s.t.Helper()
	window := record.Window{ID: record.FiveHours, Used: used, ResetsAt: envelope.At(s.minute(resetMinute))}
	s.happened(minute, event.Quota{Peer: peer, Windows: []record.Window{window}, MeasuredAt: envelope.At(s.minute(minute))})
}

func TestWithNothingToReadUsageIsUnavailable(t *testing.T) {
	s := newSite(t, "")
	s.Env = append(s.Env, "CODEX_HOME="+s.codexHome())
	s.rollout(1, s.oneTurn(1, s.Dir))
	s.observe(3, "usage").has("sessions", "[]", "coverage.#.reason", `["not-configured","not-configured"]`, "quota.#.usedPercent", "[null,null,null,null]")
}

func TestUsageHasThePeersSessionsAndOnlyNamedHomes(t *testing.T) {
	s := newSite(t, "")
	session := planted + "-session"
	transcript := s.appendTo(s.claudeHome()+"/projects/-work/"+session+".jsonl", s.claudeTurn(session, 10), s.claudeTurn(session, 20))
	subagent := s.claudeHome() + "/projects/-work/" + session + "/subagents/agent-a1"
	s.appendTo(subagent+".jsonl", s.claudeTurn(session, 12))
	s.appendTo(subagent+".meta.json", `{"spawnDepth":1}`)
	s.appendTo(s.claudeHome()+"/projects/-elsewhere/other.jsonl", s.claudeTurn("other", 30))
	s.launched("ada", "claude", transcript, s.claudeHome()+"/projects/-work/never-prompted.jsonl")
	s.launched("abe", "codex", s.rollout(1, s.oneTurn(1, s.Dir)))
	s.rollout(2, s.meta(2, "/"+planted), s.prompted(40, "/"+planted, "/"+planted+".gguf"))
	s.measured(0, "ada", 0.07, 120)
	s.happened(50, event.Quota{Peer: "abe", Windows: []record.Window{{ID: record.Week, Used: 0.99}}}) // by hand

	own := s.observe(0, "usage", "--label", "kiln", "--account", "abe=work")
	own.has("sessions.#.seat", `["ada","ada","abe"]`, "sessions.#.cwdLabel", `["kiln","kiln","kiln"]`,
		"sessions.0.sessionRef", s.ref("sref:v1:claude:", session), "sessions.2.sessionRef", s.ref("sref:v1:codex:", thread(1)),
		"sessions.#.tokens.@values", "[[200,60,40,14,null],[100,30,20,7,null],[200,30,0,7,2]]",
		"sessions.0.[model,effort,startedAt,endedAt]", fmt.Sprintf(`["claude-opus-5-6","high",%q,%q]`, s.at(10), s.at(21)),
		"quota.#.[vendor,window,usedPercent,reason]", `[["codex","5h",42,null],["claude","5h",7,null],["codex","weekly",null,"no-reading"],["claude","weekly",null,"no-reading"]]`,
		"quota.0.accountRef", s.ref("aref:v1:codex:", "work"), "quota.0.resetsAt", quoted(s.at(120)), "quota.0.observedAt", quoted(s.at(3)),
		"quota.1.accountRef", "null", "quota.1.observedBy", s.ref("sref:v1:claude:", session), "unattributed", "[]")
	if strings.Contains(own.Raw, thread(1)) {
		t.Errorf("a native id is in %s", own.Raw)
	}
	s.observe(0, "usage", "--codex-home", s.codexHome(), "--claude-home", s.claudeHome(), "--seat", "desk").has(
		"sessions.#.cwdLabel", `["other","other","project","project","project"]`, "sessions.0.[seat,model,endedAt,availability,reason]",
		`["desk",null,null,"unavailable","no-reading"]`)
	s.observe(0, "usage", "--since", string(s.at(15))).has("sessions.#.tokens.input", "[200]", "coverage.0.from", quoted(s.at(15)))
}

func TestEachAccountHasItsOwnRow(t *testing.T) {
	s := newSite(t, "")
	s.launched("abe", "codex", s.rollout(1, s.oneTurn(1, s.Dir)))
	s.rollout(2, s.oneTurn(2, s.Dir), s.counted(5, 300, 9))
	s.observe(0, "usage", "--codex-home", s.codexHome(), "--account", s.codexHome()+"=home", "--account", "abe=work").has(
		`quota.#(window=="5h")#|#(vendor=="codex")#.[accountRef,usedPercent]`,
		fmt.Sprintf("[[%s,9],[%s,42]]", s.ref("aref:v1:codex:", "home"), s.ref("aref:v1:codex:", "work")))
}

func TestARiseIsUnattributedOnlyWhileEverySessionIsKnownToBeIdle(t *testing.T) {
	s := newSite(t, "")
	s.launched("codex", "codex", s.rollout(1, s.oneTurn(1, s.Dir)))
	s.measured(10, "codex", 0.45, 120) // the turn's own last call may be in it
	s.measured(20, "codex", 0.505, 120)
	s.measured(22, "codex", 0.50, 120)
	s.measured(24, "codex", 0.60, 420) // after a reset
	s.happened(25, event.TurnEnd{Peer: "codex"})
	s.measured(26, "codex", 0.70, 420)
	s.measured(40, "codex", 0.71, 420)
	rises := func(status int, want string, flags ...string) {
		t.Helper()
		s.observe(status, append([]string{"usage"}, flags...)...).has("unattributed.#.usedPercentDelta", want)
	}
	named := []string{"--account", "codex=work", "--codex-home", s.codexHome()}
	s.observe(0, append([]string{"usage"}, named...)...).has(
		"unattributed.#.[from,to,usedPercentDelta]", fmt.Sprintf("[[%q,%q,1],[%q,%q,5.5]]", s.at(26), s.at(40), s.at(10), s.at(20)), "quota.0.usedPercent", "71")
	rises(0, "[]")
	s.rollout(2, s.meta(2, "/"), s.prompted(21, "/", "gpt-5.5")) // and never ends
	rises(0, "[5.5]", named...)
	s.rollout(2, planted+"\n")
	rises(3, "[]", named...)
}

func TestWhatCannotBeTrustedIsSaid(t *testing.T) {
	s := newSite(t, "")
	for n, doubt := range []struct {
		tail, session, coverage string
	}{
		{`{"timestamp":`, `[["partial","partial-scan"]]`, `"partial-scan"`},
		{s.counted(5, 50, 42), `[["partial","incomplete-tokens"]]`, "null"},
		{s.counted(5, 29, 42), `[["unavailable","shape-mismatch"]]`, "null"},
		{s.completed(600), "[]", `"shape-mismatch"`},
		{
			s.codexRow(5, "event_msg", `"type":"item_completed","item":{"type":"CollabAgentToolCall","tool":"spawn_agent","receiver_thread_ids":[%q]}`, thread(99)),
			`[["available",null]]`, `"partial-scan"`,
		},
	} {
		s.launched("codex", "codex", s.rollout(n, s.oneTurn(n, s.Dir), doubt.tail))
		status := 3
		if doubt.coverage == "null" {
			status = 0
		}
		s.observe(status, "usage").has("sessions.#.[availability,reason]", doubt.session, "coverage.0.reason", doubt.coverage)
	}
}

func TestPastItsLimitUsageKeepsTheNewestSessionsAndSaysSo(t *testing.T) {
	s := newSite(t, "")
	for n := range usage.MaxSessions {
		s.rollout(n, s.meta(n, s.Dir))
	}
	s.appendTo(s.claudeHome()+"/projects/-work/one.jsonl", s.claudeTurn("one", 1))
	s.observe(3, "usage", "--codex-home", s.codexHome(), "--claude-home", s.claudeHome()).has(
		"sessions.#", "2000", "sessions.0.vendor", `"claude"`, "coverage.#.reason", `["oversize",null]`)
}

func TestSeatsThatShareTheKeyShareReferences(t *testing.T) {
	s := newSite(t, "")
	s.rollout(1, s.oneTurn(1, s.Dir))
	ref := func(flags ...string) string {
		return s.observe(0, append([]string{"usage", "--codex-home", s.codexHome()}, flags...)...).Get("sessions.0.sessionRef").Raw
	}
	first := ref()
	copied := s.appendTo(s.homes+"/copied.key", "\uFEFF", strings.ToUpper(strings.TrimSpace(s.Read(keyFile))), "\r\n")
	if again, shared, other := ref(), ref("--key", copied, "--project", t.TempDir()), ref("--key", s.homes+"/new.key"); again != first || shared != first || other == first {
		t.Errorf("%s became %s, %s with a copy of the key, and %s with another", first, again, shared, other)
	}
	s.check(os.Chmod(copied, 0o644))
	hubtest.Contains(t, s.observe(2, "usage", "--key", copied).Raw, "chmod 600")
	hubtest.Contains(t, s.observe(2, "usage", "--key", s.appendTo(s.homes+"/short.key", planted)).Raw, "64 hex digits")
}
