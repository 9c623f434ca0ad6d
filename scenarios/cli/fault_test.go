package cli_test

import (
	"net"
	"strings"
	"testing"

	"ahub/protocol/control"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

func withFailpoints(t *testing.T) *hubtest.Project {
	t.Helper()
	t.Parallel()
	return hubtest.New(t, hubtest.NoLimits).Up("--failpoints")
}

func TestFaultsAreSetListedAndCleared(t *testing.T) {
	p := withFailpoints(t)
	contains(t, p.Run("status"), "Failpoints are on")
	for _, point := range hubtest.JSON[[]control.Failpoint](p, "fault", "list") {
		equal(t, "the term of "+point.Name, point.Term, "")
		matches(t, p.Run("fault"), "^"+point.Name+` +- +\w`)
	}
	p.Run("fault", "set", "job/before", `2*off->12.5%return("full")->sleep("1s")`)
	p.Run("fault", "set", "job/after", "off")
	p.Run("fault", "set", "job/after", "1*return")
	matches(t, p.Run("fault", "list"), `^job/after +1\*return +fails the job`)
	contains(t, p.Run("fault", "list", "--json"), `"name": "job/after"`, `"term": "1*return"`)
	contains(t, p.Run("status"), "job/after is armed with 1*return", "ahub fault clear job/before")

	p.Run("fault", "clear", "job/before")
	p.Run("fault", "clear", "job/before")
	equal(t, "armed failpoints", len(p.Status().Armed), 1)
	p.Run("fault", "clear")
	lacks(t, p.Run("status"), "armed")
	contains(t, p.Run("logs"), "FAULT job/after is armed with 1*return", "FAULT every failpoint is cleared")
}

func TestBadFaultsAreRefusedWithAnExample(t *testing.T) {
	p := withFailpoints(t)
	p.Run("fault", "set", "job/after", "off")
	for _, term := range []string{
		"", "pause", "1*off->panic", "break", "print", "crash", "5*", "off->", "off(1)", "return(1", `return("x"`, "return(crash)",
		"return(007)", "1*return->off", "sleep", "sleep(-1)", "sleep(60001)", `sleep("2h")`, "sleep(1s)", "sleep(+5)",
	} {
		contains(t, p.Refused("fault", "set", "job/after", term), "is refused", "for example")
	}
	contains(t, p.Refused("fault", "set", "commit", "off"), `no failpoint "commit"`, "ahub fault set commit/before")
	contains(t, p.Refused("fault", "clear", "commit"), `no failpoint "commit"`)
	equal(t, "the term", p.Status().Armed[0].Term, "off")

	p.Connect("ann")
	p.Env = append(p.Env, "AGENTHUB_PEER_ID=ann")
	for _, command := range []string{"fault list", "fault set job/after off", "fault clear"} {
		contains(t, p.Refused(strings.Fields(command)...), "for the person at the console")
	}
	p.Env = append(p.Env, "AGENTHUB_PEER_ID=", "GO_FAILPOINTS=commit/before=pause")
	contains(t, p.Try("up", "--failpoints").Stderr, "read only when the hub starts")
	p.Stop()
	contains(t, p.Refused("up", "--failpoints"), "GO_FAILPOINTS", "would hang")
}

func TestOnlyTheFlagTurnsFailpointsOn(t *testing.T) {
	t.Parallel()
	// A process that tried to listen on this address would fail and exit.
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	p := hubtest.New(t, hubtest.NoLimits)
	p.Env = append(p.Env, `GO_FAILPOINTS=commit/before=return("crash")`, "GO_FAILPOINTS_HTTP="+taken.Addr().String())
	p.Up().Run("remember", "this is stored")
	for _, command := range []string{"fault list", "fault set job/after off", "fault clear", "up --failpoints"} {
		contains(t, p.Refused(strings.Fields(command)...), "without failpoints", "`ahub kill` and then `ahub up --failpoints`")
	}
	lacks(t, p.Run("status"), "Failpoints are on")
	p.Stop()
	p.Env = append(p.Env, "GO_FAILPOINTS=job/after=off")
	contains(t, p.Run("up", "--failpoints"), "Failpoints are on")
	equal(t, "the armed failpoint", p.Status().Armed[0].Name, "job/after")
}

func TestAFailingCommitIsClearedAndTheSendGoesThrough(t *testing.T) {
	p := withFailpoints(t)
	ann := p.Connect("ann")
	p.Run("fault", "set", "commit/before", `return("full")`)
	say := p.Start(p.Command("say", "@ann", "hello"))
	hubtest.Eventually(t, "status names the fault", func() bool { return strings.Contains(p.Status().StorageError, "injected fault") })
	p.Run("fault", "clear")
	equal(t, "the status of say", say.ExitStatus(), 0)
	equal(t, "messages", len(drain(ann)), 1)
}

func TestAHubWhoseHandlersAllPanicRecoversOnceCleared(t *testing.T) {
	p := withFailpoints(t)
	ann := p.Connect("ann")
	p.Run("fault", "set", "round/handler", "return(true)")
	contains(t, p.Refused("say", "@ann", "refused"), "injected fault at round/handler")
	p.Run("fault", "clear", "round/handler")
	p.Run("say", "@ann", "hello")
	equal(t, "messages", len(drain(ann)), 1)
}

func TestADelayEndsWhenItsTermIsClearedOrReplacedOrTheHubStops(t *testing.T) {
	for _, end := range []string{"fault clear", "fault set commit/after off", "kill"} {
		t.Run(end, func(t *testing.T) {
			p := withFailpoints(t)
			p.Run("fault", "set", "commit/after", "sleep(60000)")
			propose := p.Start(p.Command("task", "propose", "slow")) // it gives up long before the minute is over
			hubtest.Eventually(t, "the task is stored", func() bool { return len(p.Board()) == 1 })
			contains(t, p.Run("fault", "list"), "sleep(60000)")
			equal(t, "the output during the delay", propose.Output(), "")
			p.Run(strings.Fields(end)...)
			equal(t, "the status of propose", propose.ExitStatus(), 0)
		})
	}
}

func TestAWithheldDeliveryArrivesOnce(t *testing.T) {
	p := withFailpoints(t)
	ann := p.Connect("ann")
	p.Run("say", "@ann", "hello")
	p.Run("fault", "set", "handover/before", `1*return("lost")`)
	contains(t, ann.Call(tool.Inbox, nil), "hello")
	equal(t, "further messages", len(drain(ann)), 0)
	equal(t, "rows", len(p.Queue()), 2)
}
