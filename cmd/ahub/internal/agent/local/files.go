package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

const defaultLines = 2000

type readArgs struct {
	Path   string `json:"path"`
	Offset uint32 `json:"offset"`
	Limit  uint32 `json:"limit"`
}

func (b *toolbox) read(args readArgs) (action, error) {
	_, err := b.guard.readable(args.Path)
	return action{run: func(context.Context) (outcome, error) {
		path, err := b.guard.readable(args.Path) // the admission may have taken a while
		if err != nil {
			return outcome{}, err
		}
		if info, err := b.guard.root.Stat(path); err == nil && info.IsDir() {
			return b.list(path)
		}
		content, err := b.guard.load(path)
		if err != nil {
			return outcome{}, err
		}
		return excerpt(path, content, int(max(args.Offset, 1))-1, int(cmp.Or(args.Limit, defaultLines))), nil
	}}, err
}

func (b *toolbox) list(dir string) (outcome, error) {
	entries, err := fs.ReadDir(b.guard.root.FS(), dir)
	var names strings.Builder
	for _, entry := range entries {
		if !b.guard.denies(dir + "/" + entry.Name()) {
			names.WriteString(fs.FormatDirEntry(entry) + "\n")
		}
	}
	return outcome{text: cmp.Or(envelope.Clip(names.String(), maxOutputChars), "(the directory is empty)")}, err
}

// excerpt numbers at most limit lines after the first skip.
func excerpt(path, content string, skip, limit int) outcome {
	lines := slices.Collect(strings.Lines(content))
	var text strings.Builder
	end, room, cut := skip, maxOutputChars, false
	for ; end < len(lines) && end < skip+limit; end++ {
		line := fmt.Sprintf("%d\t%s", end+1, lines[end])
		if room -= utf8.RuneCountInString(line); room < 0 {
			if cut = end == skip; !cut {
				break
			}
			line = envelope.Clip(line, maxOutputChars) + "\n"
		}
		text.WriteString(line)
	}
	if end < len(lines) {
		fmt.Fprintf(&text, "(%d more lines; go on at offset %d)", len(lines)-end, end+1)
	}
	shown := outcome{text: cmp.Or(text.String(), fmt.Sprintf("(the file has %d lines)", len(lines)))}
	if cut || skip > 0 && skip >= len(lines) {
		shown.skimmed = []string{path}
	} else {
		shown.read = &control.Read{Path: path, Content: strings.Join(lines[skip:end], ""), Whole: skip == 0 && end == len(lines)}
	}
	return shown
}

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func (b *toolbox) write(args writeArgs) (action, error) {
	path, err := b.guard.writable(args.Path)
	return action{
		payload: fmt.Sprintf("write %q with this content:\n%s", path, args.Content), edits: []string{path},
		run: func(context.Context) (outcome, error) {
			if err := b.guard.unmoved(args.Path, path); err != nil {
				return outcome{}, err
			}
			wrote := outcome{text: "wrote " + path}
			if len(args.Content) <= control.MaxFileBytes {
				wrote.edits = []control.Edit{{Path: path, Content: &args.Content}}
			}
			return wrote, b.guard.store(path, args.Content)
		},
	}, err
}

type editArgs struct {
	Path string `json:"path"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// edit applies its replacement to the file as it is after the approval, so that what another peer
// wrote meanwhile stays.
func (b *toolbox) edit(args editArgs) (action, error) {
	path, err := b.guard.writable(args.Path)
	if err == nil {
		_, err = b.replaced(path, args)
	}
	return action{
		payload: fmt.Sprintf("edit %q:\n%s%s", path, marked("-", args.Old), marked("+", args.New)), edits: []string{path},
		run: func(context.Context) (outcome, error) {
			if err := b.guard.unmoved(args.Path, path); err != nil {
				return outcome{}, err
			}
			content, err := b.replaced(path, args)
			if err != nil {
				return outcome{}, fmt.Errorf("the file has changed since you asked: %w", err)
			}
			edit := control.Edit{Path: path, Replace: []control.Replacement{{Old: args.Old, New: args.New}}}
			return outcome{text: "edited " + path, edits: []control.Edit{edit}}, b.guard.store(path, content)
		},
	}, err
}

func (b *toolbox) replaced(path string, args editArgs) (string, error) {
	content, err := b.guard.load(path)
	switch first := strings.Index(content, args.Old); {
	case err != nil:
		return "", err
	case args.Old == "":
		return "", errors.New("old is empty; use write to fill a file")
	case first < 0:
		return "", fmt.Errorf("old does not occur in %s; read it again", path)
	case first != strings.LastIndex(content, args.Old):
		return "", fmt.Errorf("old occurs more than once in %s; take in more of the lines around it", path)
	}
	return strings.Replace(content, args.Old, args.New, 1), nil
}

// marked puts a sign before every line, so that no old text can pass for new.
func marked(sign, text string) string {
	return sign + strings.ReplaceAll(text, "\n", "\n"+sign) + "\n"
}
