package cohort

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const (
	retryWindow = 2 * time.Second
	maxRequests = 3
)

var askAgain = control.Errorf(control.CodeWait, "the task's cohort is changing; call done again")

// fence is a done that waits for a look at the files, with what was known when that was asked for.
type fence struct {
	msg.Intend
	id       string
	revision int
	running  []envelope.PeerID // the other owners that had not stopped
}

// intend records a member's done. Recording the last intent and choosing who integrates is this
// one call, so no revision has two.
func (a *Actor) intend(s *engine.Step, m msg.Intend) {
	c := &a.cohort
	member := c.Member(m.Task)
	switch {
	case member == nil || !c.Silent:
		a.rule(s, m, "", "")
		return
	case m.Checked:
		a.confirmCheck(s, m)
		return
	case a.fence != nil:
		s.Refuse(m.Call, askAgain)
		return
	}
	if !member.Intent {
		member.Intent, member.Stopped, a.changed = true, false, true
	}
	current := a.integration(m.Task)
	switch since := s.Now().Sub(current.AskedAt); {
	case m.By == envelope.User:
		for _, held := range a.end(s, "the console", func(held record.HeldNotice) bool { return held.Task == m.Task }) {
			s.Noticef("COHORT", "held from %s, whose task the console finished: %s", held.To, held.Body)
		}
		a.rule(s, m, "", "")
	case current.State == record.IntegrationUnresolved || !a.completes(member):
		a.rule(s, m, "", "")
	case current.State == record.IntegrationRequested && a.lastRequest != "" && since >= 0 && since < retryWindow:
		s.Send(msg.Task(m.Task), msg.Verdict{Intend: m, Event: record.TaskIntegrationRequested, Repeat: true, Text: a.lastRequest})
	default:
		a.end(s, "an integration request", func(held record.HeldNotice) bool { return held.Task == m.Task && held.Carried })
		seen := ""
		if c.Integration != nil && c.Integration.Task == m.Task {
			seen = c.Integration.Fact
		}
		a.look(s, m, member.Owner, seen)
	}
}

// integration returns what stands for a task in this revision, which may be nothing.
func (a *Actor) integration(task envelope.TaskID) record.Integration {
	if i := a.cohort.Integration; i != nil && i.Task == task && i.Revision == a.cohort.Revision {
		return *i
	}
	return record.Integration{Task: task, Revision: a.cohort.Revision}
}

// completes reports whether member is the one to integrate: all have an intent, somebody else's is
// among them, and no other member has been chosen for this revision.
func (a *Actor) completes(member *record.Member) bool {
	c := &a.cohort
	if i := c.Integration; i != nil && i.Revision == c.Revision && i.Task != member.Task {
		return false
	}
	return len(c.Owners()) > 1 && !slices.ContainsFunc(c.Members, func(m record.Member) bool { return !m.Intent })
}

func (a *Actor) rule(s *engine.Step, m msg.Intend, what record.TaskEvent, text string) {
	s.Send(msg.Task(m.Task), msg.Verdict{Intend: m, Event: what, Text: text})
}

// confirmCheck lets the integrating member's check count only for the target that it confirmed.
func (a *Actor) confirmCheck(s *engine.Step, m msg.Intend) {
	if a.integration(m.Task).State == record.Integrated && a.fence == nil {
		a.look(s, m, "", "")
	} else {
		a.rule(s, m, "", "")
	}
}

func (a *Actor) look(s *engine.Step, m msg.Intend, peer envelope.PeerID, seen string) {
	c := &a.cohort
	a.fence = &fence{Intend: m, id: s.NewID(), revision: c.Revision}
	var paths []string
	for _, member := range c.Members {
		paths = slices.Concat(paths, member.Work.Paths, member.Work.Edited, member.Wrote)
		if member.Owner != peer && !member.Stopped && !slices.Contains(a.fence.running, member.Owner) {
			a.fence.running = append(a.fence.running, member.Owner)
		}
	}
	slices.Sort(paths)
	s.Send(msg.Facts, msg.AskTarget{Cohort: c.ID, ID: a.fence.id, Paths: slices.Compact(paths), Owner: c.Member(m.Task).Owner, Peer: peer, Seen: seen})
}

// target decides a done once the files have been looked at. Anything may have happened meanwhile.
func (a *Actor) target(s *engine.Step, now msg.Target) {
	c, f := &a.cohort, a.fence
	if f == nil || f.id != now.ID {
		return
	}
	a.fence = nil
	if c.Revision != f.revision {
		s.Mark(msg.MarkRevisedDuringFence)
		a.intend(s, f.Intend)
		return
	}
	i := a.integration(f.Task)
	same := now.Hash != "" && now.Hash == i.Target
	c.Integration, a.changed = &i, true
	switch {
	case f.Checked && same:
		a.rule(s, f.Intend, "", "")
	case f.Checked:
		s.Mark(msg.MarkCheckOutdated)
		i.State, i.Target = record.IntegrationRequested, ""
		a.rule(s, f.Intend, record.TaskCheckLate, "the cohort's files changed while it ran")
	case i.Requests > 0 && same && now.FactID == "" && len(f.running) == 0:
		s.Mark(msg.MarkIntegrated)
		i.State = record.Integrated
		a.rule(s, f.Intend, record.TaskIntegrated, "")
	case i.Requests == maxRequests:
		s.Mark(msg.MarkUnresolved)
		i.State = record.IntegrationUnresolved
		a.rule(s, f.Intend, record.TaskIntegrationUnresolved, fmt.Sprintf("Integration is unresolved after %d requests: %s.", maxRequests, f.obstacle(same)))
	default:
		i.Requests++
		i.State, i.AskedAt, i.Target, i.Fact = record.IntegrationRequested, s.Now(), now.Hash, now.FactID
		a.lastRequest = a.request(f, i.Requests, same, now.Facts)
		a.rule(s, f.Intend, record.TaskIntegrationRequested, a.lastRequest)
	}
}

func (f *fence) obstacle(same bool) string {
	switch {
	case len(f.running) > 0:
		return envelope.JoinPeers(f.running) + " may still be changing files"
	case !same:
		return "the files changed after the last request"
	default:
		return "there were changes that you had not been shown"
	}
}

// request words an integration request. It tells of all that is held for the task.
func (a *Actor) request(f *fence, n int, same bool, facts string) string {
	c := &a.cohort
	lines := []string{fmt.Sprintf("Not done yet: integration requested (%d of %d). You finish last among overlapping tasks.", n, maxRequests)}
	if n > 1 || len(f.running) > 0 {
		lines = append(lines, "Mind that "+f.obstacle(same)+".")
	}
	for _, m := range c.Members {
		if m.Task != f.Task {
			lines = append(lines, envelope.Clip(envelope.OneLine(fmt.Sprintf("- task #%d (%s): files %s; signatures %s; summary %q", m.Task, m.Owner,
				listed(slices.Concat(m.Work.Paths, m.Work.Edited)), listed(slices.Clone(m.Work.Signatures)), m.Work.Summary)), 1200))
		}
	}
	for i := range c.Held {
		c.Held[i].Carried = c.Held[i].Carried || c.Held[i].Task == f.Task
	}
	if facts != "" {
		lines = append(lines, facts)
	}
	return strings.Join(append(lines, fmt.Sprintf("Next: check that your work and theirs fit together, and fix what does not. "+
		"Then call hub_task_done with id %d again; a call within %v counts as a retry of this one.", f.Task, retryWindow)), "\n")
}

func listed(names []string) string {
	slices.Sort(names)
	return cmp.Or(envelope.Clip(strings.Join(slices.Compact(names), ", "), 400), "none")
}
