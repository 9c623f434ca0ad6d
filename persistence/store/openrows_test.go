package store_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"ahub/actors/engine"
	"ahub/protocol/record"
)

// Each commit puts one open row in the place of another, so every snapshot has exactly one.
func TestASnapshotHasItsOpenRowsWhileOthersComeAndGo(t *testing.T) {
	const commits = 300
	dir := t.TempDir()
	s := open(t, dir)
	replace := func(n int) error {
		key, value := fmt.Sprint(record.OpenRowPrefix, n), fmt.Append(nil, n)
		return s.Commit([]engine.Write{{Key: fmt.Sprint(record.OpenRowPrefix, n-1)}, {Key: key}, {Key: key, Value: value}, {Key: "newest", Value: value}})
	}
	look := func() (seen int) {
		err := s.View(func(r engine.Reader) error {
			rows, scanErr := engine.All[int](r, record.OpenRowPrefix)
			newest, getErr := engine.Get[int](r, "newest")
			if seen = *newest; !slices.EqualFunc(rows, []int{seen}, func(row *int, want int) bool { return *row == want }) {
				t.Errorf("after commit %d a snapshot has %d rows, or another one", seen, len(rows))
			}
			return errors.Join(scanErr, getErr)
		})
		if err != nil {
			t.Fatal(err)
		}
		return seen
	}
	err, written := replace(0), make(chan error, 1)
	go func() {
		for n := 1; n <= commits && err == nil; n++ {
			err = replace(n)
		}
		written <- err
	}()
	for len(written) == 0 {
		look()
	}
	if err := errors.Join(<-written, s.Close()); err != nil {
		t.Fatal(err)
	}
	s = open(t, dir)
	defer s.Close()
	if seen := look(); seen != commits {
		t.Errorf("the newest commit is %d after a restart", seen)
	}
}
