package report

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"ahub/cmd/ahub/internal/history"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
)

// listed is how many tasks and pairs a report names.
const listed = 10

// Read reports on the events at or after since, in the file at path and its rotations.
func Read(ctx context.Context, path string, since time.Time) (*Report, error) {
	t := &tally{
		Report: Report{UsageScope: Scope, Messages: Messages{Dropped: Counts{}}, TaskEvents: Counts{}, Approvals: Counts{}},
		peers:  map[envelope.PeerID]*Peer{}, usage: map[Account]*Usage{}, quotas: map[peerWindow]*Quota{},
		tasks: map[envelope.TaskID]int{}, pairs: map[[2]envelope.TaskID]int{},
	}
	if !since.IsZero() {
		t.Since = since.UTC().Format(event.TimeLayout)
	}
	counters := t.counters()
	var err error
	t.Damaged, err = history.EachEvent(ctx, path, since, func(header event.Header, line []byte) error {
		if count := counters[header.Type]; count != nil {
			if err := count(line); err != nil {
				return err
			}
		}
		t.Events++
		t.From, t.To = min(cmp.Or(t.From, header.At), header.At), max(t.To, header.At)
		return nil
	})
	t.listPeers()
	t.listTasks()
	return &t.Report, err
}

func (t *tally) listPeers() {
	t.Peers = slices.SortedFunc(maps.Values(t.peers), func(a, b *Peer) int { return cmp.Compare(a.ID, b.ID) })
	t.Usage = slices.SortedFunc(maps.Values(t.usage), func(a, b *Usage) int {
		return cmp.Or(cmp.Compare(a.Peer, b.Peer), cmp.Compare(a.Source, b.Source), cmp.Compare(a.Provider, b.Provider))
	})
	t.Quotas = slices.SortedFunc(maps.Values(t.quotas), func(a, b *Quota) int {
		return cmp.Or(cmp.Compare(a.Peer, b.Peer), cmp.Compare(a.Window, b.Window))
	})
	for _, peer := range t.Peers {
		t.closeUnended(peer)
		peer.BusyMinutes = math.Round(float64(peer.busyMs)/600) / 100
		if t.hasSeveralProviders(peer.ID) {
			peer.SeveralProviders, peer.Tokens.Sum = true, nil
		}
	}
}

// hasSeveralProviders takes the source for the provider of calls that name none.
func (t *tally) hasSeveralProviders(peer envelope.PeerID) bool {
	providers := map[string]bool{}
	for _, usage := range t.Usage {
		if usage.Peer == peer && usage.counted {
			providers[cmp.Or(usage.Provider, usage.Source)] = true
		}
	}
	return len(providers) > 1
}

func (t *tally) listTasks() {
	t.Messages.Tasks, t.Overlaps.Pairs = len(t.tasks), len(t.pairs)
	for _, task := range mostCounted(t.tasks, cmp.Compare) {
		t.Messages.BusiestTasks = append(t.Messages.BusiestTasks, TaskMessages{Task: task, Messages: t.tasks[task]})
	}
	for _, pair := range mostCounted(t.pairs, func(a, b [2]envelope.TaskID) int { return slices.Compare(a[:], b[:]) }) {
		t.Overlaps.MostWarned = append(t.Overlaps.MostWarned, Pair{Tasks: pair, Warnings: t.pairs[pair]})
	}
}

func mostCounted[K comparable](counts map[K]int, breakTie func(a, b K) int) (top []K) {
	for key := range counts {
		at, _ := slices.BinarySearchFunc(top, key, func(a, b K) int { return cmp.Or(counts[b]-counts[a], breakTie(a, b)) })
		top = slices.Insert(top, at, key)[:min(len(top)+1, listed)]
	}
	return top
}
