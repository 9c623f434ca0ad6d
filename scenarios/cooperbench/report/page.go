package report

import (
	_ "embed"
	"html/template"
	"io"
	"slices"

	"ahub/scenarios/cooperbench/ledger"
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Parse(pageSource))

type page struct {
	Name    string
	Heading []string
	Scores  plot
	Plots   []plot
	Tables  []Table
}

// plot has a lane for each arm. Positions are percentages of its width.
type plot struct {
	ledger.Unit
	Max   string
	Lanes []lane
}

type lane struct {
	Arm, Figure string
	Bar         float64
	Dots        []dot
}

type dot struct {
	Title  string
	At     float64
	Paired bool
}

// Page writes one HTML file that loads nothing else.
func Page(out io.Writer, l *ledger.Ledger) error {
	units := Table{"Units and coverage", [][]string{{"measure", "unit", "coverage"}}}
	p := page{Name: l.Manifest, Heading: Heading(l), Scores: scorePlot(l)}
	for _, unit := range l.Units {
		if units.Rows = append(units.Rows, []string{unit.Name, unit.Unit, unit.Coverage}); slices.Contains(headlines, unit.Name) {
			p.Plots = append(p.Plots, measurePlot(l, unit))
		}
	}
	p.Tables = slices.Concat([]Table{attempts(l)}, Unavailable(l), Full(l), []Table{units})
	return pageTemplate.Execute(out, p)
}

func scorePlot(l *ledger.Ledger) plot {
	p := plot{Unit: ledger.Unit{Name: "Both features pass", Unit: "of graded attempts"}, Max: "all"}
	for _, arm := range l.Arms {
		p.Lanes = append(p.Lanes, lane{Arm: string(arm.Arm), Figure: solved(arm.Score), Bar: 100 * float64(arm.Score.BothPassed) / float64(max(1, arm.Score.Graded))})
	}
	return p
}

func measurePlot(l *ledger.Ledger, unit ledger.Unit) plot {
	most := 1.0
	for _, a := range l.Attempts {
		if value := a.Measures[unit.Name]; value != nil && a.Valid {
			most = max(most, *value)
		}
	}
	p := plot{Unit: unit, Max: number(&most)}
	for _, arm := range l.Arms {
		stat, applies := arm.Measures[unit.Name]
		if !applies {
			continue
		}
		row := lane{Arm: string(arm.Arm), Figure: number(stat.PairedMedian)}
		if stat.PairedMedian != nil {
			row.Bar = 100 * *stat.PairedMedian / most
		}
		for _, a := range l.Of(arm.Arm) {
			if value := a.Measures[unit.Name]; value != nil && a.Valid {
				row.Dots = append(row.Dots, dot{Title: a.String() + ": " + number(value), At: 100 * *value / most, Paired: a.Paired})
			}
		}
		p.Lanes = append(p.Lanes, row)
	}
	return p
}
