package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/tool"
)

// agent is a simulated model. It outlives its sessions, as the person who restarts it remembers
// what it was doing.
type agent struct {
	Cast
	world      *World
	session    *session // nil while it is not running
	ended      []string // its earlier sessions
	chores     []chore
	memory     memory
	coverage   coverage
	diary      diary
	negotiated []string // the overlaps that it has written about
	bytesRead  int      // of the hub's text
	// earlier is the newest delivery that it saw, which a ghost of its session reports on.
	earlier *control.Delivery
}

// chore is one hub tool call that an agent means to make.
type chore func(tools *link, done func())

// client is the program around a model, with its own way to get mail and run turns.
type client interface {
	// prompt is a person typing, so that the agent does its chores.
	prompt()
	// quit ends the program in good order.
	quit()
	busy() bool
}

// session is one run of an agent's program.
type session struct {
	*agent
	client  client
	holder  *link // holds the peer
	tools   *link // the MCP server; the holder itself for a pull peer
	over    bool
	working bool     // a chore of a turn that was cancelled may still be running
	unread  []string // inbox deliveries that the next tool call proves handled
}

func newAgent(w *World, cast Cast) *agent { return &agent{Cast: cast, world: w} }

func (a *agent) launch() {
	if a.session != nil {
		return
	}
	s := &session{agent: a}
	a.session, a.coverage = s, coverage{since: map[string]int{}}
	s.holder = a.world.newLink(control.Hello{Role: control.RolePeer, Peer: a.ID, Kind: a.Kind, WorkTree: a.workTree(), Headless: a.Headless || a.hubRun(), OnPremises: true})
	s.tools = s.holder
	if a.Kind != record.KindMCP && !a.Kind.Worker() {
		s.tools = a.world.newLink(control.Hello{Role: control.RoleTools, Peer: a.ID, Session: s.holder.hello.Process})
	}
	switch a.Kind {
	case record.KindClaude:
		s.client = startClaude(s)
	case record.KindCodex:
		s.client = startCodex(s)
	case record.KindMCP:
		s.client = startPuller(s)
	default:
		s.client = startWorker(s)
	}
}

// end kills the session's processes.
func (s *session) end() {
	if s.over {
		return
	}
	s.over, s.session, s.ended = true, nil, append(s.ended, s.holder.hello.Process)
	s.holder.end()
	s.tools.end()
}

// leave ends the session once its reports are in.
func (s *session) leave() {
	s.holder.flush(func() { ask(s.holder, control.Leave{}, func(control.Done, *control.Error) { s.end() }) })
}

// after is the clock's, for as long as the session lives.
func (s *session) after(d time.Duration, do func()) {
	s.world.after(d, func() {
		if !s.over {
			do()
		}
	})
}

// think returns how long a model call or a tool takes this agent.
func (a *agent) think() time.Duration {
	return a.world.upTo(time.Duration(a.PaceMs) * time.Millisecond)
}

// work does the first chore, if there is one. A chore that a dying session cut short is done again.
func (s *session) work(then func()) {
	if len(s.chores) == 0 || s.working {
		then()
		return
	}
	s.working = true
	s.confirmInbox()
	s.chores[0](s.tools, func() {
		s.chores, s.working = s.chores[1:], false
		then()
	})
}

func (s *session) confirmInbox() {
	for _, id := range s.unread {
		s.tools.report(control.Receipt{Delivery: id, Outcome: control.Finished})
	}
	s.unread = nil
}

// inbox is a call of hub_inbox.
func (s *session) inbox(waitMs int64, then func()) {
	s.confirmInbox()
	s.tools.take(control.Take{Route: record.RouteInbox, WaitMs: waitMs}, func(taken control.Taken) {
		switch d := taken.Delivery; {
		case d == nil:
		case s.world.mishap(): // the client cancelled the call just then
			s.tools.report(control.Receipt{Delivery: d.ID, Outcome: control.Unsent})
		default:
			s.read(d)
			s.tools.report(control.Receipt{Delivery: d.ID, Outcome: control.Received})
			s.unread = append(s.unread, d.ID)
		}
		then()
	})
}

// read is the model seeing a delivery. It goes by the text alone.
func (a *agent) read(d *control.Delivery) {
	if a.earlier = d; a.world.mishap() {
		a.meddle()
	}
	a.bytesRead += len(d.Text)
	for _, m := range a.world.witness.saw(a.ID, d) {
		switch {
		case m.from == envelope.Hub && strings.Contains(m.body, tool.Checkpoint):
			a.checkpoint()
		case m.task != 0:
			a.negotiate(m.body)
			a.takeOn(m.task)
		case a.mustAnswer(m) || !m.from.Reserved() && a.world.chance(a.Chattiness):
			a.say(control.Send{ReplyTo: m.id})
		}
	}
}

func (a *agent) say(send control.Send) {
	marker := send.Text
	a.chores = append(a.chores, func(tools *link, done func()) {
		send.Text = marker + a.world.witness.newToken()
		ask(tools, send, func(sent control.Sent, refusal *control.Error) {
			if refusal == nil {
				a.world.witness.acknowledged(sent)
			}
			done()
		})
	})
}

// takeOn plans to look at a task, and to make the next move if that is this agent's.
func (a *agent) takeOn(id envelope.TaskID) {
	a.chores = append(a.chores, func(tools *link, done func()) {
		ask(tools, control.ShowTask{Task: id}, func(task control.Task, _ *control.Error) {
			move := a.nextMove(task)
			if move == nil {
				done()
				return
			}
			// By the time the move arrives, the task may have changed hands.
			ask(tools, move, func(result control.TaskResult, refusal *control.Error) {
				a.readFact(result.Text)
				a.negotiate(result.Text)
				if refusal == nil && result.Owner == a.ID && result.State.Open() {
					a.takeOn(id)
				}
				done()
			})
		})
	})
}

func (a *agent) nextMove(task control.Task) control.For[control.TaskResult] {
	w := a.world
	switch {
	case a.tooSoon(task):
		return nil
	case task.State == record.InReview && task.Reviewer == a.ID:
		if w.chance(0.3) && !a.Willing {
			return control.Review{Task: task.ID, Verdict: string(record.ChangesRequested), Note: "not yet"}
		}
		return control.Review{Task: task.ID, Verdict: string(record.Approved)}
	case task.Checking && task.Owner == a.ID && w.chance(0.1) && !w.steady: // it has second thoughts
		return a.acceptance(task.ID)
	case !task.State.Open() || task.Owner != a.ID || task.Checking:
		return nil
	case w.chance(0.1) && !a.Willing:
		return control.Decline{Task: task.ID, Reason: "not for me"}
	case task.State == record.Proposed && (a.Lengths[working] != nil || w.chance(0.8)):
		return a.acceptance(task.ID)
	default:
		return control.Finish{Task: task.ID, Summary: oneOf(w.random, "finished", "finished", "for "+piiText)}
	}
}

func (a *agent) acceptance(task envelope.TaskID) control.Accept {
	return control.Accept{Task: task, Plan: record.Plan{Paths: []string{oneOf(a.world.random, claims...)}}}
}

// meddle plans to approve work that is another peer's to review.
func (a *agent) meddle() {
	a.chores = append(a.chores, func(tools *link, done func()) {
		ask(tools, control.ListTasks{State: record.InReview}, func(board control.Tasks, _ *control.Error) {
			at := slices.IndexFunc(board.Tasks, func(task control.Task) bool { return task.Reviewer != a.ID })
			if at < 0 {
				done()
				return
			}
			ask(tools, control.Review{Task: board.Tasks[at].ID, Verdict: string(record.Approved)}, func(control.TaskResult, *control.Error) { done() })
		})
	})
}

func (a *agent) remember() {
	a.chores = append(a.chores, func(tools *link, done func()) {
		note := control.Remember{Text: oneOf(a.world.random, "mind the token in src", "about "+piiText)}
		ask(tools, note, func(control.Remembered, *control.Error) { done() })
	})
}

func (a *agent) propose(owner envelope.PeerID) {
	a.chores = append(a.chores, func(tools *link, done func()) {
		ask(tools, control.Propose{Title: a.world.witness.newToken(), Owner: owner}, func(control.TaskResult, *control.Error) {
			// A claim comes with no offer, and an earlier try of this one may have died unanswered.
			ask(tools, control.ListTasks{State: record.InProgress}, func(board control.Tasks, _ *control.Error) {
				for _, task := range board.Tasks {
					if task.Owner == a.ID && owner == a.ID {
						a.takeOn(task.ID)
					}
				}
				done()
			})
		})
	})
}

// sighting is one message as a model finds it in a delivery.
type sighting struct {
	id   string
	from envelope.PeerID
	body string
	task envelope.TaskID
}

// sightings reads the frames of a delivery. A digest stands for the messages that it lists.
func sightings(text string) (found []sighting) {
	for _, frame := range strings.Split(text, "\n\n[agent-hub message from \"")[1:] {
		header, body, _ := strings.Cut(frame, "]\n")
		body, _, _ = strings.Cut(body, "\n\n[agent-hub note]")
		from, _, _ := strings.Cut(header, `"`)
		_, id, _ := strings.Cut(header, ", id ")
		m := sighting{id: id, from: envelope.PeerID(from), body: body}
		if _, number, about := strings.Cut(body, "ask #"); about && m.from == envelope.Hub {
			_, _ = fmt.Sscanf(number, "%d", &m.task)
		}
		if m.from != envelope.Digest {
			found = append(found, m)
			continue
		}
		for _, line := range strings.Split(body, "\n- ")[1:] {
			from, id, _ := strings.Cut(line, ", id ")
			found = append(found, sighting{id: id, from: envelope.PeerID(from)})
		}
	}
	return slices.Clip(found)
}
