package sim

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/event"
	"ahub/protocol/spelling"
)

const maxEventBytes = 1 << 20

var errNoEvent = errors.New("this is no event; remove the line, or give a hub's events.jsonl")

// ReadTimings streams a hub's events, up to the given line unless that is zero. Its errors name the line.
func ReadTimings(name string, file io.Reader, lastLine int) (*Timings, error) {
	r := newRecorder()
	lines := bufio.NewScanner(spelling.Unmarked(file))
	lines.Buffer(nil, maxEventBytes)
	number, torn := 0, 0
	atLine := func(n int, err error) error { return fmt.Errorf("%s, line %d: %w", name, n, err) }
	for (lastLine == 0 || number < lastLine) && lines.Scan() {
		number++
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		if torn > 0 { // only the last line can be one that a hub is still writing
			return nil, atLine(torn, errNoEvent)
		}
		if r.full() {
			r.notef("line %d and all after it are left out, since a run has at most %d steps and %v; `tail -n +%[1]d` gives them", number, maxRecordedSteps, maxRecordedTime)
			break
		}
		if r.Lines > 0 && line[0] == '{' && !codec.Raw(line).IsValid() {
			torn = number
			r.notef("line %d is left out, since it is torn", torn)
		} else if err := r.line(line); err != nil {
			return nil, atLine(number, err)
		} else {
			r.Lines = number
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, atLine(number+1, fmt.Errorf("with over %d bytes, %w", maxEventBytes, errNoEvent))
	} else if err != nil {
		return nil, fmt.Errorf("%w; give a hub's events.jsonl", err)
	}
	if len(r.steps) == 0 {
		return nil, fmt.Errorf("%s has no task or message for a peer; record some work, then save it with `ahub export`", name)
	}
	return r.finish(), nil
}

func (r *recorder) line(line []byte) error {
	var header event.Header
	if codec.Unmarshal(line, &header) != nil || header.Type == "" {
		return errNoEvent
	}
	if header.V != event.Version {
		return fmt.Errorf("the event has version %d, and this build reads %d; use the ahub that wrote it", header.V, event.Version)
	}
	at, err := time.Parse(time.RFC3339, header.At)
	if err != nil {
		return fmt.Errorf("%.40q is no time; write one like 2027-01-01T09:30:00.000Z", header.At)
	}
	r.advance(at)
	return errors.Join(
		hear(header, line, r.state), hear(header, line, r.turnEnd), hear(header, line, r.nativeTurnEnd), hear(header, line, r.capability),
		hear(header, line, r.message), hear(header, line, r.task), hear(header, line, r.overlap), r.err,
	)
}

// hear passes on a line if it is an E. A type that nothing hears is skipped.
func hear[E event.Event](header event.Header, line []byte, then func(E)) error {
	var e E
	if header.Type != e.Type() {
		return nil
	}
	if codec.Unmarshal(line, &e) != nil {
		return fmt.Errorf("a field of this %s event has the wrong type; correct or remove the line", e.Type())
	}
	then(e)
	return nil
}
