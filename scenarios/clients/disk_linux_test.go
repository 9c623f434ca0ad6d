//go:build clients

package clients

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

// It needs no client, but only the rig has a mount namespace in which to make a small disk.
func TestAFullDiskRefusesSendsUntilSpaceReturns(t *testing.T) {
	const diskMiB = 96
	rig := New(t, "{}")
	disk := filepath.Join(rig.Dir, ".agenthub")
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, fmt.Sprintf("size=%dm", diskMiB)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		rig.Try("kill")
		_ = syscall.Unmount(disk, syscall.MNT_DETACH)
	})
	ann := rig.Up().Connect("ann")
	rig.Run("say", "@ann", "before")

	ballast := filepath.Join(disk, "ballast")
	if err := os.WriteFile(ballast, make([]byte, diskMiB<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk: %v", err)
	}
	hubtest.Contains(t, rig.Refused("say", "@ann", "meanwhile"), "the disk is full")
	hubtest.Contains(t, rig.Run("status"), "the disk is full")

	if err := os.Remove(ballast); err != nil {
		t.Fatal(err)
	}
	rig.Run("say", "@ann", "afterwards")
	mail := ann.Call(tool.Inbox, nil)
	hubtest.Contains(t, mail, "\nbefore", "\nafterwards")
	if strings.Contains(mail, "meanwhile") || rig.Status().StorageError != "" {
		t.Errorf("the store's error is %q, and the mail:\n%s", rig.Status().StorageError, mail)
	}
}
