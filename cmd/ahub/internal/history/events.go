package history

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/event"
)

// EachEvent is EachLine for the events at or after since. It counts the lines that are no event,
// such as one that a crash cut short.
func EachEvent(path string, since time.Time, visit func(line []byte) error) (damaged int, err error) {
	from := since.UTC().Format(event.TimeLayout)
	err = EachLine(path, func(line []byte) error {
		var header event.Header
		if codec.Unmarshal(line, &header) != nil || header.Type == "" {
			damaged++
		} else if header.At >= from {
			return visit(line)
		}
		return nil
	})
	return damaged, err
}

// ParseSince reads a span before now, such as 7d or 90m, or an ISO time, which is local unless it names a zone.
func ParseSince(text string, now time.Time) (time.Time, error) {
	if days, cut := strings.CutSuffix(text, "d"); cut {
		if n, err := strconv.ParseUint(days, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(n)), nil
		}
	}
	if span, err := time.ParseDuration(text); err == nil && span >= 0 {
		return now.Add(-span), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time; write a span such as 7d, 24h or 90m, or a date such as 2026-03-01 or 2026-03-01T14:00:00Z", text)
}
