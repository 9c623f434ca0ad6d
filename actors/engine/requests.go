package engine

import (
	"cmp"
	"container/list"
	"slices"
	"time"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// RequestWindow is how long a request id is remembered at least.
const RequestWindow = 15 * time.Minute

// longestAwakeGap is the most that a pause between two changes counts toward the window,
// since the hub may have been asleep or down for it.
const longestAwakeGap = 30 * time.Second

// requests remembers the latest result of each caller.
type requests struct {
	byCaller map[string]*list.Element
	byAge    list.List // of *record.Request, oldest first
	awakeMs  int64
	lastAt   envelope.Millis
}

func loadRequests(r Reader) (*requests, error) {
	stored, err := All[record.Request](r, record.RequestPrefix)
	slices.SortStableFunc(stored, func(a, b *record.Request) int { return cmp.Compare(a.AwakeMs, b.AwakeMs) })
	table := &requests{byCaller: make(map[string]*list.Element, len(stored))}
	for _, request := range stored {
		table.remember(request)
		table.awakeMs = request.AwakeMs
	}
	return table, err
}

func (t *requests) latest(caller string) *record.Request {
	if element := t.byCaller[caller]; element != nil {
		return element.Value.(*record.Request)
	}
	return nil
}

func (t *requests) remember(request *record.Request) {
	if element := t.byCaller[request.Caller]; element != nil {
		element.Value = request
		t.byAge.MoveToBack(element)
		return
	}
	t.byCaller[request.Caller] = t.byAge.PushBack(request)
}

// add remembers a new result, and appends what that changes in the store. It also forgets a few
// callers that have been silent for the window: more than it adds, so the table shrinks with no timer.
func (t *requests) add(changes []change, now envelope.Millis, request *record.Request) []change {
	if latest := t.latest(request.Caller); latest != nil && latest.Seq > request.Seq {
		return changes // its caller gave up waiting, and has moved on
	}
	t.awakeMs += min(max(0, now.Sub(t.lastAt)), longestAwakeGap).Milliseconds()
	t.lastAt, request.AwakeMs = now, t.awakeMs
	t.remember(request)
	for range 2 {
		oldest := t.byAge.Front().Value.(*record.Request)
		if t.awakeMs-oldest.AwakeMs <= RequestWindow.Milliseconds() {
			break
		}
		t.byAge.Remove(t.byAge.Front())
		delete(t.byCaller, oldest.Caller)
		changes = append(changes, change{key: oldest.Key()})
	}
	return append(changes, change{key: request.Key(), record: request})
}
