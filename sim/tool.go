package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ahub/actors/change"
	"ahub/actors/msg"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

type toolKind int

const (
	otherTool toolKind = iota
	readTool
	editTool  // adds or replaces one line, quoting what it touches
	writeTool // writes the whole file from memory, however old that is
	shellAdd
	shellReset // git checkout
)

var toolMix = []toolKind{otherTool, otherTool, otherTool, readTool, editTool, editTool, editTool, writeTool, shellAdd, shellReset}

// fileTool is what one tool call does in the work tree.
type fileTool struct {
	kind toolKind
	path string
}

// memory is what an agent's model has seen of the files.
type memory struct {
	texts content         // as it last read or wrote them whole
	lines map[string]bool // by any way
}

func (m *memory) learn(lines ...string) {
	if m.lines == nil {
		m.texts, m.lines = content{}, map[string]bool{}
	}
	for _, line := range lines {
		m.lines[line] = true
	}
}

func (a *agent) pickTool() fileTool {
	w := a.world
	if w.draining || w.steady {
		return fileTool{}
	}
	return fileTool{kind: oneOf(w.random, toolMix...), path: oneOf(w.random, files...)}
}

// before returns the boundary before a tool, which names the file that it is to edit.
func (t fileTool) before(in *tree, via control.Via) control.Boundary {
	b := control.Boundary{Phase: control.BeforeTool, Tool: "t", Via: via}
	if t.kind == editTool || t.kind == writeTool {
		b.Paths = []string{in.dir + "/" + t.path}
	}
	return b
}

// run does a tool's work, and returns the boundary after it with what the tool reports.
func (a *agent) run(t fileTool) (after control.Boundary, wrote []string) {
	w, tree, written := a.world, a.tree(), a.world.writeCounts()
	path := tree.dir + "/" + t.path
	after = control.Boundary{Phase: control.AfterTool, Tool: "t"}
	text, line := tree.now()[t.path], fmt.Sprintf("line %d;", written.main+written.linked)
	a.memory.learn()
	next, edit := text+line+"\n", control.Edit{Path: path}
	switch t.kind {
	case otherTool:
		return after, nil
	case readTool:
		a.memory.texts[t.path] = text
		a.memory.learn(linesOf(text)...)
		if after.Paths = []string{path}; a.Kind == record.KindClaude {
			after.Paths, after.Read = nil, &control.Read{Path: path, Content: text, Whole: true}
		}
		return after, nil
	case editTool:
		old := oneOf(w.random, linesOf(text)...) + "\n"
		fresh := oneOf(w.random, old, old, "") + line + "\n"
		a.memory.learn(linesOf(old)...)
		next, edit.Replace = strings.Replace(text, old, fresh, 1), []control.Replacement{{Old: old, New: fresh}}
		if a.Kind == record.KindCodex {
			edit.Replace, edit.Diff = nil, change.Format(change.Diff(text, next))
		}
	case writeTool:
		next = a.memory.texts[t.path] + line + "\n"
		a.memory.texts[t.path], edit.Content = next, &next
	case shellReset:
		next = tree.head[t.path]
	}
	a.memory.learn(line)
	made := tree.write(write{path: t.path, by: a.ID, watched: w.witness.watches(a.ID)}, next)
	if t.kind == writeTool { // it answers for the whole text, even where that undoes a change which the hub never saw
		made.whole, made.known = next, maps.Clone(a.memory.lines)
	}
	made.unwitting = slices.DeleteFunc(slices.Clone(made.removed), func(line string) bool { return a.memory.lines[line] })
	w.narratef(Stepped, string(a.ID), "", "writes %s: +%q -%q", t.path, made.added, made.removed)
	if t.kind == editTool || t.kind == writeTool {
		after.Edits, wrote = []control.Edit{edit}, []string{path}
	}
	return after, wrote
}

// readFact is the model seeing a fact, alone or in an integration request.
func (a *agent) readFact(text string) {
	a.bytesRead += len(text)
	a.memory.learn()
	for line := range strings.SplitSeq(text, "\n") {
		if strings.HasPrefix(line, "+") || strings.HasPrefix(line, " ") {
			a.memory.learn(line[1:])
		}
	}
	if strings.Contains(text, "[agent-hub fact") {
		a.world.narratef(Read, string(a.ID), msg.Facts.String(), "reads %q", text)
	}
	a.world.witness.factRead(a, text)
}
