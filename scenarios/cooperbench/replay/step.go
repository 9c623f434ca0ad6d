package replay

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"ahub/protocol/control"
	"ahub/scenarios/cooperbench/gold"
	"ahub/scenarios/cooperbench/replay/oracle"
)

const (
	// Claude Code reads a longer file only in parts.
	wholeReadLines = 2000
	partReadLines  = 200
	// One step in so many reads its file again, and where the interleaving has that, one is a shell command.
	rereadOdds = 4
	shellOdds  = 4
)

// step is one hunk of a gold patch.
type step struct {
	gold.Change
	hunk int
}

func (a *agent) make(ctx context.Context, s step) error {
	defer func() { a.pending[s.Path]-- }()
	if s.hunk == 0 || a.play.random.IntN(rereadOdds) == 0 {
		if err := a.read(ctx, s); err != nil {
			return err
		}
	}
	byShell := a.play.shell && a.play.random.IntN(shellOdds) == 0
	switch {
	case s.Deleted:
		return a.use(ctx, &toolCall{hookInput: hookInput{Tool: oracle.Shell}}, func() error { return a.remove(s.Path) })
	case s.Path == a.stale.Path && s.hunk == a.stale.hunk:
		return a.overwrite(ctx, s, byShell)
	case byShell:
		return a.use(ctx, &toolCall{hookInput: hookInput{Tool: oracle.Shell}}, func() error {
			_, next, err := a.merge(ctx, s)
			if err != nil {
				return err
			}
			return a.write(oracle.Shell, s.Path, next)
		})
	default:
		return a.edit(ctx, s)
	}
}

func (a *agent) merge(ctx context.Context, s step) (current, next string, err error) {
	if current, _, err = a.play.files.read(s.Path); err == nil {
		next, err = s.Apply(ctx, s.hunk, current)
	}
	return current, next, err
}

func (a *agent) read(ctx context.Context, s step) error {
	text, exists, err := a.play.files.read(s.Path)
	if err != nil || !exists {
		return err
	}
	call := &toolCall{hookInput: hookInput{Tool: oracle.Read}, path: s.Path}
	if strings.Count(text, "\n") > wholeReadLines-partReadLines || len(text) > control.MaxFileBytes {
		place := gold.Between(s.Versions[s.hunk], s.Versions[s.hunk+1]).At
		call.Input.Offset, call.Input.Limit = 1+max(0, place-partReadLines/2), partReadLines
	}
	err = a.use(ctx, call, func() (err error) {
		text, exists, err = a.play.files.read(s.Path)
		if call.failed = !exists; call.failed {
			return err
		}
		all := gold.Lines(text)
		part := all[min(len(all), max(0, call.Input.Offset-1)):]
		part = part[:min(len(part), cmp.Or(call.Input.Limit, wholeReadLines))]
		file := &call.Result.File
		call.Result.Type, file.Content, file.Lines, file.Total = "text", strings.Join(part, ""), len(part), len(all)
		a.enter(oracle.Entry{Act: oracle.Reads, Path: s.Path, After: file.Content, Whole: call.Input.Limit == 0 && len(part) == len(all)})
		return nil
	})
	if err != nil {
		return err
	}
	return a.pause()
}

// edit tries again if the other agent changes the place between the call's first hook and its work.
func (a *agent) edit(ctx context.Context, s step) error {
	for {
		current, next, err := a.merge(ctx, s)
		if err != nil || next == current && !s.Created {
			return err
		}
		if current == "" {
			return a.writeWhole(ctx, s.Path, next)
		}
		edit := gold.Between(current, next)
		call := &toolCall{hookInput: hookInput{Tool: oracle.Edit, Input: toolInput{Old: edit.Old(), New: edit.New()}}, path: s.Path}
		err = a.use(ctx, call, func() error {
			text, _, err := a.play.files.read(s.Path)
			if call.failed = strings.Count(text, edit.Old()) != 1; err != nil || call.failed {
				return err
			}
			return a.write(oracle.Edit, s.Path, strings.Replace(text, edit.Old(), edit.New(), 1))
		})
		if err != nil || !call.failed {
			return err
		}
	}
}

// overwrite first lets the other agent make one more step in the file, so that there is something to lose.
func (a *agent) overwrite(ctx context.Context, s step, byShell bool) error {
	other := a.other()
	for left := other.pending[s.Path]; left > 0 && other.pending[s.Path] == left; {
		if err := other.advance(); err != nil {
			return err
		}
	}
	copied := s.Versions[s.hunk+1]
	if byShell {
		return a.use(ctx, &toolCall{hookInput: hookInput{Tool: oracle.Shell}}, func() error { return a.write(oracle.Shell, s.Path, copied) })
	}
	return a.writeWhole(ctx, s.Path, copied)
}

func (a *agent) writeWhole(ctx context.Context, path, text string) error {
	call := &toolCall{hookInput: hookInput{Tool: oracle.Write, Input: toolInput{Content: &text}}, path: path}
	return a.use(ctx, call, func() error { return a.write(oracle.Write, path, text) })
}

func (a *agent) write(with oracle.Tool, path, text string) error {
	before, exists, err := a.play.files.read(path)
	if err != nil || exists && before == text {
		return err
	}
	a.enter(oracle.Entry{Act: oracle.Writes, Tool: with, Path: path, Before: before, After: text})
	return a.play.files.write(path, text)
}

func (a *agent) remove(path string) error {
	return errors.Join(a.write(oracle.Shell, path, ""), a.play.files.Remove(path))
}
