package observe_test

import (
	"bufio"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/mem"

	"ahub/protocol/cockpit"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/shape"
	"ahub/scenarios/hubtest"
)

// attach holds a peer of a kind until the test ends, and returns the hub's reply to an op of its own.
func (s *site) attach(peer, kind string) (send func(op string) string) {
	s.t.Helper()
	conn, err := (&hubtest.Daemon{Project: s.Project}).Dial()
	s.check(err)
	s.t.Cleanup(func() { _ = conn.Close() })
	replies := bufio.NewReader(conn)
	call := func(op, args string) string {
		_, err := fmt.Fprintf(conn, `{"n":1,"op":%q,"args":%s}`+"\n", op, args)
		s.check(err)
		reply, err := replies.ReadString('\n')
		s.check(err)
		return reply
	}
	hello, err := codec.Marshal(control.Hello{Version: control.Version, Role: control.RolePeer, Peer: envelope.PeerID(peer), Kind: record.PeerKind(kind), Process: peer})
	s.check(err)
	call("hello", string(hello))
	return func(op string) string { return call(op, "{}") }
}

// dispatch returns why a cockpit's dispatch is refused, or "".
func (s *site) dispatch(item int, lane string) string {
	s.t.Helper()
	var access control.UIAccess
	s.check(codec.Unmarshal([]byte(s.Run("ui", "--token")), &access))
	client, err := cockpit.NewClient(cockpit.TokenEndpoint(access.Origin, access.Token))
	s.check(err)
	answer, err := client.Dispatch(s.t.Context(), cockpit.DispatchCommand{Item: item, Lane: lane, Prompt: planted, IdempotencyKey: fmt.Sprint(item, lane)})
	if s.check(err); answer.Accepted {
		return ""
	}
	return answer.Reason
}

const (
	obstacles = "transportAvailability.transports.#.reason"
	refusals  = "admissions.#.[item,regime,state,reason]"
)

func TestWithoutAHubOnlyTheHostIsRead(t *testing.T) {
	document := newSite(t, "").observe(3, "governance", "--host", "attic").has(
		"sources.[usage.reason,admissions.reason,capacity.status]", `["request-failed","log-unreadable","read"]`, "transportAvailability", "null",
		"state.regimes.2.hosts.0.[host,vramTotalBytes]", `["attic",null]`)
	memory, err := mem.VirtualMemory()
	if host := document.Get("state.regimes.2.hosts.0"); err != nil || host.Get("ramTotalBytes").Uint() != memory.Total || host.Get("ramUsedBytes").Uint() == 0 {
		t.Errorf("%s on a host with %v, %v", host, memory, err)
	}
}

func TestGovernanceFollowsQuotasPeersAndDispatches(t *testing.T) {
	s := newSite(t, `{"budget": {"checkpoint_timeout_s": 1}}`)
	s.Up()
	s.observe(0, "governance").has("sources.usage.status", `"not-configured"`, "sources.admissions.empty", "true",
		obstacles, `["no-capacity","no-capacity","no-capacity"]`)

	s.Run("task", "propose", planted)
	s.Run("task", "propose", "second")
	hubtest.Contains(t, s.dispatch(1, "implement")+s.dispatch(2, "nonsense"), "no-peerlane-unknown")
	s.observe(0, "governance").has(refusals, `[[1,"capacity","throttle","no-peer"]]`)

	send := s.attach("abe", "codex")
	hubtest.Contains(t, send("show_admission"), string(control.CodeForbidden))
	s.Run("budget", "set", "abe", "42%", "--resets-in", "10m")
	s.Run("budget", "set", "abe", "10%", "--window", "week")
	if reason := s.dispatch(1, "implement"); reason != "" {
		t.Fatal(reason)
	}
	reading := hubtest.JSON[control.Budgets](s.Project, "budget").Quotas[0].Readings[0]
	s.observe(0, "governance").has(refusals, "[]", obstacles, `["no-capacity",null,"no-capacity"]`,
		"sources.usage.[observedAt,validUntil]", fmt.Sprintf("[%q,%q]", shape.InstantOf(reading.At.Time()), shape.InstantOf(reading.ResetsAt.Time())),
		"state.regimes.0.accounts.#.[seam,account,state,windows.#.[label,usedPercent,binding]]", `[["codex","abe","allow",[["5h",42,true],["week",10,false]]]]`)

	s.attach("ada", "claude")
	s.Run("budget", "set", "abe", "99%", "--window", "week")
	s.Run("budget", "set", "ada", "100%")
	hubtest.Eventually(t, "both are paused", func() bool { return s.Peer("abe").QuotaPaused && s.Peer("ada").QuotaPaused })
	hubtest.Contains(t, s.dispatch(2, "implement"), "quota-paused")
	s.observe(0, "governance").has(refusals, `[[2,"subscription","pause","quota-paused"]]`, "state.regimes.0.state", `"pause"`,
		obstacles, `["5h-ceiling","weekly-ceiling","no-capacity"]`)
}

func TestAStaleReadingIsDiscardedAndAPauseOutlastsIt(t *testing.T) {
	s := newSite(t, `{"budget": {"stale_min": 0.01, "checkpoint_timeout_s": 1}}`)
	s.Up()
	s.attach("abe", "codex")
	s.attach("ada", "claude")
	goStale := func(peer, used string) {
		s.Run("budget", "set", peer, used)
		hubtest.Eventually(t, "the readings are stale", func() bool {
			return !slices.ContainsFunc(hubtest.JSON[control.Budgets](s.Project, "budget").Quotas, func(q control.QuotaStatus) bool {
				return !time.Now().After(q.Readings[0].StaleAt.Add(time.Millisecond).Time()) || q.State == control.QuotaCheckpointing
			})
		})
	}
	goStale("abe", "42%")
	s.observe(3, "governance").has("sources.usage", `{"status":"discarded","reason":"stale-source"}`, obstacles, `[null,null,"no-capacity"]`)
	goStale("ada", "100%")
	s.observe(3, "governance").has("state.regimes.0.accounts.#.[account,state,windows]", `[["ada","pause",[]]]`, "state.regimes.0.note", `"not read: the quota of abe"`)
}
