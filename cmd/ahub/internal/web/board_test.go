package web

import (
	"testing"

	"ahub/actors/engine"
	"ahub/persistence/store"
	"ahub/protocol/cockpit"
	"ahub/protocol/codec"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/routing"
)

func TestABoardThatFellBehindIsReadAfresh(t *testing.T) {
	disk, policy := must(store.Open(t.TempDir())), routing.Default()
	defer disk.Close()
	s := &Server{board: newBoard(Options{Store: Watch(disk), Policy: func() *routing.Policy { return policy }})}
	stored := 0
	for _, more := range []int{1, maxCommitsBehind + 2, 1} {
		for range more {
			stored++
			task := &record.Task{ID: envelope.TaskID(stored), State: record.Proposed}
			if err := s.board.store.Commit([]engine.Write{{Key: task.Key(), Value: must(codec.Marshal(task))}}); err != nil {
				t.Fatal(err)
			}
		}
		if shown := len(must(s.snapshot(t.Context(), cockpit.SnapshotCommand{})).Tasks); shown != stored {
			t.Fatalf("%d of %d tasks are shown", shown, stored)
		}
	}
}

func TestABacklogHoldsASnapshotOfAnySizeAndABoundedRest(t *testing.T) {
	ended := false
	out := &stream{end: func() { ended = true }}
	frame := func(kind cockpit.Kind, size int) cockpit.Frame {
		return cockpit.Frame{Kind: kind, Payload: make(codec.Raw, size)}
	}
	if !out.send(frame(cockpit.KindSnapshot, 2*maxBacklogBytes)) || !out.send(frame(cockpit.KindTaskUpserted, maxBacklogBytes)) || ended {
		t.Fatal("it was dropped within the bound")
	}
	if out.send(frame(cockpit.KindTaskUpserted, 1)) || !ended {
		t.Fatal("it was kept past the bound")
	}
}
