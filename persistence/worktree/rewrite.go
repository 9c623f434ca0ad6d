package worktree

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"ahub/protocol/control"
)

var errOvertaken = errors.New("the file changed meanwhile; try again")

// Rewrite replaces a text file, in one step, with what edit makes of its LF text, and keeps its line
// endings and permissions. An absent file has no text, and is created. It writes nothing if edit
// fails, or if the file changes meanwhile.
func (o *Observer) Rewrite(name string, edit func(text string) (string, error)) error {
	actual, ok := o.newResolver().resolve(name)
	if !ok {
		return errors.New("the path now leads outside the project or to a denied file")
	}
	info := o.lstat(actual)
	before := o.content(actual, info)
	if info != nil && !before.Readable {
		return fmt.Errorf("it is no longer a readable text file of %d KiB or less", control.MaxFileBytes>>10)
	}
	text, err := edit(before.Text)
	if err != nil || text == before.Text {
		return err
	}
	root, err := os.OpenRoot(o.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	staged := path.Join(path.Dir(actual), ".ahub-"+rand.Text())
	defer func() { _ = root.Remove(staged) }() // a rename has taken it away
	if err := stageText(root, staged, withEndingsOf(before.raw, text), info); err != nil {
		return err
	}
	if now, _ := o.newResolver().resolve(name); now != actual || o.content(actual, o.lstat(actual)).Hash != before.Hash {
		return errOvertaken
	}
	if info == nil {
		return root.Link(staged, actual) // which, unlike a rename, replaces nothing
	}
	return root.Rename(staged, actual)
}

// withEndingsOf gives each line of text the ending that it has in original, and a new line the usual one.
func withEndingsOf(original, text string) string {
	usual := "\n"
	if 2*strings.Count(original, "\r\n") > strings.Count(original, "\n") {
		usual = "\r\n"
	}
	spellings := map[string][]string{}
	for line := range strings.Lines(original) {
		lf := strings.Replace(line, "\r\n", "\n", 1)
		spellings[lf] = append(spellings[lf], line)
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		if known := spellings[line]; len(known) > 0 {
			out.WriteString(known[0])
			spellings[line] = known[1:]
		} else {
			out.WriteString(strings.Replace(line, "\n", usual, 1))
		}
	}
	return out.String()
}

// stageText writes a new file with the permissions of like, or with the usual ones if that is nil.
func stageText(root *os.Root, name, text string, like fs.FileInfo) error {
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if like != nil {
		err = file.Chmod(like.Mode().Perm())
	}
	if err == nil {
		_, err = file.WriteString(text)
	}
	return errors.Join(err, file.Sync(), file.Close())
}
