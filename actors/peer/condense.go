package peer

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const (
	condenseLimit   = 8 * time.Second
	condenserRest   = 5 * time.Minute
	maxSummaryChars = 1500
)

// condenser is the state of summing up a batch with a model. Nothing leaves the queue meanwhile,
// so the batch is chosen again afterwards and a restart loses only the summary.
type condenser struct {
	job     string   // the id of the running job
	covers  []string // the messages that the job or the summary is about
	summary string
	resting bool
}

func (c *condenser) running() bool { return c.job != "" }

func condensable(m envelope.Envelope) bool {
	return !m.From.Reserved() && m.Priority != envelope.Important && (m.Kind == envelope.KindChat || m.Kind == envelope.KindStatus)
}

// condense starts a job for rows if they are worth one, and reports whether it did.
func (a *Actor) condense(s *engine.Step, route record.Route, rows []*entry) bool {
	c := &a.condenser
	agentWaits := route != record.RoutePrompt && route != record.RouteWake && route != record.RouteChannel
	if !a.settings.Condenser || agentWaits || c.resting || c.summary != "" || len(a.queue.important) > 0 || rows[0].alone() {
		return false
	}
	var job msg.Condense
	var covers []string
	chars := 0
	for _, row := range rows {
		if m := row.messages[0]; condensable(m) {
			job.Messages, covers = append(job.Messages, m), append(covers, m.ID)
			chars += utf8.RuneCountInString(m.Body)
		}
	}
	if len(covers) <= a.settings.Inference.DigestMinItems && chars <= a.settings.Inference.DigestMinChars {
		return false
	}
	job.ID = s.NewID()
	c.job, c.covers = job.ID, covers
	s.Start(job)
	s.After(condenseLimit, job.Failed("it took too long"))
	return true
}

func (a *Actor) condensed(s *engine.Step, m msg.Condensed) {
	c := &a.condenser
	if m.ID != c.job {
		return
	}
	c.job, c.summary = "", envelope.Clip(strings.TrimSpace(m.Summary), maxSummaryChars)
	if c.summary == "" {
		c.resting = true
		s.After(condenserRest, msg.CondenserRested{})
		s.Mark(msg.MarkNoSummary)
		s.Logf("DIGEST", "no summary for %s, so the originals go out: %s", a.peer.ID, m.Failure)
	}
}

// use returns the summary if it stands for exactly the condensable messages of e, and drops it.
func (c *condenser) use(e *entry) string {
	summary, covers := c.summary, c.covers
	*c = condenser{resting: c.resting}
	if summary == "" || slices.ContainsFunc(e.Items, func(item record.Item) bool { return item.Important }) {
		return ""
	}
	var present []string
	for _, m := range e.messages {
		if condensable(m) {
			present = append(present, m.ID)
		}
	}
	if !slices.Equal(present, covers) {
		return ""
	}
	return summary
}

// shownMessages returns what the agent sees of e: its messages, or a digest and the rest of them.
func shownMessages(e *entry) []envelope.Envelope {
	if e.HandOver.Digest == "" {
		return e.messages
	}
	var covered, shown []envelope.Envelope
	body := e.HandOver.Digest + "\nIt sums up:"
	for _, m := range e.messages {
		if condensable(m) {
			covered = append(covered, m)
			body += fmt.Sprintf("\n- %s, id %s", m.From, m.ID)
		} else {
			shown = append(shown, m)
		}
	}
	parent := parentOf(covered)
	return append(shown, envelope.Envelope{
		ID: parent.ID, Trace: parent.Trace, Hop: parent.Hop, From: envelope.Digest,
		Kind: envelope.KindStatus, Priority: envelope.Status, Body: body, SentAt: e.CreatedAt,
	})
}
