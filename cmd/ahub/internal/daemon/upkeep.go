package daemon

import (
	"context"
	"os"
	"strings"
	"time"

	"ahub/actors/engine"
	"ahub/actors/hub"
	"ahub/actors/view"
	"ahub/cmd/ahub/internal/backup"
	"ahub/protocol/control"
)

const expiryInterval = time.Hour

// expire removes what is past its retention, now and then at intervals.
func (d *daemon) expire(ctx context.Context) {
	for {
		for d.expireRecords(ctx) {
			d.host.logf("RETENTION", "records past their retention were removed")
		}
		d.expireUndone()
		select {
		case <-time.After(expiryInterval):
		case <-ctx.Done():
			return
		}
	}
}

func (d *daemon) expireRecords(ctx context.Context) (removed bool) {
	var keys []string
	err := d.store.View(func(r engine.Reader) (err error) {
		keys, err = view.Expired(r, d.retention, d.host.Now())
		return err
	})
	if report(err); err != nil || len(keys) == 0 {
		return false
	}
	call, stored := d.host.newCall(), make(chan engine.Reply, 1)
	d.host.expect(call, func(reply engine.Reply) { stored <- reply })
	d.admit(hub.Expire(call, keys))
	select {
	case reply := <-stored:
		return reply.Error == nil
	case <-ctx.Done():
		return false
	}
}

// expireUndone removes the files that an undo set aside. One that runs is younger than a day.
func (d *daemon) expireUndone() {
	entries, _ := os.ReadDir(d.project.StateFile("")) // the next time will do
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && strings.HasPrefix(entry.Name(), "undo-") && time.Since(info.ModTime()).Hours() > 24*float64(max(1, d.retention.Days)) {
			report(os.RemoveAll(d.project.StateFile(entry.Name())))
		}
	}
}

func (c *connection) backup(n uint64, request control.Backup) {
	if holdings, err := backup.Write(c.daemon.project, c.daemon.store, request.Path); err != nil {
		c.refuse(n, control.Refusef("%v", err))
	} else {
		c.reply(n, control.BackedUp{Holdings: holdings.String()})
	}
}
