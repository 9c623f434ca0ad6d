package local_test

import (
	"strings"
	"testing"

	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

// The canary matches no pattern, so only the task's being PII keeps it in.
const canary, residentNumber = "zq7canary", "900101-1234567"

func TestTaskIsFinishedWithAnApproval(t *testing.T) {
	r := newRig(t, "")
	r.Run("local", "--model", "asked-for")
	script := r.model.Script("task",
		use(tool.TaskAccept, args{"id": 1}),
		use("write", args{"path": "refused.txt", "content": "no"}),
		use("write", args{"path": "src/hello.txt", "content": "hello\nworld\n"}),
		use(tool.TaskDone, args{"id": 1, "summary": "greeted"}),
		say("all done"))
	r.Run("task", "propose", "Greet", "--owner", "local", "--detail", script)
	r.Run("permit", r.approval().ID, "deny")
	asked := r.approval()
	contains(t, asked.Payload, "src/hello.txt", "hello\nworld\n")
	r.Run("permit", asked.ID, "allow")
	r.awaitOutput("greeted", "task", "show", "1")
	r.awaitIdle()

	contains(t, r.Read("src/hello.txt"), "hello\nworld\n")
	lacks(t, r.Wait(r.Program("ls")).Stdout, "refused.txt")
	events := r.Run("export")
	contains(t, events, `"source":"local"`, `"requestedModel":"asked-for"`)
	lacks(t, events, "cacheReadTokens")
	if reported, made := strings.Count(events, `"type":"usage"`), len(r.model.Requests()); reported != made {
		t.Errorf("%d usage events for %d requests", reported, made)
	}
}

func TestPIITurnLeavesNothingBehind(t *testing.T) {
	r := newRig(t, "")
	r.Run("local", "--unattended")
	r.play("before")
	script := r.model.Script("pii",
		use(tool.TaskAccept, args{"id": 1}),
		use("bash", args{"command": "echo " + canary + " > $TMPDIR/kept"}),
		use(tool.Remember, args{"text": canary}),
		use(tool.TaskDone, args{"id": 1, "summary": "fixed " + canary}),
		say("the answer is "+canary))
	r.Run("task", "propose", "Fix "+canary, "--detail", residentNumber+" "+script)
	lacks(t, r.request(canary).Body, "finished before")
	r.awaitOutput("the answer is "+canary, "task", "show", "1")

	results := r.play("after", use(tool.TaskList, nil), use("bash", args{"command": "cat $TMPDIR/kept"}))
	contains(t, results[0], "[pii]")
	requests := r.model.Requests()
	last := requests[len(requests)-1].Body
	contains(t, last, "finished before")
	lacks(t, last+r.Run("logs")+r.Run("export")+r.Run("queue", "list", "--json")+r.Read(".agenthub/state/peer-local.log"), canary, residentNumber)
}

func TestEditIsCheckedAgainAfterItsApproval(t *testing.T) {
	r := newRig(t, "")
	r.Write("a.txt", "one\ntwo\n")
	r.Run("local")
	marker := r.begin("edits", use("edit", args{"path": "a.txt", "old": "one", "new": "ONE"}), use("edit", args{"path": "a.txt", "old": "two", "new": "TWO"}))
	asked := r.approval()
	contains(t, asked.Payload, "-one\n+ONE")
	r.Write("a.txt", "one\ntwo\nthree\n")
	r.Run("permit", asked.ID, "allow")
	asked = r.approval()
	contains(t, r.Read("a.txt"), "ONE\ntwo\nthree\n")
	r.Write("a.txt", "two\ntwo\n")
	r.Run("permit", asked.ID, "allow")
	contains(t, r.results(marker, 2)[1], "has changed", "more than once")
	contains(t, r.Read("a.txt"), "two\ntwo\n")
}

func TestMailJoinsATurnThatOutlastsTheHub(t *testing.T) {
	r := newRig(t, "")
	r.Write("a.txt", "one\n")
	r.Run("local")
	thinking, read := make(chan struct{}), use("read", args{"path": "a.txt"})
	read.Hold = thinking
	marker := r.begin("long", read)
	r.request(marker)
	r.Crash()
	r.Up()
	hubtest.Eventually(t, "the hub knows of the turn again", func() bool { return r.Peer("local").Turn != "" })
	r.Run("say", "@local", "mind the gap")
	close(thinking)
	contains(t, r.results(marker, 1)[0], `1\tone`, "mind the gap")
	contains(t, r.Run("logs"), "finished long")
	if rows := r.Queue("--open"); len(rows) > 0 {
		t.Errorf("still open: %+v", rows)
	}
}

func TestProbeVerifiesTheContextPath(t *testing.T) {
	r := newRig(t, `"coordination": "turn-free",`)
	r.Run("local")
	hubtest.Eventually(t, "the path is verified", func() bool { return r.Peer("local").ContextPath == "result" })
}

func TestFullHistoryBringsTheBriefingAgain(t *testing.T) {
	r := newRig(t, "")
	r.Write("big.txt", strings.Repeat("a line of some length\n", 2000))
	r.Run("local")
	read := use("read", args{"path": "big.txt"})
	contains(t, r.play("big", read, read, read, read)[0], "more lines; go on at offset")
	r.play("next")
	next := r.request("PLAY:next")
	lacks(t, next.Body, "a line of some length")
	contains(t, next.News(), "You share this checkout")
}

func TestLimitsEndATurnWithTheirOwnReasons(t *testing.T) {
	list := use(tool.TaskList, nil)
	for name, c := range map[string]struct {
		config, limits, reason string
		second                 mockmodel.Step
	}{
		"budget":   {limits: `{"model_calls": 2}`, second: list, reason: "execution budget"},
		"step cap": {config: `"local": {"max_steps": 2},`, second: list, reason: "max_steps"},
		"quota":    {second: mockmodel.Fail(429, "rate_limit", "slow down"), reason: "quota"},
		"failure":  {second: mockmodel.Fail(500, "server", "it broke"), reason: "it broke"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.config)
			r.Run("local")
			if c.limits != "" {
				r.Write("budget.json", `{"id": "b", "kind": "run", "peers": ["local"], "limits": `+c.limits+`}`)
				r.Run("budget", "execution", "configure", "budget.json")
			}
			r.begin("limited", list, c.second, list)
			row := r.awaitReview()
			contains(t, row.Reason, c.reason)
			if made := len(r.model.Requests()); made != 2 || row.State != record.NeedsReview {
				t.Errorf("%d requests, and the delivery is %s", made, row.State)
			}
		})
	}
}

func TestNobodyIsAskedForWhatTheBudgetRefuses(t *testing.T) {
	r := newRig(t, "")
	r.Run("local")
	r.Write("budget.json", `{"id": "b", "kind": "run", "peers": ["local"], "limits": {"tool_calls": 1}}`)
	r.Run("budget", "execution", "configure", "budget.json")
	write := func(path string) mockmodel.Step { return use("write", args{"path": path, "content": "x"}) }
	r.begin("spend", write("denied.txt"), write("paid.txt"), write("unpaid.txt"))
	r.Run("permit", r.approval().ID, "deny")
	r.Run("permit", r.approval().ID, "allow")
	contains(t, r.awaitReview().Reason, "exhausted: tool_calls") // a third approval would keep the turn open
	r.wantOutput("ls *.txt", "paid.txt\n")
}

func TestFailureOfAPIITurnIsLoggedWithoutTheTask(t *testing.T) {
	for cause, steps := range map[string][]mockmodel.Step{
		"reports an error (HTTP 500)":    {use(tool.TaskList, nil), mockmodel.Fail(500, "server", canary)},
		"refuses the request (HTTP 400)": {mockmodel.Fail(400, "invalid_request_error", canary)},
	} {
		t.Run(cause, func(t *testing.T) {
			r := newRig(t, "")
			r.Run("local")
			r.Run("task", "propose", "Fix "+canary, "--detail", residentNumber+" "+r.model.Script("pii", steps...))
			const log = ".agenthub/state/peer-local.log"
			hubtest.Eventually(t, "the cause is logged", func() bool { return strings.Contains(r.Read(log), cause) })
			lacks(t, r.Read(log)+r.Run("logs"), canary, residentNumber)
		})
	}
}

func TestMissingSettingsAreNamed(t *testing.T) {
	p := hubtest.New(t, "")
	contains(t, p.Refused("local"), "endpoint.urls", "endpoint.model")
	for settings, named := range map[string]string{
		`"urls": ["http://127.0.0.1/v1"]`:                                       "endpoint.model",
		`"urls": ["localhost:11434"], "model": "m"`:                             "endpoint.urls",
		`"urls": ["http://127.0.0.1/v1"], "model": "m", "api_key_file": "gone"`: "endpoint.api_key_file",
	} {
		p.Write(".agenthub/config.local.json", `{"endpoint": {`+settings+`}}`)
		contains(t, p.Refused("local"), named)
	}
}
