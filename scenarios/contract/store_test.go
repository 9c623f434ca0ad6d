package contract_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"ahub/actors/engine"
	"ahub/persistence/store"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
)

// stoppedHub returns a project whose hub has run, and its store, which is open.
func stoppedHub(t *testing.T) (*hubtest.Project, *store.Store) {
	t.Helper()
	t.Parallel()
	p := hubtest.New(t, "").Up()
	p.Stop()
	return p, must(store.Open(filepath.Join(p.Dir, ".agenthub", "state", "store")))
}

func TestAStoreHasOneHolder(t *testing.T) {
	p, held := stoppedHub(t)
	contains(t, p.Refused("up"), "open the store", "Another process is using")
	must(0, held.Close())
	contains(t, p.Up().Refused("up", "--foreground"), "already running")
	p.Crash()
	p.Up()
}

func TestAStoreThatCannotBeReadIsRefusedByName(t *testing.T) {
	for want, write := range map[string]engine.Write{
		fmt.Sprint("the store has format ", record.Format+1): {Key: record.MetaKey, Value: fmt.Appendf(nil, `{"format":%d,"run":1}`, record.Format+1)},
		"the stored record row/open/1 is damaged":            {Key: record.OpenRowPrefix + "1", Value: []byte(`{"id":`)},
	} {
		t.Run(want, func(t *testing.T) {
			p, held := stoppedHub(t)
			must(0, held.Commit([]engine.Write{write}))
			must(0, held.Close())
			contains(t, p.Refused("up"), want)
			contains(t, p.Refused("up"), want) // so the first refusal changed nothing
		})
	}
}
