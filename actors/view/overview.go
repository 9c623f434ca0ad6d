package view

import (
	"cmp"
	"errors"
	"slices"

	"ahub/actors/engine"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/routing"
)

// The bounds of an overview.
const (
	maxWaiting   = 20 // of each kind
	maxCards     = 50 // in a column
	maxCohorts   = 20
	maxListed    = 20 // a task's files; a cohort's members and held notices; a delivery's messages
	maxRemarks   = 100
	maxTurnSpans = 100
	maxTextChars = 2000
)

// overview is a control.Overview in the making.
type overview struct {
	control.Overview
	r      engine.Reader
	policy *routing.Policy
}

// Overview returns what the dashboard and the console show, as far as the store knows it.
func Overview(r engine.Reader, now envelope.Millis, policy *routing.Policy, budget config.Budget, find string) (control.Overview, error) {
	round, err := Round(r)
	if err != nil {
		return control.Overview{}, err
	}
	o := overview{Overview: control.Overview{Round: round, At: now}, r: r, policy: policy}
	if o.Status, err = Status(r, now, true); err != nil {
		return control.Overview{}, err
	}
	o.addMeters(budget)
	err = errors.Join(o.trimStatus(), o.addBoard(find), o.addCohorts(), o.addMessages(), o.addTurns())
	return o.Overview, err
}

// Round returns the number of the newest stored round.
func Round(r engine.Reader) (uint64, error) {
	meta, err := engine.Get[record.Meta](r, record.MetaKey)
	return meta.Round, err
}

// text screens before it cuts, since half of a match would pass.
func (o *overview) text(text string) string {
	return envelope.Clip(o.policy.Screen(text), maxTextChars)
}

func (o *overview) files(paths []string) []string {
	return first(o.policy.Harmless(slices.Compact(slices.Sorted(slices.Values(paths)))), maxListed)
}

func first[T any](list []T, count int) []T { return list[:min(len(list), count)] }

func listWaiting[T any](o *overview, waiting []T) []T {
	o.Unlisted += max(0, len(waiting)-maxWaiting)
	return first(waiting, maxWaiting)
}

func (o *overview) trimStatus() error {
	s := &o.Status
	s.Approvals, s.NeedsReview, s.LostEdits = listWaiting(o, s.Approvals), listWaiting(o, s.NeedsReview), listWaiting(o, s.LostEdits)
	for i, request := range s.Approvals {
		request.Tool, request.Private = o.text(request.Tool), request.Private || o.policy.Screen(request.Payload) != request.Payload
		s.Approvals[i] = *request.Public()
	}
	for i, lost := range s.LostEdits {
		s.LostEdits[i].Path = o.text(lost.Path)
	}
	for i, budget := range s.Budgets.Execution {
		s.Budgets.Execution[i].ID = o.text(budget.ID)
	}
	for i, peer := range s.Peers {
		s.Peers[i].Waiting = o.text(peer.Waiting)
	}
	for i, listed := range s.NeedsReview {
		row, err := Row(o.r, listed.ID)
		if err != nil {
			return err
		}
		// A digest is a model's summary, which may repeat a prompt.
		row.Digest, row.Reason, row.Originals = "", o.text(row.Reason), first(row.Originals, maxListed)
		for j, message := range row.Originals {
			row.Originals[j].Body = o.text(message.Body)
		}
		s.NeedsReview[i] = row
	}
	return nil
}

func (o *overview) addMeters(budget config.Budget) {
	o.Meters = map[envelope.PeerID][]control.Meter{}
	for _, quota := range o.Status.Budgets.Quotas {
		live := (&record.Quota{Readings: quota.Readings}).Live(o.At)
		for _, reading := range quota.Readings {
			meter := control.Meter{Reading: reading, Stale: !slices.Contains(live, reading), AtGate: reading.Used >= budget.Gate}
			o.Meters[quota.Peer] = append(o.Meters[quota.Peer], meter)
		}
	}
}

// addTurns goes by the peers too, since turns are logged only in a git work tree.
func (o *overview) addTurns() error {
	err := engine.Each(o.r, record.RecentTurnPrefix, engine.Descending, func(t *record.TurnLog) bool {
		o.Turns = append(o.Turns, control.TurnSpan{
			Name: t.Name, Peer: t.Peer, Tasks: t.Tasks, StartedAt: t.StartedAt, EndedAt: t.EndedAt, Ending: t.Ending, Tokens: t.Tokens,
		})
		return len(o.Turns) < maxTurnSpans
	})
	err = errors.Join(err, engine.Each(o.r, record.PeerPrefix, engine.Ascending, func(p *record.Peer) bool {
		if t := cmp.Or(p.Turn, p.LastTurn); t != nil && !slices.ContainsFunc(o.Turns, func(span control.TurnSpan) bool { return span.Name == t.Name }) {
			o.Turns = append(o.Turns, control.TurnSpan{Name: t.Name, Peer: p.ID, StartedAt: t.StartedAt, EndedAt: t.EndedAt, Ending: t.Ending, Tokens: t.Tokens})
		}
		return true
	}))
	slices.SortStableFunc(o.Turns, func(a, b control.TurnSpan) int { return cmp.Compare(a.StartedAt, b.StartedAt) })
	return err
}
