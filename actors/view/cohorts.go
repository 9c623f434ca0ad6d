package view

import (
	"ahub/actors/engine"
	"ahub/protocol/control"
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

// LostEdits lists the cases of lost lines, newest first.
func LostEdits(r engine.Reader) (list control.LostEdits, err error) {
	err = engine.Each(r, record.LostEditPrefix, engine.Descending, func(l *record.LostEdit) bool {
		list.Cases = append(list.Cases, control.LostEdit{
			ID: l.ID, At: l.At, Task: l.Task, Owner: l.Owner, Writer: l.Writer, Path: l.Path, Lines: l.Lines, Alarm: l.Alarm, Restored: l.Restored(),
		})
		return true
	})
	return list, err
}
