package transcript

import (
	"strings"
	"time"
)

// maxStepBytes bounds each text of a Step. No document shows one nearly as long, so what was cut
// here is never shown.
const maxStepBytes = 512

// Step is something that the model said or did. Nothing in it is screened.
type Step struct {
	N    int64 // numbers the steps of a file
	At   time.Time
	Tool string // empty for a message
	// At most one of these is set.
	Text, Command, File, Search string
}

// StepsIn returns the steps of a span, oldest first. It is false if some may have been dropped.
func (l *Log) StepsIn(span Span) (steps []Step, whole bool) {
	first, end := within(l.Steps.Items, span, func(s Step) time.Time { return s.At })
	return l.Steps.Items[first:end], first > 0 || !l.Steps.Cut
}

func (l *Log) step(s Step) {
	newest := l.Steps.Newest()
	s.N, s.At = newest.N+1, notBefore(s.At, newest.At)
	for _, text := range []*string{&s.Tool, &s.Text, &s.Command, &s.File, &s.Search} {
		*text = strings.Clone((*text)[:min(len(*text), maxStepBytes)])
	}
	l.Steps.add(s, keptSteps)
}
