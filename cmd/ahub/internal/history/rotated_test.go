package history

import (
	"errors"
	"os"
	"testing"
)

func TestACursorReadsEachWholeLineOnceAcrossRotations(t *testing.T) {
	t.Chdir(t.TempDir())
	cursor := Cursor{Path: "events.jsonl"}
	defer cursor.Close()
	write := func(name, text string) error { return os.WriteFile(name, []byte(text), 0o600) }
	expect := func(want string, preparation ...error) {
		t.Helper()
		got := ""
		err := cursor.Advance(func(line []byte) error { got += string(line); return nil })
		if err = errors.Join(append(preparation, err)...); err != nil || got != want {
			t.Fatalf("got %q and %v, want %q", got, err, want)
		}
	}
	expect("old\n", write("events-1.jsonl", "old\n"))
	expect("a\n", write(cursor.Path, "a\nb"))
	expect("")
	expect("b\nc\n", write(cursor.Path, "a\nb\n"), os.Rename(cursor.Path, "events-2.jsonl"), write(cursor.Path, "c\n"))
	expect("")
}
