package view

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ahub/actors/engine"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

var stages = []struct {
	name   string
	states []record.TaskState
}{
	{"Proposed", []record.TaskState{record.Proposed}},
	{"In progress", []record.TaskState{record.InProgress, record.ChangesRequested}},
	{"In review", []record.TaskState{record.InReview}},
	{"Finished", []record.TaskState{record.Approved, record.Cancelled}},
}

func (o *overview) addBoard(find string) error {
	live, err := engine.All[record.Task](o.r, record.LiveTaskPrefix)
	var finished []*record.Task
	err = errors.Join(err, o.addUnresolved(live), engine.Each(o.r, record.FinishedTaskPrefix, engine.Descending, func(t *record.Task) bool {
		finished = append(finished, t)
		return len(finished) < maxCards
	}))
	words := strings.Fields(strings.ToLower(find))
	tasks := slices.DeleteFunc(slices.Concat(live, finished), func(t *record.Task) bool { return len(words) > 0 && !matches(o.card(t), words) })
	slices.SortFunc(tasks, func(a, b *record.Task) int {
		return cmp.Or(cmp.Compare(b.Updated, a.Updated), cmp.Compare(b.ID, a.ID))
	})
	for _, stage := range stages {
		column := control.Column{Name: stage.name}
		for _, state := range stage.states {
			column.Count += o.Status.Tasks[state]
		}
		for _, task := range tasks {
			if len(column.Cards) < maxCards && slices.Contains(stage.states, task.State) {
				column.Cards = append(column.Cards, o.card(task))
			}
		}
		o.Columns = append(o.Columns, column)
	}
	return err
}

// matches goes by what is shown, so that a search tells nothing of what is withheld.
func matches(card control.Card, words []string) bool {
	shown := strings.ToLower(fmt.Sprintf("#%d %s %s", card.ID, card.Title, card.Owner))
	return !slices.ContainsFunc(words, func(word string) bool {
		if strings.HasPrefix(word, "#") {
			word += " " // the whole number
		}
		return !strings.Contains(shown+" ", word)
	})
}

func (o *overview) card(t *record.Task) control.Card {
	card := control.Card{Task: showTask(t, false)}
	if !t.PII {
		card.Title, card.Detail, card.Summary = o.text(t.Title), o.text(t.Detail), o.text(t.Summary)
		card.Refs, card.Plan = record.Refs{Paths: o.files(t.Paths())}, record.Plan{}
	}
	return card
}

// addUnresolved reads the tasks' histories, since a cohort may be over before its work is reviewed.
func (o *overview) addUnresolved(live []*record.Task) error {
	supersedes := []record.TaskEvent{record.TaskIntegrated, record.TaskIntegrationRequested, record.TaskChangesRequested, record.TaskAccepted}
	var unresolved []*record.Task
	for _, task := range live {
		if task.State == record.Proposed {
			continue
		}
		err := engine.Each(o.r, record.HistoryPrefixOf(task.ID), engine.Descending, func(h *record.HistoryEntry) bool {
			if h.Event == record.TaskIntegrationUnresolved {
				unresolved = append(unresolved, task)
				return false
			}
			return !slices.Contains(supersedes, h.Event)
		})
		if err != nil {
			return err
		}
	}
	for _, task := range listWaiting(o, unresolved) {
		o.Unresolved = append(o.Unresolved, o.card(task))
	}
	return nil
}

func (o *overview) addCohorts() error {
	all, err := Cohorts(o.r)
	o.MoreCohorts = max(0, len(all.Cohorts)-maxCohorts)
	for _, cohort := range all.Cohorts[o.MoreCohorts:] {
		cohort.Lifted, cohort.Members, cohort.Held = o.text(cohort.Lifted), first(cohort.Members, maxListed), first(cohort.Held, maxListed)
		for i, held := range cohort.Held {
			cohort.Held[i].Body = o.text(held.Body)
		}
		for i := range cohort.Members {
			err = errors.Join(err, o.keepFiles(&cohort.Members[i]))
		}
		o.Cohorts = append(o.Cohorts, cohort)
	}
	return err
}

// keepFiles asks the task too, since a cohort knows its members' work only in turn-free mode.
func (o *overview) keepFiles(m *record.Member) error {
	task, err := StoredTask(o.r, m.Task)
	if err != nil {
		return err
	}
	files := slices.Concat(task.Paths(), m.Work.Edited, m.Wrote)
	if m.Work, m.Wrote = (record.Work{}), nil; !task.PII {
		m.Work.Paths = o.files(files)
	}
	return nil
}
