package facts

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ahub/actors/change"
	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const (
	maxTouched = 64
	maxNotes   = 8
	maxTold    = 2000
)

// watcher is what one peer has been offered and has acknowledged.
type watcher struct {
	id     envelope.PeerID
	linked string      // its work tree, unless that is the project's root
	path   control.Via // how facts verifiably reach it
	probes int         // offered in this session

	views   map[string]*view
	plans   map[envelope.TaskID]string
	touched []string // the files that it read or edited, oldest first
	listed  []string // what its directories stood for at its last boundary
	kept    []string // files that it saw there, and that stay covered; oldest first
	cut     []string // the directories that stood for more than they were allowed to
	cutTold []string
	// untracked and notes are to be told until an offer with them is acknowledged.
	untracked []string
	notes     []string

	offers  []*offer // not yet acknowledged, oldest first
	offered int      // counts its offers

	tools     map[string]*toolCall
	toolEnded uint64 // by the tracker's clock
}

// view is where a peer stands on one file.
type view struct {
	base *version // what the next fact starts from
	seq  int      // the transitions up to here are in base
	// ownSeq is the newest transition by the peer itself that could not be put into base.
	ownSeq int
	// skipped is the transitions that base started after, until the peer reads the file whole or is told of it.
	skipped int
	// seen is the last text that it read or wrote whole; base may be only a starting point.
	seen string
	told map[string]int // other lines that it was shown, each with the count of its offers then
}

// toolCall is a running tool.
type toolCall struct {
	began   uint64         // by the clock of observations
	offered int            // the offers made before it began, which alone its input can rest on
	seqs    map[string]int // of the files that it is to edit, as observed before it
}

func (a *Actor) watcher(id envelope.PeerID) *watcher {
	if a.peers[id] == nil {
		a.peers[id] = &watcher{id: id, tools: map[string]*toolCall{}}
		a.peers[id].forget()
	}
	return a.peers[id]
}

func (w *watcher) forget() {
	w.views, w.plans = map[string]*view{}, map[envelope.TaskID]string{}
	w.listed, w.kept, w.cut, w.cutTold, w.untracked, w.notes, w.offers = nil, nil, nil, nil, nil, nil, nil
	for _, call := range w.tools {
		call.seqs = nil
	}
}

// uncover tells a member that its views are gone, and which files that is about.
func (a *Actor) uncover(w *watcher, why string) {
	if named := namedBy(record.Cohort{Members: a.membership(w.id)}); len(named) > 0 {
		w.note(fmt.Sprintf("Earlier changes are not covered (%s); read these again before you edit them: %s",
			why, a.someNames(distinct(append(named, w.touched...)))))
	}
}

func (w *watcher) note(text string) {
	if !slices.Contains(w.notes, text) {
		w.notes = append(w.notes[max(0, len(w.notes)+1-maxNotes):], text)
	}
}

// names lists paths for a model. Those that match a PII pattern are only counted.
func (a *Actor) names(paths []string) string { return nameList(a.Policy.Harmless(paths), len(paths)) }

// someNames is names for a list that may be too long for a fact.
func (a *Actor) someNames(paths []string) string {
	return nameList(fitting(a.Policy.Harmless(paths), maxListBytes), len(paths))
}

func nameList(shown []string, total int) string {
	for i := range shown {
		shown[i] = envelope.Printable(envelope.OneLine(shown[i]))
	}
	if more := total - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("%d not named", more))
	}
	return strings.Join(shown, ", ")
}

// fitting returns the first path, and as many more as there is room for.
func fitting(paths []string, roomBytes int) []string {
	for i, path := range paths {
		if roomBytes -= len(path) + len(", "); roomBytes < 0 && i > 0 {
			return paths[:i]
		}
	}
	return paths
}

func (a *Actor) resetContext(s *engine.Step, w *watcher, why string) {
	hadViews := len(w.views)+len(w.notes) > 0
	if w.forget(); hadViews {
		a.uncover(w, "your context is new")
	}
	if w.touched = nil; why != "" {
		w.probes = 0
		a.losePath(s, w, why)
		a.endTools(w, "")
	}
}

func (a *Actor) endTools(w *watcher, tool string) {
	if len(w.tools) > 0 {
		w.toolEnded = a.clock
	}
	maps.DeleteFunc(w.tools, func(id string, _ *toolCall) bool { return tool == "" || id == tool })
}

// touch adds a file to those that a peer has handled. One that falls out is named once.
func (a *Actor) touch(w *watcher, path string) {
	w.touched = append(slices.DeleteFunc(w.touched, func(other string) bool { return other == path }), path)
	if len(w.touched) > maxTouched {
		oldest := w.touched[0]
		w.touched = w.touched[1:]
		a.untrack(w, oldest)
	}
}

// keep leaves a file covered that its peer has seen under a directory.
func (a *Actor) keep(w *watcher, path string) {
	w.kept = append(slices.DeleteFunc(w.kept, func(other string) bool { return other == path }), path)
	if len(w.kept) > msg.MaxListed {
		oldest := w.kept[0]
		w.kept = w.kept[1:]
		a.untrack(w, oldest)
	}
}

func (a *Actor) untrack(w *watcher, path string) {
	named := a.named(w.id)
	if slices.Contains(named, path) || slices.Contains(w.listed, path) || slices.Contains(w.touched, path) || slices.Contains(w.kept, path) {
		return
	}
	if len(named) > 0 && len(w.untracked) < 2*msg.MaxListed && !slices.Contains(w.untracked, path) {
		w.untracked = append(w.untracked, path)
	}
	if len(a.alarm.lines[w.at(path)]) == 0 { // or else what it has seen there still matters
		delete(w.views, path)
	}
}

// start gives a peer its first view of a file: as it is now, of which it has seen nothing.
func (w *watcher) start(f *file) {
	if w.views[f.path] == nil {
		w.views[f.path] = &view{base: f.current, seq: f.seq, skipped: f.seq}
	}
}

func (v *view) tell(lines []string, offered int) {
	if v.told == nil || len(v.told) > maxTold {
		v.told = map[string]int{}
	}
	for _, line := range lines {
		if key := string(change.Squeeze(line)); v.told[key] == 0 {
			v.told[key] = offered
		}
	}
}

// knowledge returns whether a peer had been shown a line by the time that it had had so many offers.
func (v *view) knowledge(offered int) func(string) bool {
	seen, told := change.Squeeze(v.seen), maps.Clone(v.told)
	return func(line string) bool {
		at := told[string(change.Squeeze(line))]
		return seen.Has(line) || at != 0 && at <= offered
	}
}
