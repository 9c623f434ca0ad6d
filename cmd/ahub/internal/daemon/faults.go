package daemon

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"ahub/actors/engine"
	"ahub/protocol/control"
)

func armFailpoints(terms *string) (*engine.Faults, error) {
	if terms == nil {
		return nil, nil
	}
	faults := engine.NewFaults(func() {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {} // until the signal lands
	})
	for entry := range strings.SplitSeq(*terms, ";") {
		if name, term, _ := strings.Cut(strings.TrimSpace(entry), "="); name != "" {
			if err := faults.Arm(engine.Failpoint(name), term); err != nil {
				return nil, fmt.Errorf("GO_FAILPOINTS: %w", err)
			}
		}
	}
	return faults, nil
}

// fault answers without a round, since the fault to be cleared may be holding up all rounds.
func (c *connection) fault(n uint64, command control.Command) {
	d := c.daemon
	if d.faults == nil {
		c.refuse(n, control.Refusef("this hub runs without failpoints; to turn them on, run `ahub kill` and then `ahub up --failpoints`"))
		return
	}
	if err := d.changeFaults(command); err != nil {
		c.refuse(n, control.Refusef("%v", err))
		return
	}
	c.reply(n, control.Failpoints{Points: d.faults.List()})
}

func (d *daemon) changeFaults(command control.Command) (err error) {
	switch command := command.(type) {
	case control.SetFault:
		if err = d.faults.Arm(engine.Failpoint(command.Name), command.Term); err == nil {
			d.host.logf("FAULT", "%s is armed with %s", command.Name, command.Term)
		}
	case control.ClearFault:
		if command.Name == "" {
			d.faults.ClearAll()
		} else if err := d.faults.Clear(engine.Failpoint(command.Name)); err != nil {
			return err
		}
		d.host.logf("FAULT", "%s is cleared", cmp.Or(command.Name, "every failpoint"))
	}
	return err
}

func (d *daemon) armedFailpoints() []control.Failpoint {
	if d.faults == nil {
		return nil
	}
	return slices.DeleteFunc(d.faults.List(), func(point control.Failpoint) bool { return point.Term == "" })
}
