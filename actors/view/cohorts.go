package view

import (
	"ahub/actors/engine"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Cohorts lists the live cohorts.
func Cohorts(r engine.Reader) (list control.Cohorts, err error) {
	err = engine.Each(r, record.CohortPrefix, engine.Ascending, func(cohort *record.Cohort) bool {
		list.Cohorts = append(list.Cohorts, *cohort)
		return true
	})
	return list, err
}

func standingAlarms(r engine.Reader) (alarms []control.LostEdit, err error) {
	list, err := LostEdits(r)
	if err != nil || len(list.Cases) == 0 {
		return nil, err
	}
	unfinished := map[envelope.TaskID]bool{}
	err = engine.Each(r, record.LiveTaskPrefix, engine.Ascending, func(task *record.Task) bool {
		unfinished[task.ID] = true
		return true
	})
	for _, lost := range list.Cases {
		if lost.Lines = nil; lost.Alarm && !lost.Restored && unfinished[lost.Task] {
			alarms = append(alarms, lost)
		}
	}
	return alarms, err
}

// LostEdits lists the cases of lost lines, newest first.
func LostEdits(r engine.Reader) (list control.LostEdits, err error) {
	err = engine.Each(r, record.LostEditPrefix, engine.Descending, func(l *record.LostEdit) bool {
		list.Cases = append(list.Cases, control.LostEdit{
			ID: l.ID, At: l.At, Task: l.Task, Owner: l.Owner, Writer: l.Writer, WorkTree: l.Linked, Path: l.Path, Lines: l.Lines, Alarm: l.Alarm, Restored: l.Restored(),
		})
		return true
	})
	return list, err
}
