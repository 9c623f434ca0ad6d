package worktree

import (
	"context"
	"os"
	"strconv"
	"strings"
)

// survey is what `git status` does not say about the files of one state of the index.
type survey struct {
	index stamp
	// suspects may differ from their blobs although git calls them clean: it converts them, or was
	// told not to look at them.
	suspects   []string
	submodules []string
}

func (t *Tree) surveyIndex(ctx context.Context, d *disk, dirty []string) (*survey, error) {
	next := &survey{}
	if info, err := os.Stat(t.index); err == nil {
		next.index = stampOf(info)
	}
	if last := t.survey.Load(); last.index == next.index {
		return last, nil
	}
	listing, err := t.git(ctx, "ls-files", "-z", "--stage", "-v")
	if err != nil {
		return nil, err
	}
	blobs := map[string]string{}
	var names strings.Builder
	for record := range records(listing) {
		about, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(about) // tag, mode, blob and stage
		switch {
		case fields[1] == "160000":
			next.submodules = append(next.submodules, name)
		case fields[0] == "H":
			blobs[name] = fields[2]
			names.WriteString(name + "\x00")
		default:
			if v, _ := d.look(name); v.kind != absent { // a sparse checkout leaves most out
				next.suspects = append(next.suspects, name)
			}
		}
	}
	filtered, texts, err := t.conversions(ctx, names.String())
	if err != nil {
		return nil, err
	}
	converted, err := t.resized(ctx, d, texts, blobs, dirty)
	if err != nil {
		return nil, err
	}
	next.suspects = t.allowed(next.suspects, filtered, converted)
	next.submodules = t.allowed(next.submodules)
	t.survey.Store(next)
	return next, nil
}

func (t *Tree) allowed(lists ...[]string) (names []string) {
	for _, list := range lists {
		for _, name := range list {
			if !t.deny.Denies(name) {
				names = append(names, strings.Clone(name)) // or it keeps git's whole output alive
			}
		}
	}
	return names
}

// conversions returns the files that git may rewrite in any way, and those whose line endings it may.
func (t *Tree) conversions(ctx context.Context, names string) (filtered, texts []string, err error) {
	autoCRLF, err := t.git(ctx, "config", "--default", "false", "core.autocrlf")
	if err != nil {
		return nil, nil, err
	}
	if autoCRLF != "false\n" {
		for name := range records(names) {
			texts = append(texts, name)
		}
	}
	out, err := t.output(ctx, call{args: []string{"check-attr", "-z", "--all", "--stdin"}, stdin: strings.NewReader(names)})
	for fields := strings.Split(out, "\x00"); len(fields) >= 3; fields = fields[3:] {
		switch name, attribute, value := fields[0], fields[1], fields[2]; {
		case value == "unset":
		case attribute == "filter" || attribute == "ident" || attribute == "working-tree-encoding":
			filtered = append(filtered, name)
		case attribute == "text" || attribute == "eol" || attribute == "crlf":
			texts = append(texts, name)
		}
	}
	return filtered, texts, err
}

// resized returns those of texts whose size is not their blob's, which any change of line endings
// brings about. Of a dirty one it is too early to say, so it is included.
func (t *Tree) resized(ctx context.Context, d *disk, texts []string, blobs map[string]string, dirty []string) (names []string, err error) {
	if len(texts) == 0 {
		return nil, nil
	}
	isDirty := map[string]bool{}
	for _, name := range dirty {
		isDirty[name] = true
	}
	ids := make([]string, len(texts))
	for i, name := range texts {
		ids[i] = blobs[name]
	}
	out, err := t.output(ctx, call{args: []string{"cat-file", "--buffer", "--batch-check=%(objectsize)"}, stdin: lines(ids)})
	if err != nil {
		return nil, err
	}
	for i, size := range strings.Split(strings.TrimSuffix(out, "\n"), "\n") {
		if v, _ := d.look(texts[i]); isDirty[texts[i]] || strconv.FormatInt(v.stamp.size, 10) != size {
			names = append(names, texts[i])
		}
	}
	return names, nil
}
