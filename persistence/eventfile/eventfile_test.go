package eventfile_test

import (
	"os"
	"path/filepath"
	"testing"

	"ahub/persistence/eventfile"
)

func TestCompleteMendsAnAppendCutAnywhere(t *testing.T) {
	const last = "{\"n\":2}\n{\"n\":3}\n"
	for _, earlier := range []string{"", "{\"n\":1}\n", "{\"a much longer line than the last commit\":1}\n"} {
		for cut := range len(last) + 1 {
			if got := complete(t, earlier+last[:cut], last); got != earlier+last {
				t.Errorf("after %q and %d bytes, the file is %q", earlier, cut, got)
			}
		}
	}
	if got := complete(t, "torn", last); got != "torn\n"+last {
		t.Errorf("after a foreign torn line, the file is %q", got)
	}
}

func complete(t *testing.T, content, last string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "events.jsonl")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	file := eventfile.New(path)
	defer file.Close()
	if err := file.Complete([]byte(last)); err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(got)
}
