// Package view turns stored records into listings. It reads a snapshot, and so holds up no round.
package view

import (
	"ahub/actors/engine"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Status returns the part of a hub's status that the store knows.
func Status(r engine.Reader, now envelope.Millis, console bool) (control.Status, error) {
	meta, err := engine.Get[record.Meta](r, record.MetaKey)
	if err != nil {
		return control.Status{}, err
	}
	status := control.Status{Protocol: control.Version, Run: meta.Run, Crashed: meta.AfterCrash}
	if status.Tasks, err = countTasks(r); err != nil {
		return status, err
	}
	if status.Peers, err = peerStatuses(r, now); err != nil {
		return status, err
	}
	if status.LostEdits, err = standingAlarms(r); err != nil {
		return status, err
	}
	if status.Budgets, err = Budgets(r, now); err != nil {
		return status, err
	}
	open, err := Approvals(r)
	if err != nil {
		return status, err
	}
	for _, request := range open.Approvals {
		if !console {
			request.Payload = ""
		}
		status.Approvals = append(status.Approvals, *request.Public())
	}
	byID := map[envelope.PeerID]*control.PeerStatus{}
	for i := range status.Peers {
		byID[status.Peers[i].ID] = &status.Peers[i]
	}
	var uncertain []*record.Row
	err = engine.Each(r, record.OpenRowPrefix, engine.Ascending, func(row *record.Row) bool {
		countRow(byID[row.Peer], row)
		if row.State == record.NeedsReview {
			uncertain = append(uncertain, row)
		}
		return true
	})
	if err != nil {
		return status, err
	}
	status.NeedsReview, err = showRows(r, uncertain)
	for _, row := range status.NeedsReview {
		for i := range row.Originals {
			row.Originals[i].Body = ""
		}
	}
	return status, err
}

func peerStatuses(r engine.Reader, now envelope.Millis) ([]control.PeerStatus, error) {
	peers, err := engine.All[record.Peer](r, record.PeerPrefix)
	if err != nil {
		return nil, err
	}
	statuses := make([]control.PeerStatus, len(peers))
	for i, p := range peers {
		status := &statuses[i]
		*status = control.PeerStatus{
			ID: p.ID, Kind: p.Kind, State: p.State(), WorkTree: p.Linked, Headless: p.Headless, Paused: p.Paused, QuotaPaused: p.QuotaPaused,
			Failing: p.Failing(), ContextPath: p.ContextPath,
		}
		if p.Turn != nil {
			status.Turn, status.Waiting, status.Quiet = p.Turn.Name, p.Turn.Waiting, p.Turn.Quiet
		}
		limit, err := engine.GetOrZero[record.Limit](r, record.Limit{Peer: p.ID}.Key())
		if err != nil {
			return nil, err
		}
		if limit.Until > now {
			status.Limit = limit
		}
	}
	return statuses, nil
}

func countRow(peer *control.PeerStatus, row *record.Row) {
	switch row.State {
	case record.Dispatching:
		peer.Unconfirmed++
	case record.Accepted:
		peer.LiveAccepted++
	case record.NeedsReview:
		peer.NeedsReview++
	case record.Queued:
		if peer.Queued == 0 || row.CreatedAt < peer.OldestQueuedAt {
			peer.OldestQueuedAt = row.CreatedAt
		}
		for _, item := range row.Items {
			peer.Queued++
			if item.Important {
				peer.QueuedImportant++
			}
		}
	}
}

func countTasks(r engine.Reader) (map[record.TaskState]int, error) {
	board, err := engine.GetOrZero[record.Board](r, record.BoardKey)
	if err != nil {
		return nil, err
	}
	counts := map[record.TaskState]int{}
	for _, state := range record.TaskStates {
		counts[state] = 0
	}
	counts[record.Approved], counts[record.Cancelled] = board.Approved, board.Cancelled
	return counts, engine.Each(r, record.LiveTaskPrefix, engine.Ascending, func(task *record.Task) bool {
		counts[task.State]++
		return true
	})
}
