package sim

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const shared = "src/a.go"

func turnFree(setup *Setup) { setup.Config.Coordination = config.TurnFree }

func withCheck(setup *Setup) { setup.Config.Checks.Implement = "make test" }

// verified attaches a peer whose context path has been read back.
func (s *stage) verified(id envelope.PeerID, adjust ...func(*control.Hello)) *player {
	p := s.attach(id, record.KindMCP, adjust...)
	p.readBack(p.boundary())
	return p
}

// pair returns the two members of a silent cohort on the shared file, with tasks #1 and #2, each in a turn.
func pair(t *testing.T, adjust ...func(*Setup)) (s *stage, a, b *player) {
	t.Helper()
	s = newStage(t, append(adjust, turnFree)...)
	a, b = s.verified("a"), s.verified("b")
	for _, p := range []*player{a, b} {
		do(p, control.TurnStarted{})
		p.claim(shared)
	}
	s.settle()
	return s, a, b
}

func (p *player) boundary() control.Fact {
	p.stage.t.Helper()
	return do(p, control.Boundary{Phase: control.AfterTool, Tool: "look", Via: control.ViaSteer})
}

func (p *player) readBack(fact control.Fact) {
	do(p, control.FactReceipt{Fact: fact.ID, Fate: control.FactReadBack})
}

// sees requires a fact with these words at the next boundary, reads it back, and returns its text.
func (p *player) sees(words ...string) string {
	p.stage.t.Helper()
	fact := p.boundary()
	contains(p.stage.t, fact.Text, words...)
	p.readBack(fact)
	return fact.Text
}

func (p *player) seesNothing() {
	p.stage.t.Helper()
	want(p.stage.t, "the fact", p.boundary().Text, "")
}

func contains(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if absent, found := strings.CutPrefix(word, "!"); found == strings.Contains(text, absent) {
			t.Fatalf("want %q in:\n%s", word, text)
		}
	}
}

func (s *stage) text(path string) string { return s.tree.now()[path] }

func (p *player) text(path string) string { return p.stage.treeAt(p.hello.WorkTree).now()[path] }

// shell changes a file with no word to the hub.
func (s *stage) shell(by envelope.PeerID, path, text string) {
	made := s.treeOf(by).write(write{path: path, by: by}, text)
	made.whole = text
}

func (p *player) beginTool(paths ...string) {
	do(p, control.Boundary{Phase: control.BeforeTool, Tool: "t", Paths: paths})
}

func (p *player) endTool(edits ...control.Edit) {
	do(p, control.Boundary{Phase: control.AfterTool, Tool: "t", Edits: edits})
}

func replacement(path, old, fresh string) control.Edit {
	return control.Edit{Path: path, Replace: []control.Replacement{{Old: old, New: fresh}}}
}

func (p *player) edit(path, old, fresh string) {
	p.beginTool(path)
	p.stage.shell(p.hello.Peer, path, strings.Replace(p.text(path), old, fresh, 1))
	p.endTool(replacement(path, old, fresh))
}

// add puts a line after the shared file's n-th.
func (p *player) add(n int, line string) {
	old := fmt.Sprintf("base 1.%d;\n", n)
	p.edit(shared, old, old+line+"\n")
}

func (p *player) overwrite(path, text string) {
	p.beginTool(path)
	p.stage.shell(p.hello.Peer, path, text)
	p.endTool(control.Edit{Path: path, Content: &text})
}

func (p *player) readFile(path string, whole bool) {
	do(p, control.Boundary{Phase: control.AfterTool, Tool: "r", Read: &control.Read{Path: path, Content: p.text(path), Whole: whole}})
}

func (p *player) endTurn() { do(p, control.TurnEnded{Ending: control.EndCompleted}) }

// done calls hub_task_done, late enough not to be a retry.
func (p *player) done(task envelope.TaskID) control.TaskResult {
	p.stage.t.Helper()
	p.stage.Advance(2100 * time.Millisecond)
	return do(p, control.Finish{Task: task, Summary: fmt.Sprint("summary of ", task)})
}

func (p *player) isAskedToIntegrate(task envelope.TaskID, words ...string) {
	p.stage.t.Helper()
	result := p.done(task)
	want(p.stage.t, "the state", result.State, record.InProgress)
	contains(p.stage.t, result.Text, append(words, "integration requested")...)
}

// history returns the events of task #2, which integrates in most tests.
func (s *stage) history() string {
	var events []string
	for _, entry := range s.task(2).History[3:] { // past proposed, assigned and accepted
		events = append(events, string(entry.Event))
	}
	return strings.Join(events, ", ")
}

func (s *stage) cohort() record.Cohort {
	s.t.Helper()
	cohorts := do(s.user, control.ListCohorts{}).Cohorts
	want(s.t, "the number of cohorts", len(cohorts), 1)
	return cohorts[0]
}

func (s *stage) lost() []control.LostEdit { return do(s.user, control.ListLost{}).Cases }

func (s *stage) openPII() envelope.TaskID {
	return do(s.user, control.Propose{Title: s.witness.newToken(), Detail: piiText}).ID
}
