package dashboard

import (
	"bytes"
	"maps"
	"time"

	"ahub/cmd/ahub/internal/console"
	"ahub/cmd/ahub/internal/history"
	"ahub/protocol/envelope"
	"ahub/protocol/event"
)

const (
	usageBars = 60
	// usageGrain is the width of a bar on the shortest usage chart.
	usageGrain = time.Minute
)

// ledger sums up the usage events of the longest span. It reads each line of the event file once.
type ledger struct {
	cursor history.Cursor
	sums   map[slot]spending
}

type slot struct {
	peer envelope.PeerID
	at   envelope.Millis
}

type spending struct {
	tokens         int64
	calls, unknown int // unknown counts the calls that reported no tokens
}

func (s spending) plus(more spending) spending {
	return spending{s.tokens + more.tokens, s.calls + more.calls, s.unknown + more.unknown}
}

func (s spending) String() string {
	switch {
	case s.calls == 0:
		return "not reported"
	case s.unknown == s.calls:
		return "unknown"
	case s.unknown > 0:
		return "≥ " + console.Tokens(s.tokens)
	default:
		return console.Tokens(s.tokens)
	}
}

func newLedger(eventFile string) *ledger {
	return &ledger{cursor: history.Cursor{Path: eventFile, Since: time.Now().Add(-longestSpan)}, sums: map[slot]spending{}}
}

func (l *ledger) add(line []byte) {
	var call struct {
		event.Usage
		At time.Time `json:"at"`
	}
	// The first search is the faster, since a line has many quotes.
	if !bytes.Contains(line, []byte(`usage"`)) || !bytes.Contains(line, []byte(`"type":"usage"`)) || history.Decode(line, &call) != nil || call.At.Before(l.cursor.Since) {
		return
	}
	spent := spending{calls: 1, unknown: 1}
	if tokens, known := call.Tokens(); known {
		spent = spending{calls: 1, tokens: tokens}
	}
	if call.MeasuredAt != 0 && call.MeasuredAt < envelope.At(call.At) { // it was reported late
		call.At = call.MeasuredAt.Time()
	}
	key := slot{call.Peer, envelope.At(call.At.Truncate(usageGrain))}
	l.sums[key] = l.sums[key].plus(spent)
}

// catchUp reads the new events, and forgets those that no chart reaches.
func (l *ledger) catchUp(now envelope.Millis) error {
	err := l.cursor.Advance(func(line []byte) error { l.add(line); return nil })
	maps.DeleteFunc(l.sums, func(key slot, _ spending) bool { return now.Sub(key.at) >= longestSpan })
	return err
}

// Usage has a lane for each peer, all on one scale, or none if no call was reported.
func (p *page) Usage() (c chart) {
	if len(p.spent) == 0 {
		return c
	}
	end := envelope.At(p.At.Time().Truncate(usageGrain))
	oldest := end.Add(usageGrain - usageBars*usageGrain)
	for key := range p.spent {
		oldest = min(oldest, key.at)
	}
	c.axis = axisSince(oldest, end)
	sums, peak := map[envelope.PeerID][usageBars]spending{}, int64(1)
	for key, spent := range p.spent {
		bars, at := sums[key.peer], usageBars-1-min(max(0, int(end.Sub(key.at)*usageBars/c.span)), usageBars-1)
		bars[at] = bars[at].plus(spent)
		sums[key.peer], peak = bars, max(peak, bars[at].tokens)
	}
	for _, peer := range p.Status.Peers {
		row, total := lane{Peer: peer.ID, Hue: p.Hue(peer.ID)}, spending{}
		for i, spent := range sums[peer.ID] {
			if total = total.plus(spent); spent.calls > 0 {
				row.Bars = append(row.Bars, usageBar(i, spent, peak))
			}
		}
		row.Total = total.String()
		c.Lanes = append(c.Lanes, row)
	}
	return c
}

func usageBar(index int, spent spending, peak int64) bar {
	height, class := max(0.06, float64(spent.tokens)/float64(peak)), ""
	if spent.unknown > 0 {
		height, class = max(0.4, height), "unknown"
	}
	return bar{
		X: length(float64(index) / usageBars), Width: length(0.75 / usageBars), Y: length(1 - height), Height: length(height),
		Class: class, Title: console.Count(spent.calls, "call", "calls") + ", tokens: " + spent.String(),
	}
}
