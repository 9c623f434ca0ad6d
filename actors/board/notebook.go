package board

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const (
	// NoteWindow is how many saved notes, and how many outcomes, briefs draw on. A search finds all.
	NoteWindow = 256
	// A word in more notes than this tells little, and only its newest are kept in the index.
	maxPostings   = 16
	maxNoteTerms  = 48
	minTermBytes  = 3
	charsPerToken = 3
)

// notebook finds the recent notes that bear on a task, at a cost that does not grow with them.
type notebook struct {
	saved, outcomes []*page // oldest first
	postings        map[string][]*page
	recalled        map[envelope.PeerID]bool // the peers whose briefing has had the notes in this run
}

type page struct {
	id     uint64
	task   envelope.TaskID
	line   string
	terms  []string
	seenBy []envelope.PeerID
}

func newNotebook(stored []*record.Note) notebook {
	n := notebook{postings: map[string][]*page{}, recalled: map[envelope.PeerID]bool{}}
	for _, note := range slices.SortedFunc(slices.Values(stored), func(a, b *record.Note) int { return cmp.Compare(a.ID, b.ID) }) {
		n.add(note)
	}
	return n
}

var commonWords = record.Terms("add all and are but can for from has have into its make not should task that the this use was when will with")

func tellingTerms(text string) []string {
	terms := slices.DeleteFunc(record.Terms(envelope.Clip(text, 600)), func(term string) bool {
		return len(term) < minTermBytes || slices.Contains(commonWords, term)
	})
	return terms[:min(len(terms), maxNoteTerms)]
}

func (n *notebook) add(note *record.Note) {
	p := &page{id: note.ID, task: note.Task, line: note.Line(), terms: tellingTerms(note.Full()), seenBy: []envelope.PeerID{note.By}}
	for _, term := range p.terms {
		postings := n.postings[term]
		n.postings[term] = append(postings[max(0, len(postings)+1-maxPostings):], p)
	}
	pages := &n.saved
	if note.Kind == record.NoteOutcome {
		pages = &n.outcomes
	}
	if *pages = append(*pages, p); len(*pages) <= NoteWindow {
		return
	}
	oldest := (*pages)[0]
	*pages = (*pages)[1:]
	for _, term := range oldest.terms {
		if n.postings[term] = slices.DeleteFunc(n.postings[term], func(p *page) bool { return p == oldest }); len(n.postings[term]) == 0 {
			delete(n.postings, term)
		}
	}
}

// brief returns the notes that bear most on a task and that its owner has not had.
func (a *Actor) brief(task *record.Task) (lines []string) {
	if task.PII || !a.Config.Memory.Enabled {
		return nil
	}
	scores := map[*page]int{}
	for _, term := range tellingTerms(fmt.Sprint(task.Title, " ", task.Paths(), task.Plan.Symbols, " ", task.Detail)) {
		if postings := a.notebook.postings[term]; len(postings) < maxPostings {
			for _, p := range postings {
				if !slices.Contains(p.seenBy, task.Owner) {
					scores[p] += maxPostings - len(postings)
				}
			}
		}
	}
	hits := slices.SortedFunc(maps.Keys(scores), func(x, y *page) int { return cmp.Or(cmp.Compare(scores[y], scores[x]), cmp.Compare(y.id, x.id)) })
	for _, p := range hits[:min(len(hits), a.Config.Memory.BriefItems)] {
		p.seenBy = append(p.seenBy, task.Owner)
		lines = append(lines, p.line)
	}
	return lines
}

// recall returns the newest saved notes that fit a briefing, once per peer and run.
func (a *Actor) recall(peer envelope.PeerID) (lines []string) {
	if !a.Config.Memory.Enabled || a.notebook.recalled[peer] {
		return nil
	}
	a.notebook.recalled[peer] = true
	room := a.Config.Memory.InjectTokens * charsPerToken
	for _, p := range slices.Backward(a.notebook.saved) {
		if room -= len(p.line); room < 0 {
			break
		}
		if p.seenBy[0] != peer && !a.Policy.Sensitive(p.line) {
			lines = append(lines, p.line)
		}
	}
	slices.Reverse(lines)
	return lines
}

func (a *Actor) remember(s *engine.Step, cause msg.Cause, remember control.Remember) *control.Error {
	if refusal := a.require(cause.By, config.MayRemember); refusal != nil {
		return refusal
	}
	pii, refusal := a.screen(remember.Title, remember.Text)
	switch about := a.card(remember.Task); {
	case refusal != nil:
		return refusal
	case !a.Config.Memory.Enabled:
		return control.Refusef("notes are off in this project (memory.enabled); send a message instead")
	case pii:
		return control.Refusef("the note matches a PII pattern, and notes reach every peer; leave that text out")
	case remember.Task != 0 && !a.exists(remember.Task):
		return control.UnknownTask(remember.Task)
	case about != nil && about.PII:
		return control.Refusef("task #%d holds PII, so it takes no notes", about.ID)
	}
	note := a.file(s, record.Note{By: cause.By, Kind: remember.Kind, Title: remember.Title, Text: remember.Text, Task: remember.Task})
	for _, id := range slices.Sorted(maps.Keys(a.peers)) {
		if id != cause.By && a.peers[id].State != record.Offline { // the others get it with their briefing
			s.Send(msg.Peer(id), msg.Preface{Line: note.Line()})
		} else if id != cause.By {
			delete(a.notebook.recalled, id)
		}
	}
	s.Noticef("NOTE", "%s", note.Line())
	s.Reply(cause.Call, control.Remembered{ID: note.ID, Text: fmt.Sprintf("saved as note %d; the other peers see it with their next mail", note.ID)})
	return nil
}

func (a *Actor) file(s *engine.Step, note record.Note) *record.Note {
	a.board.LastNote++
	note.ID, note.At = a.board.LastNote, s.Now()
	s.Put(a.board)
	s.Put(&note)
	a.notebook.add(&note)
	return &note
}

// fileOutcome saves a summary, a verdict or an escalation for later searches. It tells nobody.
func (a *Actor) fileOutcome(s *engine.Step, task *record.Task, entry record.HistoryEntry) {
	switch entry.Event {
	case record.TaskDone, record.TaskApproved, record.TaskChangesRequested, record.TaskEscalated:
		if !task.PII && entry.Note != "" && a.Config.Memory.Enabled {
			a.file(s, record.Note{
				By: entry.By, Kind: record.NoteOutcome, Task: task.ID, Text: a.Policy.Screen(entry.Note),
				Title: fmt.Sprintf("task #%d %q %s", task.ID, envelope.Clip(task.Title, 100), entry.Event),
			})
		}
	}
}
