package inquiry

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/history"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/routing"
)

const (
	maxEvidenceChars = 6000
	maxItemChars     = 400
	maxNotes         = 20
	maxLogLines      = 500
)

// Item is one piece of evidence.
type Item struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	PII  bool   `json:"pii,omitzero"`
}

func (i Item) line() string { return "[" + i.ID + "] " + i.Text + "\n" }

// Sources is where evidence comes from.
type Sources struct {
	Hub     *client.Client // as the console
	LogFile string
	Policy  *routing.Policy
	WithPII bool
}

// Gather returns the tasks, notes and log lines that share most words with the question, and of
// those the newest. Each source gets a part of the room, and leaves what it does not use to the next.
func (s Sources) Gather(ctx context.Context, question string) (evidence []Item, err error) {
	tasks, tasksErr := s.tasks(ctx)
	notes, notesErr := s.notes(ctx, question)
	log, logErr := s.log()
	sources, room := [][]Item{tasks, notes, log}, maxEvidenceChars
	for i, items := range sources {
		share := room / (len(sources) - i)
		for _, item := range ranked(items, record.Terms(question)) {
			item.PII = item.PII || s.Policy.Sensitive(item.Text)
			item.Text = envelope.Clip(envelope.OneLine(item.Text), maxItemChars)
			if chars := utf8.RuneCountInString(item.line()); chars <= share && (s.WithPII || !item.PII) {
				evidence, share, room = append(evidence, item), share-chars, room-chars
			}
		}
	}
	return evidence, cmp.Or(tasksErr, notesErr, logErr)
}

func ranked(items []Item, terms []string) []Item {
	shared := map[string]int{}
	for _, item := range items {
		for _, term := range record.Terms(item.ID + " " + item.Text) {
			if slices.Contains(terms, term) {
				shared[item.ID]++
			}
		}
	}
	slices.SortStableFunc(items, func(a, b Item) int { return shared[b.ID] - shared[a.ID] })
	return items
}

func (s Sources) tasks(ctx context.Context) (items []Item, err error) {
	board, err := client.Do(ctx, s.Hub, control.ListTasks{})
	for _, task := range slices.Backward(board.Tasks) {
		revealed := s.WithPII && slices.Contains(task.Signals, "pii") // a listing has only its stub
		if revealed {
			if task, err = client.Do(ctx, s.Hub, control.ShowTask{Task: task.ID}); err != nil {
				return nil, err
			}
		}
		text := fmt.Sprintf("%s, owner %s, reviewer %s: %s. %s", task.State, cmp.Or(task.Owner, "none"), cmp.Or(task.Reviewer, "none"), task.Title, task.Detail)
		items = append(items, Item{ID: fmt.Sprintf("task:%d", task.ID), Text: text, PII: revealed})
	}
	return items, err
}

func (s Sources) notes(ctx context.Context, question string) (items []Item, err error) {
	found, err := client.Do(ctx, s.Hub, control.Recall{Query: question, Limit: maxNotes})
	for _, note := range found.Notes {
		items = append(items, Item{ID: fmt.Sprintf("note:%d", note.ID), Text: fmt.Sprintf("%s by %s: %s", note.Kind, note.By, note.Full())})
	}
	return items, err
}

// log numbers the entries by their first line in `ahub logs`.
func (s Sources) log() (items []Item, err error) {
	var newest [maxLogLines]struct { // a ring, whose buffers serve a log of millions of lines
		number int
		text   []byte
	}
	number, entries := 0, 0
	err = history.EachLine(s.LogFile, time.Time{}, func(line []byte) error {
		if number++; entries == 0 || len(bytes.TrimLeft(line, " \t")) == len(line) {
			entries++
			entry := &newest[entries%maxLogLines]
			entry.number, entry.text = number, entry.text[:0]
		}
		entry := &newest[entries%maxLogLines]
		entry.text = append(entry.text, line...)
		return nil
	})
	for age := range min(entries, maxLogLines) {
		entry := newest[(entries-age)%maxLogLines]
		items = append(items, Item{ID: fmt.Sprint("log:", entry.number), Text: string(entry.text)})
	}
	return items, err
}
