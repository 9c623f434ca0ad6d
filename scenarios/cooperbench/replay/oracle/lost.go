package oracle

import (
	"slices"

	"ahub/protocol/control"
)

// A task's lines in a file are watched up to these.
const (
	watchedLines = 400
	watchedBytes = 24 << 10
)

// losses follows each line that an edit tool wrote, until it vanishes.
type losses struct {
	owned  []ownLine
	all    []*loss
	shown  [2]map[fileLine]int // to an agent, each with the number of calls that it had begun by then
	calls  [2]int
	alarms [2][]uint64
}

type fileLine struct {
	path string
	text dense
}

type ownLine struct {
	owner      Agent
	path, text string
	watched    bool
}

// loss is the lines of one owner that one write removed.
type loss struct {
	owner    Agent
	by       *write
	due      []string // must be in an alarm
	optional []string // may be
	// awaits is whose running call the hub may wait for before it judges. Nobody's if settled.
	awaits  Agent
	settled bool
}

func (l *losses) show(a Agent, path string, shown []string) {
	if l.shown[a] == nil {
		l.shown[a] = map[fileLine]int{}
	}
	for _, line := range shown {
		if key := (fileLine{path, densely(line)}); l.shown[a][key] == 0 {
			l.shown[a][key] = max(1, l.calls[a])
		}
	}
}

func (l *losses) tell(a Agent, told telling) {
	l.alarms[a] = append(l.alarms[a], told.alarms...)
	for _, d := range told.diffs {
		l.show(a, d.path, d.visible)
	}
}

// knew reports whether a writer had been shown a line before its call began.
func (l *losses) knew(w *write, line string) bool {
	at := l.shown[w.Agent][fileLine{w.Path, densely(line)}]
	return at > 0 && at < l.calls[w.Agent]
}

func (l *losses) beginCall(a Agent) { l.calls[a]++ }

func (l *losses) endCall(a Agent, otherRuns bool) {
	for _, lost := range l.all {
		if !lost.settled && lost.awaits == a {
			lost.awaits, lost.settled = a.Other(), !otherRuns || a != lost.by.Agent
		}
	}
}

func (j *judge) followLines(w *write) {
	l, before, after := &j.losses, densely(w.Before), densely(w.After)
	for _, lost := range l.all {
		if !lost.settled && lost.by.Path == w.Path { // lines that are back in time were never lost
			lost.optional = append(lost.optional, lost.due...)
			lost.due = slices.DeleteFunc(lost.due, after.has)
		}
	}
	for _, owner := range Agents {
		j.remove(w, owner, after)
	}
	if w.Tool == Write {
		l.show(w.Agent, w.Path, lines(w.After))
	}
	if !w.Tool.edits() {
		return
	}
	for _, line := range lines(w.After) {
		if w.delta[line] > 0 && hasWord(line) && !before.has(line) {
			l.owned = append(l.owned, ownLine{owner: w.Agent, path: w.Path, text: line, watched: w.verified && l.hasRoom(w, line)})
		}
	}
}

func (l *losses) hasRoom(w *write, line string) bool {
	const overheadBytes = 4
	count, size := 0, len(line)
	for _, own := range l.owned {
		if own.owner == w.Agent && own.path == w.Path {
			count, size = count+1, size+len(own.text)+overheadBytes
		}
	}
	return count < watchedLines && size < watchedBytes
}

// remove sorts the lines of an owner that a write made vanish.
func (j *judge) remove(w *write, owner Agent, after dense) {
	l := &j.losses
	lost := &loss{owner: owner, by: w, awaits: w.Agent}
	var knowingly, unwatched bool
	l.owned = slices.DeleteFunc(l.owned, func(own ownLine) bool {
		if own.owner != owner || own.path != w.Path || after.has(own.text) {
			return false
		}
		switch knew := w.Agent == owner || w.Tool == Edit || w.Tool == Write && l.knew(w, own.text); {
		case knew && w.verified:
			knowingly = true
		case knew:
			lost.optional = append(lost.optional, own.text)
		case own.watched && len(w.After) <= control.MaxFileBytes:
			lost.due = append(lost.due, own.text)
		default:
			unwatched, lost.optional = true, append(lost.optional, own.text)
		}
		return true
	})
	if knowingly {
		j.Checked[KnowingRemovals]++
	}
	if unwatched {
		j.Checked[LossesUnwatched]++
	}
	if j.elsewhere(w.Path, lost.due) {
		lost.due, lost.optional = nil, append(lost.optional, lost.due...)
	}
	l.all = append(l.all, lost)
}

// elsewhere reports whether the other uncommitted files have all of lost, which passes for a move.
func (j *judge) elsewhere(path string, lost []string) bool {
	lost, passed := slices.Clone(lost), []string{path}
	for _, w := range slices.Backward(j.writes) {
		if len(lost) > 0 && !slices.Contains(passed, w.Path) {
			lost, passed = slices.DeleteFunc(lost, densely(w.After).has), append(passed, w.Path)
		}
	}
	return len(lost) == 0
}

func (lost *loss) isAbout(c control.LostEdit) bool {
	return c.Path == lost.by.Path && c.Owner == lost.owner.Peer()
}

func (j *judge) checkLosses() {
	for _, lost := range j.losses.all {
		if len(lost.due) == 0 {
			continue
		}
		j.Checked[LossesExpected]++
		if lack := j.lack(lost); lack != "" {
			j.find(LostUnreported, "%s of %s removed %d lines of %s from %s, and %s",
				lost.by.Tool, lost.by.Agent.Peer(), len(lost.due), lost.owner.Peer(), lost.by.Path, lack)
		} else {
			j.Checked[LossesReported]++
		}
	}
}

// lack says what is missing from the report of a loss.
func (j *judge) lack(lost *loss) string {
	for _, line := range lost.due {
		at := slices.IndexFunc(j.Lost, func(c control.LostEdit) bool { return c.Alarm && lost.isAbout(c) && includes(c.Lines, line) })
		switch {
		case at < 0:
			return "no alarm has: " + line
		case !slices.Contains(j.losses.alarms[lost.owner], j.Lost[at].ID):
			return "the owner was not told"
		case lost.by.verified && j.Lost[at].Writer == "":
			return "the alarm names no writer"
		case lost.by.verified && !slices.Contains(j.losses.alarms[lost.by.Agent], j.Lost[at].ID):
			return "the writer was not told"
		}
	}
	return ""
}

func includes(all []string, line string) bool {
	want := densely(line)
	return slices.ContainsFunc(all, func(other string) bool { return densely(other) == want })
}

func (j *judge) checkAlarms() {
	for _, c := range j.Lost {
		j.Checked[AlarmsChecked]++
		for _, line := range c.Lines {
			removals := slices.DeleteFunc(slices.Clone(j.losses.all), func(lost *loss) bool {
				return !lost.isAbout(c) || !includes(lost.due, line) && !includes(lost.optional, line)
			})
			if len(removals) == 0 {
				j.find(FalseAlarm, "lost edit %d has %q of %s in %s, which nobody removed unknowingly", c.ID, line, c.Owner, c.Path)
				break
			}
			if c.Writer != "" && !slices.ContainsFunc(removals, func(lost *loss) bool { return lost.by.Tool.edits() && lost.by.Agent.Peer() == c.Writer }) {
				j.find(FalseCredit, "lost edit %d blames %s, and no edit of its removed %q", c.ID, c.Writer, line)
				break
			}
		}
	}
}
