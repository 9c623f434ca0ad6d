package board

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const (
	maxLineChars = 300
	maxTextChars = envelope.MaxBodyChars
)

// form tidies the fields of one command, and keeps the first thing that is wrong with them.
type form struct {
	root     string // the caller's work tree
	relative func(path string) string
	refusal  *control.Error
}

// normalize returns a task command with its text as the board stores it.
func normalize(root string, relative func(string) string, command control.Command) (control.Command, *control.Error) {
	f := form{root: root, relative: relative}
	switch c := command.(type) {
	case control.Propose:
		c.Title, c.Detail = f.required("title", f.line("title", c.Title)), f.text("detail", c.Detail)
		c.Class, c.Owner, c.Refs, c.Plan = f.class(c.Class), c.Owner.Normal(), f.refs(c.Refs), f.plan(c.Plan)
		c.After = f.tasks("after", c.After)
		command = c
	case control.Accept:
		c.Plan = f.plan(c.Plan)
		command = c
	case control.Decline:
		c.Reason = f.text("reason", c.Reason)
		command = c
	case control.Finish:
		c.Summary, c.Refs = f.required("summary", f.text("summary", c.Summary)), f.refs(c.Refs)
		command = c
	case control.Review:
		c.Verdict, c.Note, c.Unmet = f.verdict(c.Verdict), f.text("note", c.Note), f.list("unmet", c.Unmet)
		command = c
	case control.Assign:
		c.Peer = envelope.PeerID(f.required("peer", string(c.Peer.Normal())))
		command = c
	case control.Explain:
		c.Class = f.class(c.Class)
		command = c
	case control.CheckPath:
		c.Path, c.Peer = relative(f.required("path", c.Path)), c.Peer.Normal()
		command = c
	case control.Remember:
		c.Text, c.Title, c.Kind = f.required("text", f.text("text", c.Text)), f.line("title", c.Title), f.noteKind(c.Kind)
		command = c
	case control.Cancel:
		c.Reason = f.text("reason", c.Reason)
		command = c
	}
	return command, f.refusal
}

func (f *form) fail(format string, args ...any) {
	if f.refusal == nil {
		f.refusal = control.Refusef(format, args...)
	}
}

func (f *form) required(field, value string) string {
	if value == "" {
		f.fail("the %s is empty; give one", field)
	}
	return value
}

func (f *form) bounded(field, value string, limit int) string {
	if chars := utf8.RuneCountInString(value); chars > limit {
		f.fail("the %s is too long: %d characters, and the limit is %d; shorten it", field, chars, limit)
	}
	return value
}

func (f *form) line(field, value string) string {
	return f.bounded(field, envelope.OneLine(value), maxLineChars)
}

func (f *form) text(field, value string) string {
	return f.bounded(field, strings.TrimSpace(value), maxTextChars)
}

func (f *form) list(field string, items []string) (kept []string) {
	for _, item := range items {
		if item = f.line("item in "+field, item); item == "" || slices.Contains(kept, item) {
			continue
		}
		if len(kept) == record.MaxListItems {
			f.fail("%s has more than %d items; name fewer, such as a directory for its files", field, record.MaxListItems)
			break
		}
		kept = append(kept, item)
	}
	return kept
}

func (f *form) paths(field string, paths []string) []string {
	clean := f.list(field, paths)
	for i := range clean {
		clean[i] = f.relative(clean[i])
		if path.IsAbs(clean[i]) || strings.HasPrefix(clean[i]+"/", "../") {
			f.fail("%q in %s is outside the project; give it relative to %s, or leave it out", clean[i], field, f.root)
		}
	}
	return f.list(field, clean)
}

func (f *form) tasks(field string, ids []envelope.TaskID) []envelope.TaskID {
	if ids = slices.Compact(slices.Sorted(slices.Values(ids))); len(ids) > record.MaxListItems {
		f.fail("%s has more than %d tasks; name fewer", field, record.MaxListItems)
	}
	return ids
}

func (f *form) noteKind(typed record.NoteKind) record.NoteKind {
	return choice(f, "kind", typed, record.NoteKinds, record.NoteFinding)
}

func (f *form) refs(r record.Refs) record.Refs {
	return record.Refs{
		Repo: f.line("refs.repo", r.Repo), Branch: f.line("refs.branch", r.Branch),
		Commit: f.line("refs.commit", r.Commit), Paths: f.paths("refs.paths", r.Paths),
	}
}

func (f *form) plan(p record.Plan) record.Plan {
	return record.Plan{
		Paths: f.paths("plan.paths", p.Paths), Symbols: f.list("plan.symbols", p.Symbols),
		Signatures: f.list("plan.signatures", p.Signatures), InsertionPoints: f.list("plan.insertion_points", p.InsertionPoints),
	}
}

// word returns a keyword as it is spelled here, however its case and separators were typed.
func word(typed string) string {
	return strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(typed)))
}

func (f *form) class(typed record.Class) record.Class {
	return choice(f, "class", typed, record.Classes, record.ClassImplement)
}

func (f *form) verdict(typed string) string {
	switch word(typed) {
	case "approved", "approve":
		return string(record.Approved)
	case "changes_requested", "request_changes":
		return string(record.ChangesRequested)
	}
	f.fail("there is no verdict %q; say approved or changes_requested", envelope.Clip(typed, 40))
	return ""
}

func choice[Word ~string](f *form, what string, typed Word, known []Word, fallback Word) Word {
	chosen := Word(word(string(typed)))
	if chosen == "" {
		return fallback
	}
	if !slices.Contains(known, chosen) {
		f.fail("there is no %s %q; choose from %v", what, envelope.Clip(string(typed), 40), known)
	}
	return chosen
}
