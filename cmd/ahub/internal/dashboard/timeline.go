package dashboard

import (
	"fmt"
	"time"

	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/envelope"
)

// chartSpans are the stretches of time that a chart may cover.
var chartSpans = []time.Duration{time.Minute, 10 * time.Minute, time.Hour, 6 * time.Hour, longestSpan}

const longestSpan = 24 * time.Hour

// axis is the time that a chart covers, up to now.
type axis struct {
	end  envelope.Millis
	span time.Duration
}

// axisSince returns the shortest axis that reaches back to oldest, or else the longest.
func axisSince(oldest, now envelope.Millis) axis {
	for _, span := range chartSpans {
		if now.Sub(oldest) < span {
			return axis{now, span}
		}
	}
	return axis{now, longestSpan}
}

// place returns where a moment lies, from 0 to 1.
func (a axis) place(at envelope.Millis) float64 {
	return min(1, max(0, 1-float64(a.end.Sub(at))/float64(a.span)))
}

// Labels names the start, the middle and the end.
func (a axis) Labels() []string {
	return []string{console.Span(a.span) + " ago", console.Span(a.span/2) + " ago", "now"}
}

// bar is a rectangle of a chart. Its measures are SVG lengths.
type bar struct{ X, Y, Width, Height, Class, Title string }

func length(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

// lane is one peer's row of a chart.
type lane struct {
	Peer       envelope.PeerID
	Hue, Total string
	Bars       []bar
}

type chart struct {
	axis
	Lanes []lane
}

// Timeline has a lane for each peer that had a turn within the longest span.
func (p *page) Timeline() (c chart) {
	const thinnest = 0.004
	if len(p.Turns) == 0 {
		return c
	}
	c.axis = axisSince(p.Turns[0].StartedAt, p.At)
	for _, peer := range p.Status.Peers {
		row := lane{Peer: peer.ID, Hue: p.Hue(peer.ID)}
		for _, turn := range p.Turns {
			end, class := turn.EndedAt, ""
			if end == 0 {
				end, class = p.At, "running"
			} else if turn.Ending != "" {
				class = "cut-short"
			}
			if turn.Peer == peer.ID && c.place(end) > 0 {
				start := min(c.place(turn.StartedAt), 1-thinnest)
				row.Bars = append(row.Bars, bar{
					X: length(start), Width: length(max(thinnest, c.place(end)-start)), Y: "20%", Height: "60%",
					Class: class, Title: turn.Name + ": " + console.TurnStory(turn, p.At),
				})
			}
		}
		if row.Total = console.Count(len(row.Bars), "turn", "turns"); len(row.Bars) > 0 {
			c.Lanes = append(c.Lanes, row)
		}
	}
	return c
}
