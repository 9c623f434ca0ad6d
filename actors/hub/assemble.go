// Package hub puts the actors together, and says which of them a client's command goes to.
// The daemon and the simulator both start here.
package hub

import (
	"cmp"
	"fmt"
	"slices"

	"ahub/actors/board"
	"ahub/actors/bus"
	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/actors/peer"
	"ahub/actors/task"
	"ahub/actors/view"
	"ahub/protocol/config"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Settings is what a hub's actors are told by their host.
type Settings struct {
	Config    config.Config
	Condenser bool // the host can run msg.Condense
}

// Assemble builds the actors of a hub from its store.
func (settings Settings) Assemble(r engine.Reader) ([]engine.Placed, error) {
	mail, err := loadMail(r)
	if err != nil {
		return nil, err
	}
	messages, err := loadOpenMessages(r, mail)
	if err != nil {
		return nil, err
	}
	tasks := board.Stored{Peers: mail.Peers}
	if tasks.Board, err = engine.GetOrZero[record.Board](r, record.BoardKey); err != nil {
		return nil, err
	}
	if tasks.Live, err = engine.All[record.Task](r, record.LiveTaskPrefix); err != nil {
		return nil, err
	}

	peerSettings := peer.Settings{Config: settings.Config, Condenser: settings.Condenser}
	newPeer := func(id envelope.PeerID) engine.Actor { return peer.New(peerSettings, id) }
	newTask := func(stored record.Task) engine.Actor { return task.New(stored) }
	actors := []engine.Placed{
		{Address: msg.Bus, Actor: bus.New(settings.Config, mail, newPeer)},
		{Address: msg.Board, Actor: board.New(tasks, newTask)},
	}
	rows := map[envelope.PeerID][]*record.Row{}
	for _, row := range mail.Open {
		rows[row.Peer] = append(rows[row.Peer], row)
	}
	for _, stored := range mail.Peers {
		actors = append(actors, engine.Placed{Address: msg.Peer(stored.ID), Actor: peer.Restore(peerSettings, *stored, rows[stored.ID], messages)})
	}
	for _, stored := range tasks.Live {
		actors = append(actors, engine.Placed{Address: msg.Task(stored.ID), Actor: newTask(*stored)})
	}
	return actors, nil
}

func loadMail(r engine.Reader) (mail bus.Stored, err error) {
	if mail.Peers, err = engine.All[record.Peer](r, record.PeerPrefix); err != nil {
		return mail, err
	}
	if mail.Open, err = engine.All[record.Row](r, record.OpenRowPrefix); err != nil {
		return mail, err
	}
	if mail.Settled, err = engine.All[record.Row](r, record.SettledRowPrefix); err != nil {
		return mail, err
	}
	slices.SortStableFunc(mail.Settled, func(a, b *record.Row) int { return cmp.Compare(a.Revision, b.Revision) })
	mail.Recent, err = view.RecentMessages(r, bus.Window)
	return mail, err
}

// loadOpenMessages returns at least the messages that may still be handed over.
func loadOpenMessages(r engine.Reader, mail bus.Stored) (map[uint64]*record.Message, error) {
	messages := map[uint64]*record.Message{}
	for _, m := range mail.Recent {
		messages[m.Seq] = m
	}
	for _, row := range mail.Open {
		for _, item := range row.Items {
			if messages[item.Seq] != nil {
				continue
			}
			m, err := engine.Get[record.Message](r, record.MessageKey(item.Seq))
			if err != nil {
				return nil, fmt.Errorf("the message of delivery %s: %w", row.ID, err)
			}
			messages[item.Seq] = m
		}
	}
	return messages, nil
}
