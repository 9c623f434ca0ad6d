package ledger

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"ahub/protocol/envelope"
	"ahub/scenarios/cooperbench/attempt"
	"ahub/scenarios/cooperbench/gold"
	"ahub/scenarios/cooperbench/native"
	"ahub/scenarios/cooperbench/study"
)

// Contribution is what an agent's applied edits brought into a file, and what of it the submission lacks.
// It hints at lost work, and certifies nothing.
type Contribution struct {
	Agent           envelope.PeerID `json:"agent"`
	Path            string          `json:"path"`
	Identifiers     int             `json:"identifiers"`
	Fragments       int             `json:"fragments"`
	LostIdentifiers []string        `json:"lostIdentifiers"`
	LostFragments   []string        `json:"lostFragments"`
}

func contributionMeasures() []measure {
	summed := func(value func(Contribution) int) func(*subject) *float64 {
		return func(s *subject) *float64 {
			if s.contributions == nil {
				return nil
			}
			return new(sum(each(s.contributions, func(c Contribution) float64 { return float64(value(c)) })))
		}
	}
	unseen := func(moments func(*native.Session) []envelope.Millis) func(*subject) *float64 {
		return func(s *subject) *float64 {
			if len(s.Sessions) < len(s.Arm.Agents()) {
				return nil
			}
			var all []envelope.Millis
			for _, session := range s.Sessions {
				all = append(all, moments(session)...)
			}
			return count(only(all, func(at envelope.Millis) bool { return at >= s.Record.AssignedAt }))
		}
	}
	return []measure{
		{Unit{"identifiers", "identifiers", "New to their file, by an agent's applied edit.", true}, everyArm, summed(func(c Contribution) int { return c.Identifiers })},
		{Unit{"lost_identifiers", "identifiers", "Those that the submitted file lacks. A hint, since a rename counts too.", true}, everyArm, summed(func(c Contribution) int { return len(c.LostIdentifiers) })},
		{Unit{"fragments", "lines", "Distinct lines that such edits added, and their author did not take back.", true}, everyArm, summed(func(c Contribution) int { return c.Fragments })},
		{Unit{"lost_fragments", "lines", "Lines that an agent's edits added, and that are nowhere in the submitted file. A hint of lost work, and no proof.", true}, everyArm, summed(func(c Contribution) int { return len(c.LostFragments) })},
		{Unit{"unattributed_commands", "commands", "Shell commands after the assignment. What they wrote is nobody's contribution.", true}, everyArm, unseen(func(s *native.Session) (moments []envelope.Millis) {
			for _, command := range s.Commands {
				moments = append(moments, command.At)
			}
			return moments
		})},
		{Unit{"unattributed_subagents", "calls", "Calls of subagents, whose edits and tokens are in no measure.", true}, everyArm, unseen(func(s *native.Session) []envelope.Millis { return s.Subagents })},
	}
}

// contributionsOf takes the final tree from the bound patch. It returns nil if that, or a transcript, cannot be read.
func contributionsOf(ctx context.Context, s *study.Study, e *study.Evidence) []Contribution {
	if e.Patch == nil || len(e.Sessions) < len(e.Arm.Agents()) {
		return nil
	}
	repo, commit := s.Base(s.Manifest.Cases[e.Case].Task)
	var changes []gold.Change
	if len(e.Patch) > 0 {
		var err error
		if changes, err = gold.Load(ctx, repo, commit, s.AttemptPath(e.Key, e.Record.Patch.Name)); err != nil {
			return nil
		}
	}
	final := map[string]string{}
	for _, change := range changes {
		final[change.Path] = change.Final()
	}
	t := newTally(func(path string) string {
		content, _ := repo.Output(ctx, "cat-file", "blob", commit+":"+path) // a new file was empty
		return content
	})
	var writes []authored
	for _, agent := range e.Arm.Agents() {
		for _, write := range e.Sessions[agent].Writes {
			writes = append(writes, authored{agent, write})
		}
	}
	slices.SortStableFunc(writes, func(a, b authored) int { return cmp.Compare(a.At, b.At) })
	for _, write := range writes {
		t.apply(write)
	}
	return t.against(final)
}

type authored struct {
	agent envelope.PeerID
	native.Write
}

type set map[string]bool

// pieces is the identifiers and the trimmed lines of some text.
type pieces [2]set

var identifier = regexp.MustCompile(`[\pL_][\pL\d_]*`)

func piecesOf(text string) pieces {
	p := pieces{set{}, set{}}
	for _, name := range identifier.FindAllString(text, -1) {
		p[0][name] = true
	}
	for line := range strings.Lines(text) {
		if identifier.MatchString(line) {
			p[1][strings.TrimSpace(line)] = true
		}
	}
	return p
}

type file struct {
	base    string
	inBase  pieces
	authors map[envelope.PeerID]pieces
}

type tally struct {
	baseOf func(path string) string
	files  map[string]*file
}

func newTally(baseOf func(path string) string) *tally {
	return &tally{baseOf: baseOf, files: map[string]*file{}}
}

func inTree(name string) (relative string, inside bool) {
	if !path.IsAbs(name) {
		name = path.Join(attempt.Tree, name)
	}
	return strings.CutPrefix(path.Clean(name), attempt.Tree+"/")
}

func (t *tally) apply(write authored) {
	name, inside := inTree(write.Path)
	if !inside {
		return
	}
	if t.files[name] == nil {
		base := t.baseOf(name)
		t.files[name] = &file{base: base, inBase: piecesOf(base), authors: map[envelope.PeerID]pieces{}}
	}
	f := t.files[name]
	if _, wrote := f.authors[write.agent]; !wrote || write.Whole || write.Deleted {
		f.authors[write.agent] = piecesOf("")
	}
	before, after := piecesOf(write.Old), piecesOf(write.New)
	for kind, own := range f.authors[write.agent] {
		maps.DeleteFunc(own, func(piece string, _ bool) bool { return before[kind][piece] && !after[kind][piece] })
		for piece := range after[kind] {
			// An edit's own new line counts even if the file has its like. A whole file is mostly what was there.
			old := before[kind][piece] || (write.Whole || kind == 0) && (f.inBase[kind][piece] || f.hasAuthor(kind, piece))
			if !old {
				own[piece] = true
			}
		}
	}
	if moved, inside := inTree(write.MovedTo); write.MovedTo != "" && inside {
		delete(t.files, name)
		t.files[moved] = f
	}
}

func (f *file) hasAuthor(kind int, piece string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(f.authors)), func(p pieces) bool { return p[kind][piece] })
}

// against takes the content of the files that differ from the base.
func (t *tally) against(changed map[string]string) []Contribution {
	all := []Contribution{}
	for _, name := range slices.Sorted(maps.Keys(t.files)) {
		f := t.files[name]
		content, differs := changed[name]
		if !differs {
			content = f.base
		}
		names := piecesOf(content)[0]
		for _, agent := range slices.Sorted(maps.Keys(f.authors)) {
			own := f.authors[agent]
			all = append(all, Contribution{
				Agent: agent, Path: name, Identifiers: len(own[0]), Fragments: len(own[1]),
				LostIdentifiers: only(slices.Sorted(maps.Keys(own[0])), func(name string) bool { return !names[name] }),
				LostFragments:   only(slices.Sorted(maps.Keys(own[1])), func(line string) bool { return !strings.Contains(content, line) }),
			})
		}
	}
	return all
}
