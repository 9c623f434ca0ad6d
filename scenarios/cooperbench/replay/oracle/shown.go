package oracle

import (
	"maps"
	"slices"
	"strings"
)

// view is what an agent has yet to learn of the other's changes.
type view struct {
	debts     map[string]*debt
	looked    map[string]bool
	mentioned []string // the plans and the warnings that it was given
	// unnoticed is the files that a completed-change notice must name, by the end of a call begun since.
	unnoticed []string
	noticeDue bool
}

// debt is what has happened to one file since an agent last knew it.
type debt struct {
	owed   tally    // by the other's writes
	net    tally    // by every write that the hub may show, some of which cancel out
	writes []*write // whose lines are owed
	early  []*write // made before it had looked at the file, so that the file's name will do
}

func newView() *view { return &view{debts: map[string]*debt{}, looked: map[string]bool{}} }

func (v *view) debt(path string) *debt {
	if v.debts[path] == nil {
		v.debts[path] = &debt{owed: tally{}, net: tally{}}
	}
	return v.debts[path]
}

func (j *judge) owe(w *write) {
	if !j.TurnFree {
		return
	}
	own, other := j.views[w.Agent], j.views[w.Agent.Other()]
	if w.Tool == Write {
		delete(own.debts, w.Path) // nothing is left of what it had not seen, which is the alarm's matter
	} else {
		own.debt(w.Path).undo(w)
	}
	d := other.debt(w.Path)
	d.net.add(w.delta)
	planned := slices.Contains(slices.Concat(j.overlap.planned[:]...), w.Path)
	if other.looked[w.Path] || planned && j.overlap.expected() {
		d.owed.add(w.delta)
		d.writes = append(d.writes, w)
	} else if w.verified {
		d.early = append(d.early, w)
	}
}

// undo takes off what an agent's own write has reversed.
func (d *debt) undo(w *write) {
	for line, n := range w.delta {
		if sameSign(-n, d.owed[line]) {
			d.owed[line] += max(-abs(d.owed[line]), min(n, abs(d.owed[line])))
		}
	}
	if !w.verified {
		d.net.add(w.delta)
	}
}

func abs(n int) int { return max(n, -n) }

// missing returns an owed line that a diff lacks, with its sign.
func (d *debt) missing(shown tally) (string, bool) {
	for _, line := range d.owed.sorted() {
		if n := d.owed[line]; sameSign(n, d.net[line]) && shown[cut(line)] == 0 {
			if n > 0 {
				return "+" + line, true
			}
			return "-" + line, true
		}
	}
	return "", false
}

func (j *judge) settle(v *view, path string, how Count) {
	if d := v.debts[path]; d != nil && j.overlap.expected() {
		j.Checked[how] += len(d.writes) + len(d.early)
	}
	delete(v.debts, path)
}

func (j *judge) read(e Entry) {
	if v := j.views[e.Agent]; e.Whole {
		j.settle(v, e.Path, ChangesRead)
		v.looked[e.Path] = true
	}
}

func (j *judge) tell(a Agent, told telling) {
	v := j.views[a]
	v.mentioned = append(v.mentioned, told.plans...)
	for _, w := range told.warnings {
		if v.mentioned = append(v.mentioned, w.path); w.changed {
			j.checkWarning(a.Other(), w.path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(v.debts)) {
		if shown := told.diffOf(path); told.names(path) {
			j.settle(v, path, ChangesNamed)
			v.looked[path] = true
		} else if shown != nil {
			if line, lacks := v.debts[path].missing(shown.touched); lacks {
				j.find(ChangeUnshown, "the diff of %s that %s got lacks %q", path, a.Peer(), line)
			}
			j.settle(v, path, ChangesShown)
		}
	}
	for _, list := range told.finished {
		owed := len(v.unnoticed)
		v.unnoticed = slices.DeleteFunc(v.unnoticed, func(path string) bool { return lists(list, path) || strings.HasSuffix(list, " more") })
		j.Checked[ChangesNamed] += owed - len(v.unnoticed)
	}
}

func (j *judge) checkWarning(of Agent, path string) {
	if j.Checked[CreditsChecked]++; !j.wrote(func(w *write) bool { return w.Agent == of && w.Path == path }) {
		j.find(FalseCredit, "a warning said that the task of %s had changed %s, which it had not", of.Peer(), path)
	}
}

// beginCall is the deadline of a fact, whose text has been taken in already.
func (j *judge) beginCall(e Entry) {
	v := j.views[e.Agent]
	v.noticeDue = len(v.unnoticed) > 0
	if j.overlap.expected() && !j.finished[e.Agent] {
		for _, path := range slices.Sorted(maps.Keys(v.debts)) {
			j.collect(e.Agent, path)
		}
	}
	if e.Tool.edits() {
		v.looked[e.Path] = true
	}
}

func (j *judge) collect(a Agent, path string) {
	v, reported := j.views[a], func(w *write) bool { return w.reported }
	d := v.debts[path]
	if line, lacks := d.missing(nil); lacks && slices.ContainsFunc(d.writes, reported) {
		j.find(ChangeUnshown, "%s began a tool call, and was neither shown %q nor told of %s", a.Peer(), line, path)
		delete(v.debts, path)
	} else if slices.ContainsFunc(d.early, reported) {
		if slices.ContainsFunc(v.mentioned, func(text string) bool { return lists(text, path) }) {
			j.Checked[ChangesNamed] += len(d.early)
		} else {
			j.find(ChangeUnshown, "%s began a tool call, and was not told that %s had changed %s", a.Peer(), a.Other().Peer(), path)
		}
		d.early = nil
	}
}

// oweNotice is for advisory mode, where an owner learns of the other's changes at its done.
func (j *judge) oweNotice(done Agent) {
	v := j.views[done.Other()]
	for _, w := range j.writes {
		if !j.TurnFree && j.overlap.expected() && w.Agent == done && w.verified && !slices.Contains(v.unnoticed, w.Path) {
			v.unnoticed = append(v.unnoticed, w.Path)
		}
	}
}

func (j *judge) endCall(e Entry) {
	v := j.views[e.Agent]
	if e.Tool == Read {
		v.looked[e.Path] = true
	}
	if v.noticeDue && len(v.unnoticed) > 0 && !j.finished[e.Agent] {
		j.find(ChangeUnshown, "%s finished, and no notice told %s of %s", e.Agent.Other().Peer(), e.Agent.Peer(), strings.Join(v.unnoticed, ", "))
		v.unnoticed = nil
	}
}
