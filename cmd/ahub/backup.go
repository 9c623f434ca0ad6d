package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"ahub/cmd/ahub/internal/backup"
	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/lifecycle"
	"ahub/cmd/ahub/internal/project"
	"ahub/persistence/store"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

type backupCmd struct {
	File string `arg:"" optional:"" type:"path" help:"The zip file to make. By default it is in .agenthub/state, which git ignores."`
}

func (backupCmd) Help() string {
	return `Works whether or not the hub runs. The file holds every message and task, those with PII too.

Example:
  ahub backup ~/hub.zip`
}

func (c backupCmd) Run(ctx context.Context, g *globals) error {
	p, err := g.projectOfPerson("backup")
	if err != nil {
		return err
	}
	path := cmp.Or(c.File, p.StateFile("backup-"+time.Now().UTC().Format("20060102T150405.000")+".zip"))
	if _, err := os.Stat(filepath.Dir(path)); err != nil && c.File != "" {
		return fmt.Errorf("%w; make that directory first", err)
	}
	var written control.BackedUp
	hub, err := g.dial(ctx)
	if err == nil {
		defer hub.Close()
		written, err = client.Await(ctx, hub, control.Backup{Path: path})
	} else if errors.Is(err, client.ErrNoHub) {
		written.Holdings, err = backUpStopped(p, path)
	}
	if err == nil {
		fmt.Printf("Wrote %s, with %s.\n", envelope.Printable(path), written.Holdings)
	}
	return err
}

func backUpStopped(p project.Project, path string) (holdings string, err error) {
	if _, err := os.Stat(p.StateFile("store")); err != nil {
		return "", fmt.Errorf("no hub has run in %s, so there is nothing to back up", p.Root)
	}
	held, err := lifecycle.Lock(p)
	if err != nil {
		return "", err
	}
	defer held.Close()
	stored, err := store.Open(p.StateFile("store"))
	if err != nil {
		return "", err
	}
	inventory, err := backup.Write(p, stored, path)
	return inventory.String(), errors.Join(err, stored.Close())
}

type restoreCmd struct {
	File string `arg:"" type:"existingfile" help:"A file that 'ahub backup' wrote."`
	Yes  bool   `help:"Replace the present state without asking."`
}

func (restoreCmd) Help() string {
	return `The hub must be stopped. Its present store and events are moved aside, not deleted.

Example:
  ahub kill && ahub restore ~/hub.zip && ahub up`
}

func (c restoreCmd) Run(ctx context.Context, g *globals) error {
	p, err := g.projectOfPerson("restore")
	if err == nil {
		err = p.MakeStateDir()
	}
	if err != nil {
		return err
	}
	held, err := lifecycle.Lock(p)
	if err != nil {
		return err
	}
	defer held.Close()
	staged, err := backup.Stage(p, c.File)
	defer staged.Discard()
	if err != nil {
		return err
	}
	fmt.Printf("The backup has %s.\n", staged.Holdings)
	if _, err := os.Stat(p.StateFile("store")); err == nil && !c.Yes {
		if err := confirm(ctx, "Put it in the place of the present state?"); err != nil {
			return err
		}
	}
	aside, err := staged.Install()
	if aside != "" {
		fmt.Printf("The earlier state is in %s.\n", envelope.Printable(aside))
	}
	if err != nil {
		return err
	}
	if len(staged.Paused) > 0 {
		fmt.Printf("Paused: %s, whose queued mail may have been delivered since the backup. See `ahub queue`, and then `ahub resume PEER`.\n", envelope.JoinPeers(staged.Paused))
	}
	fmt.Println("Restored. Start the hub with `ahub up`.")
	return nil
}
