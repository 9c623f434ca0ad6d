// Package timeline draws a simulated run as one HTML page that needs nothing else.
package timeline

import (
	_ "embed"
	"html/template"
	"io"
	"slices"

	"ahub/protocol/envelope"
	"ahub/sim"
)

//go:embed timeline.html
var source string

// Run is what a page shows.
type Run struct {
	Name, Build string
	Scenario    sim.Scenario
	Moments     []sim.Moment
	Violation   *sim.Violation
}

type page struct {
	Run
	Lanes []lane
	Rows  []row
}

type lane struct {
	Name  string
	Agent bool
}

// row places a moment by the indexes of its lanes. An arrow spans from Left to Right.
type row struct {
	sim.Moment
	Column, Left, Right int
}

// Write draws the console and the agents on the left, and then the actors in the order of their first moments.
func Write(out io.Writer, run Run) error {
	p := page{Run: run, Lanes: []lane{{Name: string(envelope.User), Agent: true}}}
	for _, cast := range run.Scenario.Agents {
		p.Lanes = append(p.Lanes, lane{Name: string(cast.ID), Agent: true})
	}
	for _, moment := range run.Moments {
		to := p.column(moment.Lane)
		from := to
		if moment.From != "" {
			from = p.column(moment.From)
		}
		p.Rows = append(p.Rows, row{Moment: moment, Column: to, Left: min(from, to), Right: max(from, to)})
	}
	return template.Must(template.New("").Parse(source)).Execute(out, p)
}

func (p *page) column(name string) int {
	if i := slices.IndexFunc(p.Lanes, func(l lane) bool { return l.Name == name }); i >= 0 {
		return i
	}
	p.Lanes = append(p.Lanes, lane{Name: name})
	return len(p.Lanes) - 1
}
