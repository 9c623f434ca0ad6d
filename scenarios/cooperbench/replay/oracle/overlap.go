package oracle

import (
	"slices"
	"strings"
)

type overlap struct {
	planned [2][]string
	on      string // a path that the tasks came to share while both were open
	told    [2]bool
}

func (o overlap) expected() bool { return o.on != "" }

// footprint returns an agent's planned paths, and the files of those of its writes that count.
func (j *judge) footprint(a Agent, counts func(*write) bool) []string {
	paths := slices.Clone(j.overlap.planned[a])
	for _, w := range j.writes {
		if w.Agent == a && counts(w) {
			paths = append(paths, w.Path)
		}
	}
	return paths
}

func (j *judge) shared(counts func(*write) bool) string {
	for _, ours := range j.footprint(First, counts) {
		for _, theirs := range j.footprint(Second, counts) {
			if ours == theirs || strings.HasPrefix(ours, theirs+"/") || strings.HasPrefix(theirs, ours+"/") {
				return max(ours, theirs)
			}
		}
	}
	return ""
}

func (j *judge) meet() {
	if !j.overlap.expected() && !j.finished[First] && !j.finished[Second] {
		j.overlap.on = j.shared(func(w *write) bool { return w.verified && w.reported })
	}
}

func (j *judge) checkOverlap() {
	if !j.overlap.expected() {
		if j.Overlaps > 0 && j.shared(func(w *write) bool { return w.Tool.edits() }) == "" {
			j.find(FalseAlarm, "the hub reported an overlap of tasks that share no path")
		}
		return
	}
	if j.Checked[OverlapsExpected]++; j.Overlaps == 0 {
		j.find(OverlapMissed, "both open tasks had %s, and there is no overlap event", j.overlap.on)
		return
	}
	for _, a := range Agents {
		if !j.overlap.told[a] {
			j.find(OverlapMissed, "both open tasks had %s, and %s was never told", j.overlap.on, a.Peer())
		}
	}
}
