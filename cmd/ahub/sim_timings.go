package main

import (
	"errors"
	"fmt"
	"os"

	"al.essio.dev/pkg/shellescape"

	"ahub/sim"
)

// defaultRecordedSeeds is few, since a recording can be hours long.
const defaultRecordedSeeds = 100

// recording is the flags that take a workload from a real hub.
type recording struct {
	Timings string `placeholder:"FILE" help:"Take the peers, turn lengths and task stages from a hub's events.jsonl."`
	Lines   uint32 `placeholder:"N" help:"Read only the first N lines of --timings."`
	timings *sim.Timings
}

// read reads the file, if there is one, once. It sets Lines, so that args names the same run after the file has grown.
func (r *recording) read(withOtherWork bool) error {
	switch {
	case r.Timings == "" && r.Lines > 0:
		return errors.New("--lines counts the lines of --timings; give that too")
	case r.Timings == "" || r.timings != nil:
		return nil
	case withOtherWork:
		return errors.New("--timings gives the work to run; leave out the scenario and --steps")
	}
	file, err := os.Open(r.Timings)
	if err != nil {
		return fmt.Errorf("%w; `ahub export > events.jsonl` saves a hub's events", err)
	}
	defer file.Close()
	timings, err := sim.ReadTimings(r.Timings, file, int(r.Lines))
	if err != nil {
		return err
	}
	for _, note := range timings.LeftOut {
		warn(r.Timings + ": " + note)
	}
	r.timings, r.Lines = timings, uint32(timings.Lines)
	return nil
}

func (r recording) args() string {
	return fmt.Sprintf("--timings=%s --lines %d", shellescape.Quote(r.Timings), r.Lines)
}
