package store_test

import (
	"os"
	"path/filepath"
	"testing"

	"ahub/actors/engine"
	"ahub/persistence/store"
	"ahub/persistence/storetest"
)

func open(t *testing.T, dir string) *store.Store {
	t.Helper()
	s, err := store.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSuite(t *testing.T) {
	storetest.Run(t, func(t *testing.T) engine.Store {
		t.Helper()
		s := open(t, t.TempDir())
		t.Cleanup(func() { _ = s.Close() })
		return s
	})
}

func TestOpensWithTheEmptyLogsThatAKillLeaves(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	if err := s.Commit([]engine.Write{{Key: "kept", Value: []byte(`7`)}}); err != nil {
		t.Fatal(err)
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"00008.mem", "00009.mem", "000009.vlog"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s = open(t, dir)
	defer s.Close()
	var kept *int
	err := s.View(func(r engine.Reader) (err error) {
		kept, err = engine.Get[int](r, "kept")
		return err
	})
	if err != nil || *kept != 7 {
		t.Fatalf("read %d, %v", *kept, err)
	}
}
