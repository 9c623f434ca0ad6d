package local_test

import (
	"fmt"
	"strings"
	"testing"

	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
	"ahub/scenarios/mockmodel"
)

func TestManyMessagesBecomeADigestOrGoAsTheyAre(t *testing.T) {
	for want, answer := range map[string]mockmodel.Step{"ann counted to six": say("ann counted to six"), "number 5": mockmodel.Fail(500, "server", "")} {
		r := newRig(t, "")
		r.Run("local")
		r.Run("pause", "local")
		ann := r.Connect("ann")
		ann.Call(tool.Send, args{"to": "local", "text": r.model.Script("digest", answer)})
		for n := 1; n <= 5; n++ {
			ann.Call(tool.Send, args{"to": "local", "text": fmt.Sprint("number ", n)})
		}
		r.Run("resume", "local")
		if originals := r.request(want).Contains("number 1"); originals != (answer.Failure != nil) {
			t.Errorf("with %q, whether the originals went: %t", want, originals)
		}
	}
}

func TestTriagePicksTheClass(t *testing.T) {
	r := newRig(t, "")
	r.Up()
	r.Run("task", "propose", "Cover the parser", "--detail", r.model.Script("triage", say("<think>hm</think>\ntest")))
	hubtest.Eventually(t, "the task has its class", func() bool { return r.Board()[0].Class == record.ClassTest })
}

func TestAskKeepsOnlyAnAnswerThatCitesItsEvidence(t *testing.T) {
	r := newRig(t, `"inference": {"triage": false},`)
	r.Up()
	r.Run("remember", "Dates are stored in UTC")
	r.Run("task", "propose", "Fix "+canary, "--detail", residentNumber)
	lastRequest := func() string { return r.model.Requests()[len(r.model.Requests())-1].Body }

	cited := r.model.Script("cited", say("In \x1b[2JUTC [note:1]."))
	contains(t, r.Run("ask", "Which zone are dates in?", cited), `In \x1b[2JUTC [note:1].`, "[note:1] finding by user")
	contains(t, lastRequest(), canary)
	r.Run("ask", "--remember", "Which zone are dates in?", cited)
	lacks(t, lastRequest(), canary, residentNumber)
	contains(t, r.Run("recall", "zone"), "UTC [note:1]")

	r.model.Forget("cited")
	for why, answer := range map[string]string{"cites no evidence": "Invented.", "cites task:99": "Invented [note:1] [task:99]."} {
		asked := r.Try("ask", "dates", r.model.Script(fmt.Sprint("bad", len(answer)), say(answer)))
		contains(t, asked.Stderr, why)
		contains(t, asked.Stdout, "Dates are stored in UTC")
		lacks(t, asked.Stdout, "Invented")
	}
}

func TestAskKeepsPIIFromAnEndpointOffThePremises(t *testing.T) {
	r := newRig(t, "")
	r.configure("", strings.Replace(r.model.URL, "127.0.0.1", "0.0.0.0", 1)) // the mock, by an address that is not loopback
	r.Up()
	r.Run("task", "propose", "Fix "+canary, "--detail", residentNumber)
	r.Run("say", "[FYI] call", residentNumber)
	r.Run("ask", "What is to fix?")
	contains(t, r.Try("ask", "Who is", residentNumber).Stderr, "PII pattern")
	var sent strings.Builder
	for _, request := range r.model.Requests() {
		sent.WriteString(request.Body)
	}
	contains(t, sent.String(), "[task:1]")
	lacks(t, sent.String(), canary, residentNumber)
}

func TestAskWithoutAnEndpointShowsTheEvidence(t *testing.T) {
	p := hubtest.New(t, "").Up()
	p.Run("remember", "Dates are stored in UTC")
	contains(t, p.Run("ask", "dates"), "[note:1]", "Dates are stored in UTC")
	contains(t, p.Refused("ask", "--remember", "dates"), "endpoint.urls", "no answer to remember")
}

func TestAskNamesAnEndpointThatIsDown(t *testing.T) {
	r := newRig(t, "")
	r.Up()
	r.Run("remember", "Dates are stored in UTC")
	r.model.Close()
	asked := r.Try("ask", "dates")
	contains(t, asked.Stderr, "is down", "connection refused")
	contains(t, asked.Stdout, "[note:1]")
}
