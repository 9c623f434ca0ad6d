package history

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"

	"ahub/protocol/event"
)

var errDamaged = errors.New("the line is no event")

// EachEvent is EachLine for the events at or after since. It counts the lines that are no event,
// such as one that a crash cut short or one for which visit returns the error of Decode.
func EachEvent(ctx context.Context, path string, since time.Time, visit func(header event.Header, line []byte) error) (damaged int, err error) {
	from := since.UTC().Format(event.TimeLayout)
	var header event.Header
	err = EachLine(path, since, func(line []byte) error {
		header = event.Header{}
		err := Decode(line, &header)
		if header.Type == "" || len(header.At) != len(from) {
			err = errDamaged
		}
		if err == nil && header.At >= from {
			err = visit(header, line)
		}
		if errors.Is(err, errDamaged) {
			damaged++
		} else if err != nil {
			return err
		}
		return ctx.Err()
	})
	return damaged, err
}

// Decode reads a line into target. It does without package codec, whose decoder is slower.
func Decode[T any](line []byte, target *T) error {
	if rest, err := json.Parse(line, target, json.DontMatchCaseInsensitiveStructFields); err != nil || len(rest) > 0 {
		return errDamaged
	}
	return nil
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
