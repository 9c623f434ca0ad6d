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

// requests remembers the latest result of each caller.
type requests struct {
	byCaller map[string]*list.Element
	byAge    list.List // of *record.Request, oldest first
}

func loadRequests(r Reader) (*requests, error) {
	stored, err := All[record.Request](r, record.RequestPrefix)
	slices.SortStableFunc(stored, func(a, b *record.Request) int { return cmp.Compare(a.At, b.At) })
	table := &requests{byCaller: make(map[string]*list.Element, len(stored))}
	for _, request := range stored {
		table.remember(request)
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

// expire forgets a few of the callers that have been silent for the window. Each new caller
// pays for more than one old one, so the table shrinks without a timer.
func (t *requests) expire(now envelope.Millis) (deletions []change) {
	for len(deletions) < 2 && t.byAge.Len() > 0 {
		oldest := t.byAge.Front().Value.(*record.Request)
		if now.Sub(oldest.At) <= RequestWindow {
			break
		}
		t.byAge.Remove(t.byAge.Front())
		delete(t.byCaller, oldest.Caller)
		deletions = append(deletions, change{key: oldest.Key()})
	}
	return deletions
}
