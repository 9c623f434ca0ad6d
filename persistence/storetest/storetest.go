// Package storetest is the test suite that every engine.Store must pass.
package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ahub/actors/engine"
)

// Run tests the stores that open makes, each of which starts empty.
func Run(t *testing.T, open func(t *testing.T) engine.Store) {
	t.Helper()
	for name, test := range map[string]func(*testing.T, engine.Store){
		"behaves as a sorted map":    behavesAsSortedMap,
		"commits all or nothing":     commitsAllOrNothing,
		"holds the largest commits":  holdsLargestCommits,
		"views are snapshots":        viewsAreSnapshots,
		"keeps no hold on its input": keepsNoHoldOnInput,
	} {
		t.Run(name, func(t *testing.T) { test(t, open(t)) })
	}
}

type failer interface {
	Helper()
	Fatal(args ...any)
}

func commit(t failer, store engine.Store, writes ...engine.Write) {
	t.Helper()
	if err := store.Commit(writes); err != nil {
		t.Fatal(err)
	}
}

func scan(r engine.Reader, prefix string, direction engine.Direction, limit int) (pairs []string, err error) {
	err = r.Scan(prefix, direction, func(key string, value []byte) bool {
		pairs = append(pairs, key+"="+string(value))
		return len(pairs) < limit
	})
	return pairs, err
}

func contents(t failer, store engine.Store) (pairs []string) {
	t.Helper()
	if err := store.View(func(r engine.Reader) (err error) {
		pairs, err = scan(r, "", engine.Ascending, 1<<30)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return pairs
}

func behavesAsSortedMap(t *testing.T, store engine.Store) {
	t.Helper()
	model := map[string]string{}
	keys := rapid.StringOfN(rapid.RuneFrom([]rune("ab/é")), 1, 3, -1)
	rapid.Check(t, func(t *rapid.T) {
		var writes []engine.Write
		for _, key := range rapid.SliceOfN(keys, 1, 8).Draw(t, "keys") {
			write := engine.Write{Key: key}
			if delete(model, key); rapid.Bool().Draw(t, "set") {
				model[key] = rapid.StringN(1, 8, -1).Draw(t, "value")
				write.Value = []byte(model[key])
			}
			writes = append(writes, write)
		}
		commit(t, store, writes...)

		prefix, limit := keys.Draw(t, "prefix"), rapid.IntRange(1, 20).Draw(t, "limit")
		direction := engine.Direction(rapid.Bool().Draw(t, "descending"))
		var want []string
		for _, key := range slices.Sorted(maps.Keys(model)) {
			if strings.HasPrefix(key, prefix) {
				want = append(want, key+"="+model[key])
			}
		}
		if direction == engine.Descending {
			slices.Reverse(want)
		}
		want = want[:min(limit, len(want))]
		if err := store.View(func(r engine.Reader) error {
			if got, err := scan(r, prefix, direction, limit); err != nil || !slices.Equal(got, want) {
				return errors.Join(err, fmt.Errorf("scanned %q, want %q", got, want))
			}
			got := ""
			err := r.Get(prefix, func(value []byte) error { got = string(value); return nil })
			if got != model[prefix] || errors.Is(err, engine.ErrNotFound) != (got == "") {
				return errors.Join(err, fmt.Errorf("got %q, want %q", got, model[prefix]))
			}
			return nil
		}); err != nil {
			t.Fatal(err)
		}
	})
}

func commitsAllOrNothing(t *testing.T, store engine.Store) {
	t.Helper()
	err := store.Commit([]engine.Write{{Key: "small", Value: []byte("1")}, {Key: "large", Value: make([]byte, engine.MaxCommitBytes)}})
	if left := contents(t, store); !errors.Is(err, engine.ErrTooLarge) || len(left) > 0 {
		t.Fatalf("an oversized commit gave %v and left %d records", err, len(left))
	}
}

func holdsLargestCommits(t *testing.T, store engine.Store) {
	t.Helper()
	one := engine.Write{Key: "one"}
	one.Value = bytes.Repeat([]byte("x"), engine.MaxCommitBytes-engine.Weigh([]engine.Write{one}))
	commit(t, store, one)

	many := make([]engine.Write, engine.MaxCommitBytes/engine.Weigh([]engine.Write{{Key: "0000", Value: []byte("1")}}))
	for i := range many {
		many[i] = engine.Write{Key: fmt.Sprintf("%04d", i), Value: []byte("1")}
	}
	commit(t, store, many...)
	if got := contents(t, store); len(got) != len(many)+1 || got[len(many)] != "one="+string(one.Value) {
		t.Fatalf("%d of %d records came back, or the large one changed", len(got), len(many)+1)
	}
}

func viewsAreSnapshots(t *testing.T, store engine.Store) {
	t.Helper()
	commit(t, store, engine.Write{Key: "a", Value: []byte("old")})
	var during []string
	err := store.View(func(r engine.Reader) (err error) {
		commit(t, store, engine.Write{Key: "a"}, engine.Write{Key: "b", Value: []byte("new")})
		during, err = scan(r, "", engine.Ascending, 10)
		return err
	})
	if after := contents(t, store); err != nil || !slices.Equal(during, []string{"a=old"}) || !slices.Equal(after, []string{"b=new"}) {
		t.Fatalf("saw %q during the commit and %q after it (%v)", during, after, err)
	}
}

func keepsNoHoldOnInput(t *testing.T, store engine.Store) {
	t.Helper()
	buffer := []byte("first")
	commit(t, store, engine.Write{Key: "a", Value: buffer})
	copy(buffer, "other")
	if got := contents(t, store); !slices.Equal(got, []string{"a=first"}) {
		t.Fatalf("the store has %q after its caller reused the buffer", got)
	}
}
